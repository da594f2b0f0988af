"""The rules planner: it needs no model, and works up the levels in order."""
