"""The tools that a planner calls, on three levels: 2D evidence, 3D lifting, spatial knowledge."""
