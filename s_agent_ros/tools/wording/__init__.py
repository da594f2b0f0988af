"""Matching a question's words to objects, and putting results into words."""
