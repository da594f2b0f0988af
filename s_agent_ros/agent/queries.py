"""What a question asks for, once it is understood."""

from dataclasses import dataclass, field, replace
from typing import Literal

from s_agent_ros.tools.measure import Side, Unit
from s_agent_ros.tools.sectors import Sector


@dataclass(frozen=True)
class Reference:
    """A thing as the question words it."""

    words: str
    pick: Literal["largest", "smallest", "closest"] | None = None
    near: "Reference | None" = None
    """What the closest is closest to. None: the asker."""
    as_worded: str = field(default="", compare=False)

    def seen_from(self, place: "Reference") -> "Reference":
        return replace(self, near=place) if self.pick == "closest" and not self.near else self


ASKER = Reference("me")


@dataclass(frozen=True)
class CountQuery:
    words: str


@dataclass(frozen=True)
class SizeQuery:
    thing: Reference
    side: Side
    unit: Unit


@dataclass(frozen=True)
class DistanceQuery:
    ends: tuple[Reference, Reference]
    between_centers: bool
    unit: Unit


@dataclass(frozen=True)
class ClosestQuery:
    anchor: Reference
    options: tuple[Reference, ...]
    """A single option asks which of its instances."""
    relation: Literal["closest", "farthest"]


@dataclass(frozen=True)
class WhereQuery:
    thing: Reference


@dataclass(frozen=True)
class DirectionQuery:
    target: Reference
    stand_at: Reference
    face: Reference | None
    turned_away: bool
    choices: dict[Sector, str]
    """Each sector on offer, as the question words it."""


Query = CountQuery | SizeQuery | DistanceQuery | ClosestQuery | WhereQuery | DirectionQuery
