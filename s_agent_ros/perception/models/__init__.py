"""The vision models, and how they are loaded and called."""
