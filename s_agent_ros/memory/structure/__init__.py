"""The structure of the place: so far, its free and occupied floor."""
