"""Explaining an empty or garbled map. The command, a replay and /diagnostics share the checks."""
