"""`s-agent eval`, with a module for each thing that it scores."""
