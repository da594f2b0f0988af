"""Seeded flats of boxes, whose rooms, doorways and routes are known exactly."""
