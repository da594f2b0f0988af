"""Fitting the judge's weights to maps of places that have inventories."""
