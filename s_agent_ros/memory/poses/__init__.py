"""Checking camera poses against the map's surfaces, and applying loop closures to the map."""
