"""Errors that a user can fix. Each carries one message that names the cause."""

EXIT_BAD_INPUT = 2


class InputError(Exception):
    """A file, setting, message or question cannot be used."""


class ModelError(InputError):
    """A vision model cannot be loaded or reached."""
