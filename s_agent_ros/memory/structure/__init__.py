"""The structure of the mapped space, which so far is its free and occupied floor."""
