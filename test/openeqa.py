"""Helpers for the tests that ask OpenEQA's spatial questions, as people typed them."""

import re

import pytest

# Each kind of Gap is recognised by its wording. The group 'about' is what the Gap is about.
GAP_PATTERNS = {
    "not_understood": r"The question was not understood",
    "needs_judgement": r".* takes judgement",
    "needs_rooms_or_walls": r".*(the map holds no people|holds no walls|No room is known)",
    "no_such_object": r"No (?P<about>.+) was found",
    "unconfirmed_object": r"No (?P<about>.+) is confirmed",
    "unverified_description": r"(Nothing called|The map does not tell) '(?P<about>[^']+)'",
    "ambiguous": r"'(?P<about>[^']+)' fits \d+ objects",
    "no_named_region": r"(?P<about>\w*).* (is in|map has) no named region",
}


def read_questions(data):
    """Return the questions by line number."""
    lines = (data / "phrasings/openeqa.txt").read_text().splitlines()
    return dict(enumerate(lines, start=1))


def known_failure_mark(expected):
    """Return a mark that is a strict xfail if the expected outcome has a `known_failure`."""
    reason = expected.get("known_failure", "")
    return pytest.mark.xfail(bool(reason), reason=reason, raises=AssertionError, strict=True)


def classify_gap(gap):
    """Return the kind of the Gap, and the words that it is about."""
    for kind, pattern in GAP_PATTERNS.items():
        match = re.match(pattern, gap)
        if match:
            return kind, match.groupdict().get("about", "")
    return "other", ""
