"""The mapping pipeline: a front end makes Observations, and a back end fuses them into the map."""
