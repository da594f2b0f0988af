"""Detecting, from depth, which objects have appeared, gone missing or moved."""
