"""Plumbing that several parts share: users' files, shipped files, timing and reading ahead."""
