"""The model planner: a vision-language model chooses each call."""
