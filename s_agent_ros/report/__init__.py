"""The HTML report of a map and its answers, and the picture of a single answer."""
