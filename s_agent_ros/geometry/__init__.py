"""Poses, cameras, boxes and point clouds. Lengths are in metres, z is up, and nothing does I/O."""
