"""`s-agent bench`: speed and memory, against references that are timed in the same run."""
