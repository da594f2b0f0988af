"""From messages and files to Frames. Live topics and bags share this code."""
