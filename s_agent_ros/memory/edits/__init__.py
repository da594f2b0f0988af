"""Changes that users make to a map: corrections, imports and its scale."""
