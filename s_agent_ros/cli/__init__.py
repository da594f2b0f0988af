"""The `s-agent` command."""
