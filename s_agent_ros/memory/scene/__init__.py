"""The read model: the map as questions see it. Tools import nothing else from `memory`."""
