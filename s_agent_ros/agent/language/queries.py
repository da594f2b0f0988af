"""What a question asks for, once it is understood."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from s_agent_ros.tools.relations.filters import Relation
from s_agent_ros.tools.relations.sectors import Sector
from s_agent_ros.tools.relations.sizes import Size
from s_agent_ros.tools.result import GapError
from s_agent_ros.tools.spatial.history import Change, Report, Since
from s_agent_ros.tools.spatial.measure import Quantity, Unit
from s_agent_ros.tools.spatial.vis_orient import Test

SET_ASIDE = "Not taken into account:"
"""Opens a note on a part of the question that was passed over."""


class NotUnderstoodError(GapError):
    """The rules cannot read the question. A model may."""


@dataclass(frozen=True)
class NounPhrase:
    """One object or several, as the question describes them."""

    words: str
    refers_to: Literal["name", "asker", "focus"] = "name"
    """'focus': what the previous answer was about."""
    conditions: tuple[Condition | Bar, ...] = ()
    pick: Pick | None = None
    article: Literal["the", "a", "all", "other", "that"] = "the"
    number: int | None = None
    """As in 'the two chairs'."""
    is_plural: bool = False
    excluding: tuple[NounPhrase, ...] = ()
    as_worded: str = field(default="", compare=False)


ASKER = NounPhrase("me", "asker", as_worded="me")


@dataclass(frozen=True)
class Condition:
    relation: Relation
    anchors: tuple[NounPhrase, ...] = ()
    negate: bool = False
    reverse: bool = False
    sector: Sector | None = None
    within_m: float | None = None
    region: tuple[float, ...] | None = None
    view: str | None = None
    region_name: str | None = None
    as_worded: str = field(default="", compare=False)


@dataclass(frozen=True)
class Bar:
    """Taller than the sofa, or than 2 m."""

    size: Size
    compare: Literal["more", "less"]
    than: NounPhrase | float
    """An amount is in metres."""
    negate: bool = False
    as_worded: str = field(default="", compare=False)


@dataclass(frozen=True)
class Pick:
    """The tallest, or the second closest to the door."""

    by: Size | Literal["distance", "short"]
    """'short' may be said of a height or of a length."""
    compare: Literal["most", "least"]
    anchor: NounPhrase | None = None
    """What a distance is to. None: whatever the question suggests, else the asker."""
    rank: int = 1


@dataclass(frozen=True)
class Stance:
    stand_at: NounPhrase = ASKER
    face: NounPhrase | None = None
    turned_away: bool = False
    is_seated: bool = False


@dataclass(frozen=True)
class Query:
    things: tuple[NounPhrase, ...]
    """The subject comes first. A follow-up may replace it."""


@dataclass(frozen=True)
class CountQuery(Query):
    test: tuple[str, float] | None = None
    """An operator and a number, which make it a question of yes or no."""


@dataclass(frozen=True)
class MoreQuery(Query):
    more: bool
    asks_which: bool


@dataclass(frozen=True)
class ExistsQuery(Query):
    pass


@dataclass(frozen=True)
class IdentifyQuery(Query):
    pass


@dataclass(frozen=True)
class MeasureQuery(Query):
    quantity: Quantity | Literal["high", "short"]
    """'high' is a height for what stands on the floor, and an elevation for the rest."""
    unit: Unit = "m"
    is_difference: bool = False


@dataclass(frozen=True)
class CheckQuery(Query):
    condition: Condition | Bar | Pick


@dataclass(frozen=True)
class ChoiceQuery(Query):
    alternatives: tuple[Condition | Bar, ...]


@dataclass(frozen=True)
class AmongQuery(Query):
    """Which of these meets the condition."""

    condition: Condition | Bar


@dataclass(frozen=True)
class ContestQuery(Query):
    pick: Pick
    asks_if_first: bool = False


@dataclass(frozen=True)
class PositionQuery(Query):
    """Of the first thing, relative to the second."""

    relation: Literal["location", "direction", "azimuth", "elevation", "vertical", "proximity"]
    choices: dict[str, str] = field(default_factory=dict)
    """Each value on offer, as the question words it."""


@dataclass(frozen=True)
class FacingQuery(Query):
    test: Test = "toward"
    choices: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ViewQuery(Query):
    aspect: Literal["best_view", "order", "first", "sooner"]


@dataclass(frozen=True)
class RegionQuery(Query):
    pass


@dataclass(frozen=True)
class HistoryQuery(Query):
    change: Change | None
    """None asks about its last sighting."""
    report: Report
    within_s: float | None = None
    since: Since | None = None
    is_negated: bool = False


@dataclass(frozen=True)
class DepthQuery(Query):
    view: str


@dataclass(frozen=True)
class Reading:
    query: Query
    stance: Stance = Stance()
    directly: bool = False
    in_sight: bool = False
    """The subject must be visible from where the asker is."""
    has_topic: bool = False
    is_past: bool = False
    """It is worded as if about the past, as in 'did you see a backpack?'."""
    notes: tuple[str, ...] = ()
    """Typos that were corrected, and remarks that were passed over."""
