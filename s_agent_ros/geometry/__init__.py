"""Poses, cameras, boxes and point sets. Metres, z up, no state and no I/O."""
