"""Seeded rooms with exact truth, and how well a map of each matches it."""
