"""Scoring, rendered rooms and benchmarks."""
