"""Depth where no sensor measures it."""
