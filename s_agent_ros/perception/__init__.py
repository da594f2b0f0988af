"""Turning frames into observations: keyframe selection, detection, depth and masks."""
