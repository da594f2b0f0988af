"""Level 1 tools: 2D evidence of what the camera saw."""
