"""Checks that explain an empty or garbled map, for `s-agent doctor`, replay and /diagnostics."""
