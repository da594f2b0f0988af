"""Deciding which sightings show the same object, and fusing them into tracks."""
