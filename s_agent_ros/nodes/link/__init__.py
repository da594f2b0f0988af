"""The link between the perception nodes and the agent node."""
