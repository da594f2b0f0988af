"""Turning a detector's raw output into detections, and preparing images for the models."""
