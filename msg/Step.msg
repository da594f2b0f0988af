uint32 step
string thought
string tool_call   # JSON: the tool's name and arguments.
string expected_evidence
string result      # JSON; null when the call failed.
string conclusion
string failure_note
