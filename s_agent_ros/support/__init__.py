"""Shared utilities for users' files, shipped files, timing and reading ahead."""
