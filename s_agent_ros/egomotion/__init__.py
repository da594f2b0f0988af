"""Estimating camera poses for recordings that have none."""

ESTIMATED_FRAME = "estimated"
"""The fixed frame of estimated poses. Each recording has its own, with the origin at its start."""
