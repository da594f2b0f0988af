"""Level 2 tools: lifting 2D evidence into the fixed frame."""
