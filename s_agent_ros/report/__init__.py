"""A map and its answers, for people to look at."""
