"""From English to a query. A pattern must account for the whole question, or it does not apply."""

import re
from collections.abc import Callable

from s_agent_ros.agent import wording
from s_agent_ros.agent.queries import (
    ClosestQuery,
    CountQuery,
    DirectionQuery,
    DistanceQuery,
    Query,
    Reference,
    SizeQuery,
    WhereQuery,
)
from s_agent_ros.agent.stance import Stance, take_stance
from s_agent_ros.agent.wording import match, reference, without
from s_agent_ros.tools.measure import Side
from s_agent_ros.tools.names import ANY_CLASS

_ANYWHERE = r"(?:in|on) (?:this|the) (?:room|map|scene)|in here|in total|altogether|so far"
_CLOSEST_POINTS = r"measuring from the closest point of each object|between (?:the )?closest points"
_CENTERS = (
    r"(?:measured )?(?:from )?cent(?:er|re)[- ]to[- ]cent(?:er|re)"
    r"|(?:measured )?between (?:their |the )?cent(?:er|re)s$"
)
_QUADRANT_NOTE = r"(?:the )?directions refer to the quadrants of a cartesian plane(?: \(.*\))?$"
_BACK_NOTE = r"an object is to my back if i would have to turn at least 135 degrees .*face it$"
_WHAT_IS = r"(?:what is |measure |give me )?(?:the )?"
_CHOICE_WORD = (
    r"(?:front|ahead|back|behind|rear|left|right|hand|side|to|on|in|at|of|or|my|your|the|me|you)"
)
_RANK = r"(?P<rank>closest|closer|nearest|nearer|f[au]rthest|f[au]rther)(?: away)?"
_SIDES: dict[Side, str] = {
    "length": "long|big|large|length|size|longest side",
    "width": "wide|width",
    "depth": "deep|thick|depth|thickness",
    "height": "tall|height",
}


def parse(question: str) -> Query | None:
    text, _ = without(f"{_ANYWHERE}|{_QUADRANT_NOTE}|{_BACK_NOTE}", wording.tidy(question))
    text, stance = take_stance(text)
    parsers: list[Callable[[str, Stance], Query | None]] = [
        _distance,
        _size,
        _count,
        _direction,
        _closest,
        _where,
    ]
    return next(filter(None, (parser(text, stance) for parser in parsers)), None)


def _count(text: str, stance: Stance) -> Query | None:
    found = match(
        text,
        r"how many <thing>(?: (?:are there|is there|are|there are|exist)(?: here)?"
        r"| (?:did|do|can|have) (?:you|we|i) (?:see|seen|find|found|have|count|mapped)"
        r"| does (?:the|this) (?:room|map) (?:have|contain))?",
        rf"(?:count|{_WHAT_IS}(?:total )?number of) (?:all )?(?:the )?<thing>",
    )
    # From a given place, it would be a question of what can be seen there.
    return CountQuery(found["thing"]) if found and stance == Stance() else None


def _size(text: str, stance: Stance) -> Query | None:
    text, unit = wording.take_unit(text)
    text = re.sub(
        r"(?:length of the )?longest dimension(?: \(length, width,? or height\))?", "length", text
    )
    for side, words in _SIDES.items():
        if found := match(
            text,
            rf"(?:how|what) (?:{words}) is <thing>",
            rf"how (?:{words}) <thing> is",
            rf"{_WHAT_IS}(?:{words}) of <thing>",
            rf"what is <thing>'s (?:{words})",
        ):
            return SizeQuery(stance.resolve(found["thing"]), side, unit)
    return None


def _distance(text: str, stance: Stance) -> Query | None:
    text, unit = wording.take_unit(without(_CLOSEST_POINTS, text)[0])
    text, between_centers = without(_CENTERS, text)
    text, center_count = re.subn(r"the cent(?:er|re) of ", "", text)
    text, both_centers = re.subn(r"the cent(?:er|re)s of ", "", text)
    # From one centre to the other's edge is neither measurement.
    if center_count == 1:
        return None
    distance = rf"{_WHAT_IS}(?:direct |shortest |straight[- ]line )?(?:distance|gap)"
    how_far = r"how (?:far|close|near)(?: away)?"
    found = match(
        text,
        rf"(?:{how_far}(?: is it)?|{distance}) from <first> to <second>",
        rf"(?:how far apart are|(?:{how_far}(?: is it)?|how wide is the gap|{distance}"
        r"|how much (?:space|room) is there) between) <first> and <second>",
        rf"{how_far} are <first> and <second> (?:apart|(?:from|to) each other)",
        rf"(?:{how_far}(?: is it)? to|{distance} to) <first>(?: from <second>)?",
        rf"(?:{how_far} is|{distance} of) <first> (?:away )?from <second>",
        rf"{how_far} is <first> to <second>",
        rf"{how_far} <first> is (?:from|to) <second>",
        rf"{how_far} (?:am i|are you) (?:from|to) <first>",
        rf"{how_far} is <first>(?: away)?",
    )
    if not found:
        return None
    first, second = (stance.place(found.get(end, "me")) for end in ("first", "second"))
    # "The nearest plant" is the one nearest to the other end.
    ends = _anchored(first, second), _anchored(second, first)
    return DistanceQuery(ends, between_centers or center_count + both_centers > 0, unit)


def _anchored(thing: Reference, other: Reference) -> Reference:
    is_open = other.pick == "closest" and other.near is None
    return thing if is_open else thing.seen_from(other)


def _closest(text: str, stance: Stance) -> Query | None:
    text, _ = without(_CLOSEST_POINTS, text)
    to_anchor = r"(?: (?:to|from) <anchor>| <beside>)?"
    ranked = rf"(?:the )?{_RANK}{to_anchor}"
    which = r"(?:which|what)(?: one| object| of these| of them)?"
    several = r"(?P<options>.+ (?:or|and) .+)"
    found = match(
        text,
        rf"which of (?:these|the following)(?: objects)? \((?P<options>.+)\) is {ranked}",
        rf"{which} is {ranked}[,:?] {several}",
        rf"(?:of|between|out of) {several}, {which} is {ranked}",
        rf"(?:which of {several} is) {ranked}",
        rf"is (?P<options>.+ or .+) {_RANK} (?:to|from) <anchor>",
        rf"is <anchor> {_RANK} (?:to|from) (?P<options>.+ or .+)",
        rf"(?:which|what) is the {_RANK} (?!to |from )<options>(?: (?:to|from) <anchor>)?",
        rf"(?:which|what) (?:<options> )?is {ranked}",
        rf"what is <anchor> {_RANK} (?:to|from)",
    )
    if not found:
        return None
    anchor = stance.resolve(found.get("anchor") or found.get("beside", "me"))
    options = wording.alternatives(found.get("options", ANY_CLASS))
    return ClosestQuery(
        anchor,
        tuple(reference(re.sub("^(?:to|from) ", "", it)).seen_from(anchor) for it in options),
        "farthest" if found["rank"].startswith("f") else "closest",
    )


def _direction(text: str, stance: Stance) -> Query | None:
    choices = rf"(?P<choices>{_CHOICE_WORD}(?:(?:-|,? ){_CHOICE_WORD})*)(?: of <pivot>)?"
    found = match(
        text,
        rf"is <target> {choices}",
        rf"(?:would|will) <target> be {choices}",
        r"(?:in )?(?:which|what) (?:direction|way) is <target>(?: from (?:me|you|here))?",
        r"(?:which|what) way (?:do|should) i turn (?:to face|for) <target>",
        r"(?:on )?(?P<sides>which side) is <target>(?: on)?",
        r"where is <target> (?:relative to|from) (?:me|you|here)",
        *(["where is <target>"] if stance.face else []),
    )
    if not found:
        return None
    offered = "left or right" if "sides" in found else found.get("choices", "")
    sectors = wording.sectors(wording.alternatives(offered)) if offered else {}
    if sectors is None:
        return None
    # For someone who faces a thing, its left and right are their own. No other pivot is supported.
    if "pivot" in found and (
        reference(found["pivot"]) != stance.face
        or stance.turned_away
        or sectors.keys() - {"left", "right"}
    ):
        return None
    face = stance.face and stance.face.seen_from(stance.stand_at)
    target = stance.resolve(found["target"])
    return DirectionQuery(target, stance.stand_at, face, stance.turned_away, sectors)


def _where(text: str, stance: Stance) -> Query | None:
    found = match(
        text,
        r"where (?:is|are|can i find|did you see) <thing>(?: located)?",
        r"where <thing> is",
        r"(?:find|locate|what (?:is|are) the (?:position|location|coordinates) of) <thing>",
    )
    return WhereQuery(stance.resolve(found["thing"])) if found else None
