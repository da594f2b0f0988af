"""Scoring the detector and the classifier on photos with labelled boxes."""
