"""The small phrases that questions are made of."""

import re
from collections.abc import Iterable
from typing import Literal, cast

from s_agent_ros.agent.queries import ASKER, Reference
from s_agent_ros.tools.measure import Unit
from s_agent_ros.tools.sectors import Sector

# A name is a few words with no punctuation, which also bounds the patterns' backtracking.
_THING = r"[\w'/&-]+(?: [\w'/&-]+){0,6}?"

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
    r"^(?:(?:hey|hi|ok|okay|robot|please),? )*(?:(?:can|could) you (?:please )?)?"
    r"(?:tell me,? |do you know )?|[,?.!]* (?:please|thanks|thank you)$"
)
_SECTOR = re.compile(
    r"(?:(?:to|on|at|in) (?:my|your|the) |in )?"
    r"(?P<sector>(?:front|back|rear)[- ](?:left|right)|left|right|front|ahead|back|behind|rear)"
    r"(?:(?:[- ]hand)? side)?(?:(?: of)? (?:me|you))?"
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
        if sized := re.fullmatch(rf"how many (?:{spellings}) ((?:long|wide|deep|tall) .*)", text):
            return f"how {sized[1]}", unit
        spanning = r".*\b(?:from|away|apart|between)\b.*"
        if spanned := re.fullmatch(rf"how many (?:{spellings}) ({spanning})", text):
            return f"how far {spanned[1]}", unit
    return text, "m"


def reference(words: str) -> Reference:
    if _ASKER.fullmatch(words):
        return ASKER
    words = re.sub(r"^(?:the|an?|my|our|your|this|that) ", "", words)
    closest = f"(?:{_PICKS['closest']})"
    if found := match(words, f"{closest} <thing> to <near>", f"<thing> {closest}(?: to)? <near>"):
        near = reference(re.sub("^to ", "", found["near"]))
        return Reference(found["thing"], "closest", near, as_worded=words)
    for pick, spellings in _PICKS.items():
        if picked := re.fullmatch(rf"(?:{spellings}) (.+)", words):
            return Reference(picked[1], pick, as_worded=words)
    return Reference(words, as_worded=words)


def match(text: str, *patterns: str) -> dict[str, str] | None:
    """The groups of the first pattern that fits all of `text`. `<name>` stands for a thing."""
    for pattern in patterns:
        expanded = re.sub(r"(?<!\?P)<(\w+)>", lambda name: f"(?P<{name[1]}>{_THING})", pattern)
        if found := re.fullmatch(expanded, text):
            return {name: words for name, words in found.groupdict().items() if words}
    return None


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
