"""Level 2 tools: lifting that evidence into the fixed frame."""
