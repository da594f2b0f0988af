"""Turning a track into an object: its label, its box, and whether it is confirmed."""
