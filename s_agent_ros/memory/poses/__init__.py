"""Applying loop closures to the map, and noticing camera poses that do not fit the map."""
