"""The rules planner, which needs no model and calls the three levels of tools in order."""
