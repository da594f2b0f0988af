"""Turning messages and files into frames. Live topics and bags share this code."""
