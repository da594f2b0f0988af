"""Keeping the map true when poses are corrected, or do not fit it."""
