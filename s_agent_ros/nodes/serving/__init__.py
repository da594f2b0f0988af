"""The agent node's services and action."""
