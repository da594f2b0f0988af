"""Level 3 tools: counts, measurements, directions and history."""
