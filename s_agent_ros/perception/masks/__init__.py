"""Deciding which pixels inside a detection's box belong to the object."""
