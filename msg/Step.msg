# One tool call that was made to answer a question.
uint32 step
string thought
string tool_call   # The tool's name and arguments, as JSON.
string expected_evidence
string result      # The result as JSON, or "null" if the call failed.
string conclusion
string failure_note
