"""Pieces of the surface map, each fused from the frames that lead up to one keyframe."""
