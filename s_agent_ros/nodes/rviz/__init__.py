"""The topics that RViz displays."""
