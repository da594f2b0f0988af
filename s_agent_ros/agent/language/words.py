"""Splitting a question into words, and correcting its typos."""

import re
from typing import NamedTuple

from s_agent_ros.agent.language.purposes import with_purpose_as_thing
from s_agent_ros.agent.language.rewrites import rewritten
from s_agent_ros.agent.language.spelling import correct_spelling
from s_agent_ros.tools.wording.names import Names

_WORD = re.compile(
    r"\(-?[\d.]+(?:, -?[\d.]+){1,2}\)"
    r"|kf[_ ]?\d+|(?<![\w.])-?\d*\.\d+|(?<![\w)])-\d+|\d+(?:\.\d+)?|'s\b|[^\W\d_]+"
    # A sign such as '%' is a word too, unless it only decorates the end of the question.
    r"|#|(?<=\d)['\"]|[^\w\s.,;:!?()\[\]'\"/*\u2010-\u201f-](?=.*[\w?])"
)


class Word(NamedTuple):
    """A lower-case word of the question."""

    text: str
    separator: str
    """The text between the previous word and this word."""

    @property
    def follows_a_pause(self) -> bool:
        return bool(re.search(r"[,.;:!?()/\u2013\u2014]| -", self.separator))


def split_words(question: str, names: Names) -> tuple[list[Word], list[str]]:
    """Return the question's words, and notes on what was corrected."""
    text, notes = with_purpose_as_thing(rewritten(question, names), names)
    words = []
    previous_end = 0
    matches = list(_WORD.finditer(text))
    for index, match in enumerate(matches):
        following = matches[index + 1][0] if index + 1 < len(matches) else ""
        intended = correct_spelling(match[0], following, names)
        if intended != [match[0]]:
            notes.append(f"Read '{match[0]}' as '{' '.join(intended)}'.")
        words.append(Word(intended[0], text[previous_end : match.start()]))
        words += [Word(word, " ") for word in intended[1:]]
        previous_end = match.end()
    return words, notes
