"""Poses for recordings that have none."""

ESTIMATED_FRAME = "estimated"
"""Its origin is wherever one recording started, so no other recording shares it."""
