"""The accuracy benchmark: seeded rooms are rendered, mapped, and scored against ground truth."""
