"""Keeping users' text plain: in names, and on its way to a terminal."""

import re

# Control characters but the line feed and the tab, the marks that reorder or hide text, and
# surrogates, which stand for bytes that were not UTF-8.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff]"
)
# A terminal's command strings (such as a window's title) and control sequences (such as colours).
_ESCAPE_SEQUENCE = re.compile(
    r"(\x1b[]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c]*(\x07|\x1b\\|\x9c)"
    r"|(\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"
    r"|\x1b[ -/]*[0-~]"
)
# Prompts for detectors end each class with a full stop, and lists leave commas and quotes behind.
_STRAY_PUNCTUATION = " .,;:!?\"'`\u2018\u2019\u201c\u201d\u2026\u3002"


def printable(text: str) -> str:
    """Write whatever could control a terminal as an escape, in a form that keeps JSON valid."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def plain_line(text: str) -> str:
    """Return what a terminal would show of the text, on one line."""
    if not text.isprintable():
        text = _UNSAFE.sub("", re.sub(r"\s", " ", _ESCAPE_SEQUENCE.sub("", text)))
    return " ".join(text.split())


def bare_name(text: str) -> str:
    """Return a plain line without the punctuation around it: '"chair."' is 'chair'."""
    return plain_line(text).strip(_STRAY_PUNCTUATION)
