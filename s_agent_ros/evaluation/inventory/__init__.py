"""Scoring a map of a real place against an inventory of what can be seen there."""
