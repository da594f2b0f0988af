"""From a detector's candidate boxes to one detection for each object."""
