"""The loop that turns a question into tool calls and a cited answer."""
