"""The small phrases that questions are made of."""

import re
from collections.abc import Iterable
from typing import Literal, cast

from s_agent_ros.agent.queries import ASKER, Reference
from s_agent_ros.tools.measure import Unit
from s_agent_ros.tools.sectors import Sector

# A name is a few words with no punctuation, which also bounds the patterns' backtracking.
THING = r"[\w'/&-]+(?: [\w'/&-]+){0,6}?"

_UNITS: dict[Unit, str] = {
    "m": "m|met(?:er|re)s?",
    "cm": "cm|centimet(?:er|re)s?",
    "mm": "mm|millimet(?:er|re)s?",
    "ft": "ft|feet|foot",
    "in": "inch(?:es)?",
}
_PICKS: dict[Literal["largest", "smallest", "closest"], str] = {
    "largest": "largest|biggest",
    "smallest": "smallest",
    "closest": "closest|nearest",
}
_ASKER = re.compile(r"me|you|us|here|the (?:robot|camera)|where (?:i am|you are)")
_POLITENESS = re.compile(
    r"^(?:(?:hey|hi|ok|okay|robot|please),? )*(?:(?:can|could) you (?:please )?)?(?:tell me,? )?"
    r"|,? please$"
)
_SECTOR = re.compile(
    r"(?:(?:to|on|at|in) (?:my|your|the) |in )?"
    r"(?P<sector>(?:front|back|rear)[- ](?:left|right)|left|right|front|ahead|back|behind|rear)"
    r"(?: side)?(?:(?: of)? (?:me|you))?"
)


def tidy(question: str) -> str:
    """Lower case, single spaces, no politeness and no closing punctuation."""
    text = " ".join(question.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())
    text = re.sub(r"\b(what|where|which)'s\b", r"\1 is", text.replace("(s)", ""))
    return _POLITENESS.sub("", re.sub(r"\bi'm\b", "i am", text).strip(' ?.!"'))


def without(pattern: str, text: str) -> tuple[str, bool]:
    """`text` less a phrase that may stand anywhere in it, and whether the phrase was there."""
    rest, found = re.subn(rf"[,?.]? ?\(?\b(?:{pattern})(?!\w)\)?,?", "", text)
    return rest.strip(" ?.,"), found > 0


def take_unit(text: str) -> tuple[str, Unit]:
    for unit, spellings in _UNITS.items():
        rest, found = without(rf"(?:measured |answer )?in (?:{spellings})", text)
        if found:
            return rest, unit
        if counted := re.fullmatch(rf"how many (?:{spellings}) (long|wide|tall|high|)(.*)", text):
            return f"how {counted[1] or 'far '}{counted[2]}", unit
    return text, "m"


def reference(words: str) -> Reference:
    if _ASKER.fullmatch(words):
        return ASKER
    words = re.sub(r"^(?:the|an?|my|our|your|this|that) ", "", words)
    for pick, spellings in _PICKS.items():
        if picked := re.fullmatch(rf"(?:{spellings}) (.+)", words):
            return Reference(picked[1], pick)
    return Reference(words)


def alternatives(text: str) -> list[str]:
    return re.split(r",? (?:or|and) |, ", text)


def sectors(phrases: Iterable[str]) -> dict[Sector, str] | None:
    """Each phrase's sector with its wording, or None if one of them is no direction."""
    choices = {}
    for phrase in phrases:
        if not (found := _SECTOR.fullmatch(re.sub(r"^(?:my|your|the) ", "", phrase))):
            return None
        sector = re.sub("behind|rear", "back", found["sector"]).replace("ahead", "front")
        choices[cast(Sector, sector.replace(" ", "-"))] = found["sector"]
    return choices
