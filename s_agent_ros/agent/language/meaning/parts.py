"""What the rules hand to each other, and ways to look through it."""

from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, NamedTuple, TypeVar

from s_agent_ros.agent.language.queries import (
    ASKER,
    Condition,
    FacingQuery,
    NounPhrase,
    Pick,
    PositionQuery,
    Reading,
    Stance,
)
from s_agent_ros.agent.language.tokens import Token
from s_agent_ros.tools.wording.names import ANY_CLASS

Part = TypeVar("Part")

ANYTHING = NounPhrase(ANY_CLASS, article="a", as_worded=ANY_CLASS)
FOCUS = NounPhrase("it", "focus", as_worded="it")
UNSTATED = NounPhrase("", as_worded="")
"""The anchor that 'above' lacks in 'above or below the table'."""


class Nonsense(Exception):  # noqa: N818
    """The words fit a rule, but mean nothing that way."""


@dataclass(frozen=True)
class Options:
    things: tuple[NounPhrase, ...]


@dataclass(frozen=True)
class Sides:
    choices: dict[str, str]
    pivot: NounPhrase | None


class Pivot(NamedTuple):
    thing: NounPhrase


@dataclass(frozen=True)
class Topic:
    """What 'it' means in 'the sofa, how long is it?'."""

    thing: NounPhrase


@dataclass(frozen=True)
class Exclusion:
    things: tuple[NounPhrase, ...]


def each(kind: type[Part], parts: tuple[object, ...]) -> list[Part]:
    return [part for part in parts if isinstance(part, kind)]


def token(kind: str, parts: tuple[object, ...]) -> Token | None:
    return next((part for part in each(Token, parts) if part.kind == kind), None)


def require(condition: object) -> None:
    if not condition:
        raise Nonsense


def complexity(part: Any) -> int:
    """How much of a reading went into describing its things. The least is the likeliest."""
    if isinstance(part, tuple):
        return sum(map(complexity, part))
    if not is_dataclass(part):
        return 0
    own = 0
    if isinstance(part, NounPhrase):
        own = 2 * len(part.conditions) + (part.pick is not None and part.pick.anchor is not None)
        own += 2 * (part.refers_to == "focus") + 2 * (" of " in part.words)
    if isinstance(part, Condition):
        own = part.reverse + 2 * (part.anchors == (UNSTATED,))
    if isinstance(part, Stance):
        own = part != Stance()
    if isinstance(part, PositionQuery):
        own = len(part.things)
    if isinstance(part, Reading):
        own = 3 * part.has_topic
    return own + sum(complexity(getattr(part, it.name)) for it in fields(part))


def involves_asker(part: Any) -> bool:
    """Whether it matters where the asker is."""
    if isinstance(part, tuple):
        return any(map(involves_asker, part))
    if part == ASKER or getattr(part, "relation", None) == "side":
        return True
    if isinstance(part, Pick) and part.by == "distance" and part.anchor is None:
        return True
    if isinstance(part, FacingQuery) and len(part.things) == 1:
        return True
    return is_dataclass(part) and any(involves_asker(getattr(part, it.name)) for it in fields(part))


def substituted(part: Any, old: NounPhrase, new: NounPhrase) -> Any:
    if part == old:
        return new
    if isinstance(part, tuple):
        return tuple(substituted(it, old, new) for it in part)
    if not is_dataclass(part) or isinstance(part, type):
        return part
    return replace(
        part, **{it.name: substituted(getattr(part, it.name), old, new) for it in fields(part)}
    )
