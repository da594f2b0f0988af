"""Searching the stored keyframes for a word that a question brings."""
