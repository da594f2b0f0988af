"""The map's SQLite file. No other package holds SQL."""
