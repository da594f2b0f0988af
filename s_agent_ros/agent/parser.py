"""From English to a query. A pattern must account for the whole question, or it does not apply."""

import re
from collections.abc import Callable

from s_agent_ros.agent import wording
from s_agent_ros.agent.queries import (
    ASKER,
    ClosestQuery,
    CountQuery,
    DirectionQuery,
    DistanceQuery,
    Query,
    Reference,
    SizeQuery,
    WhereQuery,
)
from s_agent_ros.agent.wording import THING, reference, without
from s_agent_ros.tools.measure import Side
from s_agent_ros.tools.names import ANY_CLASS

_ANYWHERE = (
    r"(?:in|on) (?:this|the) (?:room|map|scene)|in here|in total|altogether|so far|right now"
)
_CLOSEST_POINTS = r"measuring from the closest point of each object|between (?:the )?closest points"
_CENTERS = (
    r"(?:measured )?(?:from )?cent(?:er|re)[- ]to[- ]cent(?:er|re)"
    r"|(?:measured )?between (?:their |the )?cent(?:er|re)s$"
)
_QUADRANT_NOTE = r"(?:the )?directions refer to the quadrants of a cartesian plane(?: \(.*\))?$"
_BACK_NOTE = r"an object is to my back if i would have to turn at least 135 degrees .*face it$"
_STANDING = (
    r"(?:(?:i am|you are|i|you) (?:standing |stand |sitting |sit )?|standing |sitting )"
    r"(?:at|by|beside|next to|on)"
)
_FACING = r"(?:i am |you are )?(?:facing|face|looking at|look at)(?: towards?)?"
_TURNED_AWAY = r"(?:with )?(?:my|your) back (?:turned )?to(?:wards?)?|(?:facing|face) away from"
_CHOICE_WORD = (
    r"(?:front|ahead|back|behind|rear|left|right|side|to|on|in|at|of|or|my|your|the|me|you)"
)
_RANK = r"(?P<rank>closest|closer|nearest|nearer|f[au]rthest|f[au]rther)"
_SIDES: dict[Side, str] = {
    "length": "long|big|large|length|size|longest side",
    "width": "wide|width",
    "height": "tall|height",
}


def parse(question: str) -> Query | None:
    text, _ = without(_ANYWHERE, wording.tidy(question))
    parsers: list[Callable[[str], Query | None]] = [
        _size,
        _distance,
        _count,
        _closest,
        _direction,
        _where,
    ]
    return next(filter(None, (parser(text) for parser in parsers)), None)


def _match(text: str, *patterns: str) -> dict[str, str] | None:
    """The groups of the first pattern that fits. `<name>` in a pattern stands for a thing."""
    for pattern in patterns:
        if found := re.fullmatch(re.sub(r"(?<!\?P)<(\w+)>", _thing_group, pattern), text):
            return {name: words for name, words in found.groupdict().items() if words}
    return None


def _thing_group(placeholder: re.Match[str]) -> str:
    return f"(?P<{placeholder[1]}>{THING})"


def _count(text: str) -> Query | None:
    found = _match(
        text,
        r"how many <thing>(?: (?:are there|is there|are|there are|exist"
        r"|(?:did|do|can|have) (?:you|we|i) (?:see|seen|find|found|have|count|mapped)))?",
        r"(?:count|(?:what is )?the number of|number of) (?:all )?(?:the )?<thing>",
    )
    return CountQuery(found["thing"]) if found else None


def _size(text: str) -> Query | None:
    text, unit = wording.take_unit(text)
    text = re.sub(
        r"(?:length of the )?longest dimension(?: \(length, width,? or height\))?", "length", text
    )
    for side, words in _SIDES.items():
        if found := _match(
            text,
            rf"how (?:{words}) is <thing>",
            rf"how (?:{words}) <thing> is",
            rf"(?:what is |measure )?(?:the )?(?:{words}) of <thing>",
            rf"what is <thing>'s (?:{words})",
        ):
            return SizeQuery(reference(found["thing"]), side, unit)
    return None


def _distance(text: str) -> Query | None:
    text, unit = wording.take_unit(without(_CLOSEST_POINTS, text)[0])
    text, between_centers = without(_CENTERS, text)
    text, center_count = re.subn(r"the cent(?:er|re) of ", "", text)
    text, both_centers = re.subn(r"the cent(?:er|re)s of ", "", text)
    # From one centre to the other's edge is neither measurement.
    if center_count == 1:
        return None
    distance = r"(?:what is |measure )?(?:the )?(?:distance|gap)"
    found = _match(
        text,
        rf"(?:how far (?:away )?is it|{distance}) from <first> to <second>",
        rf"(?:how far apart are|how far is it between|{distance} between) <first> and <second>",
        r"how (?:far|close) (?:away )?is <first> (?:away )?(?:from|to) <second>",
        r"how (?:far|close) (?:away )?<first> is (?:from|to) <second>",
        r"how (?:far|close) (?:away )?(?:am i|are you) (?:from|to) <first>",
        rf"(?:how far (?:away )?is(?: it to)?|{distance} to) <first>(?: away)?",
    )
    if not found:
        return None
    ends = reference(found["first"]), reference(found.get("second", "me"))
    return DistanceQuery(ends, between_centers or center_count + both_centers > 0, unit)


def _closest(text: str) -> Query | None:
    text, _ = without(_CLOSEST_POINTS, text)
    to_anchor = rf"(?:the )?{_RANK}(?: away)?(?: (?:to|from) <anchor>| <near>)?"
    found = _match(
        text,
        rf"which of (?:these|the following)(?: objects)? \((?P<options>.+)\) is {to_anchor}",
        rf"(?:which|what)(?: one| object| of these)? is {to_anchor}[,:?] (?P<options>.+)",
        rf"(?:which of|is) (?P<options>.+ (?:or|and) .+) (?:is )?{_RANK} (?:to|from) <anchor>",
        rf"(?:which|what) (?:(?P<options>{THING}) )?is {to_anchor}",
    )
    if not found:
        return None
    options = wording.alternatives(found.get("options", ANY_CLASS).removesuffix(" is"))
    return ClosestQuery(
        reference(found.get("anchor") or found.get("near", "me")),
        tuple(map(reference, options)),
        "farthest" if found["rank"].startswith("f") else "closest",
    )


def _direction(text: str) -> Query | None:
    text, _ = without(f"{_QUADRANT_NOTE}|{_BACK_NOTE}", text)
    stance = (
        rf"(?:if |when )?(?:{_STANDING} <stand_at>,?(?: and)? ?)?"
        rf"(?:(?:(?P<away>{_TURNED_AWAY})|{_FACING}) <face>)?"
    )
    asks = [
        rf"is <target> (?P<choices>{_CHOICE_WORD}(?:(?:-|,? ){_CHOICE_WORD})*)(?: of <pivot>)?",
        r"(?:(?:in )?(?:which|what) direction|which way) is <target>(?: from (?:me|you|here))?",
        r"where is <target> (?:relative to|from) (?:me|you|here)",
    ]
    found = _match(
        text,
        *asks,
        *(rf"{stance}[,.:] {ask}" for ask in [*asks, "where is <target>"]),
        *(rf"{ask},? (?=if|when|standing|facing){stance}" for ask in [*asks, "where is <target>"]),
    )
    if not found:
        return None
    offered = found.get("choices", "")
    choices = wording.sectors(wording.alternatives(offered)) if offered else {}
    if choices is None:
        return None
    # For someone who faces a thing, its left and right are their own. No other pivot is supported.
    if "pivot" in found and (
        found["pivot"] != found.get("face") or "away" in found or choices.keys() - {"left", "right"}
    ):
        return None
    face: Reference | None = reference(found["face"]) if "face" in found else None
    stand_at = reference(found["stand_at"]) if "stand_at" in found else ASKER
    return DirectionQuery(reference(found["target"]), stand_at, face, "away" in found, choices)


def _where(text: str) -> Query | None:
    found = _match(
        text,
        r"where (?:is|are|can i find|did you see) <thing>(?: located)?",
        r"where <thing> is",
        r"(?:find|locate|what is the (?:position|location) of) <thing>",
    )
    return WhereQuery(reference(found["thing"])) if found else None
