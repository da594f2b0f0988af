"""The intermediate values that rules pass to each other, and helpers for inspecting them."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, NamedTuple, TypeVar

from s_agent_ros.agent.language.queries import (
    ASKER,
    Condition,
    CountQuery,
    ExistsQuery,
    FacingQuery,
    IdentifyQuery,
    NounPhrase,
    PositionQuery,
    Reading,
    SizeComparison,
    Superlative,
    Viewpoint,
)
from s_agent_ros.agent.language.symbols import Token
from s_agent_ros.tools.wording.names import ANY_CLASS

Part = TypeVar("Part")

ANYTHING = NounPhrase(ANY_CLASS, article="a", as_worded=ANY_CLASS)
FOCUS = NounPhrase("it", "focus", as_worded="it")
UNSTATED = NounPhrase("", as_worded="")
"""A placeholder for a missing anchor, such as that of 'above' in 'above or below the table'."""
SEARCH_QUERIES = (CountQuery, ExistsQuery, IdentifyQuery)
"""The queries that look for whatever fits a description."""


class InvalidReadingError(Exception):
    """The words match a grammar rule, but have no meaning when read that way."""


@dataclass(frozen=True)
class Options:
    """The objects that a question offers, as in 'the sofa or the sink'."""

    things: tuple[NounPhrase, ...]


@dataclass(frozen=True)
class Sides:
    """The directions that a question offers, as in 'left or right of the sofa'."""

    choices: dict[str, str]
    reference: NounPhrase | None


class Reference(NamedTuple):
    """The object that a direction or distance is relative to, as in 'from the sink'."""

    phrase: NounPhrase
    is_from: bool = False
    """Whether it is worded with 'from', which for a route makes it the start."""


@dataclass(frozen=True)
class Topic:
    """A noun phrase that leads the question and that 'it' refers to: 'The sofa, how long is it?'"""

    phrase: NounPhrase


@dataclass(frozen=True)
class Exclusion:
    """The objects to leave out, as in 'apart from the laptop'."""

    things: tuple[NounPhrase, ...]
    is_ranked: bool = False
    """Whether all that rank before them go too, as in 'the longest after the sofa'."""


@dataclass(frozen=True)
class Conditions:
    """Conditions that must all hold, as in 'between 1 and 2 m tall'."""

    parts: tuple[Condition | SizeComparison, ...]


@dataclass(frozen=True)
class ClosingPlace:
    """A condition that follows another, and is said of the subject and not of the last noun."""

    condition: Condition | SizeComparison | Conditions


@dataclass(frozen=True)
class Setting:
    """A region that leads the question, as in 'In the kitchen, is there a sink?'."""

    condition: Condition


def conditions_among(parts: tuple[object, ...]) -> list[Condition | SizeComparison]:
    found: list[Condition | SizeComparison] = []
    for part in parts:
        match part:
            case Condition() | SizeComparison():
                found.append(part)
            case Conditions():
                found += part.parts
            case ClosingPlace():
                found += conditions_among((part.condition,))
    # In 'next to the desk but not touching it', 'it' is the desk.
    match found:
        case [
            Condition(anchors=(NounPhrase(article="the") as anchor,), reverse=False),
            Condition(reverse=False) as last,
        ] if last.anchors == (FOCUS,):
            found[1] = replace(last, anchors=(anchor,))
    return found


def walk(part: Any) -> Iterator[object]:
    """Yield a reading, or a part of one, and all that it holds at any depth."""
    if isinstance(part, tuple):
        for element in part:
            yield from walk(element)
    elif is_dataclass(part):
        yield part
        yield from walk(tuple(getattr(part, field.name) for field in fields(part)))


def parts_of_type(kind: type[Part], parts: tuple[object, ...]) -> list[Part]:
    return [part for part in parts if isinstance(part, kind)]


def first_of_type(kind: type[Part], parts: tuple[object, ...]) -> Part | None:
    matching = parts_of_type(kind, parts)
    return matching[0] if matching else None


def find_token(kind: str, parts: tuple[object, ...]) -> Token | None:
    for token in parts_of_type(Token, parts):
        if token.kind == kind:
            return token
    return None


def require(condition: object) -> None:
    """Reject the current reading unless the condition holds."""
    if not condition:
        raise InvalidReadingError


def complexity(part: Any) -> int:
    """Score how elaborate a reading, or a part of a reading, is. The lowest is the likeliest."""
    if isinstance(part, tuple):
        return sum(map(complexity, part))
    if not is_dataclass(part):
        return 0
    nested = sum(complexity(getattr(part, field.name)) for field in fields(part))
    return _own_complexity(part) + nested


def _own_complexity(part: object) -> int:
    match part:
        case NounPhrase():
            score = 2 * len(part.conditions)
            score += 1 if part.superlative and part.superlative.anchor else 0
            score += 2 if part.refers_to == "focus" else 0
            score += 2 if " of " in part.words else 0
            return score
        case Condition():
            offers_anchors = len(part.anchors) > 1 and part.relation != "between"
            return part.reverse + offers_anchors + (2 if part.anchors == (UNSTATED,) else 0)
        case SizeComparison():
            return int(part.is_place_idle)
        case Viewpoint() if part != Viewpoint():
            return 1
        case PositionQuery():
            return len(part.things)
        case Reading(has_topic=True):
            return 3
    return 0


def has_anchor_for_all(part: Any) -> bool:
    """Return whether a condition is like 'on every table'."""
    return any(
        anchor.article == "all"
        for inner in walk(part)
        if isinstance(inner, Condition) and inner.relation != "between"
        for anchor in inner.anchors
    )


def has_pronoun(part: Any) -> bool:
    """Return whether a reading, or a part of one, refers to an earlier answer."""
    return any(getattr(inner, "refers_to", "") == "focus" for inner in walk(part))


def involves_asker(part: Any) -> bool:
    """Return whether a query, or a part of a query, depends on where the asker is."""
    return any(
        inner == ASKER
        or getattr(inner, "relation", None) == "side"
        or (isinstance(inner, Superlative) and inner.by == "distance" and inner.anchor is None)
        or (isinstance(inner, FacingQuery) and len(inner.things) == 1)
        for inner in walk(part)
    )


def substituted(part: Any, old: NounPhrase, new: NounPhrase) -> Any:
    """Return a copy of `part` in which `new` replaces `old` at every depth."""
    if part == old:
        return new
    if isinstance(part, tuple):
        return tuple(substituted(element, old, new) for element in part)
    if not is_dataclass(part) or isinstance(part, type):
        return part
    return replace(
        part,
        **{field.name: substituted(getattr(part, field.name), old, new) for field in fields(part)},
    )
