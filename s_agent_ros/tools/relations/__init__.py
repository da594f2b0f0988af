"""The geometry of relations between objects, which several tools share."""
