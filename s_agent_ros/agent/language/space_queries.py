"""The queries about rooms, ways and free space."""

from dataclasses import dataclass
from typing import Literal

from s_agent_ros.agent.language.queries import ASKER, NounPhrase, Query
from s_agent_ros.tools.spatial import clearance, placement, rooms, route, seats
from s_agent_ros.tools.wording.units import Unit


@dataclass(frozen=True)
class Load:
    """What is to pass or to be put down: an object, a stated size, or by default the robot."""

    thing: NounPhrase | None = None
    width_m: float | None = None
    length_m: float | None = None
    height_m: float | None = None


@dataclass(frozen=True, kw_only=True)
class SpaceQuery(Query):
    """The base class of the queries in this module."""

    unit: Unit = "m"

    @property
    def asks_for_amount(self) -> bool:
        return False


@dataclass(frozen=True)
class RoomQuery(SpaceQuery):
    """A question such as 'How high is the ceiling?' or 'Which room are you in?'."""

    aspect: rooms.Aspect
    room: str | None = None

    @property
    def asks_for_amount(self) -> bool:
        return self.aspect in ("area", "width", "length", "ceiling")


@dataclass(frozen=True)
class RouteQuery(SpaceQuery):
    """A question or a request about the way to its thing, or to a room."""

    report: route.Report
    to_room: str | None = None
    start: NounPhrase | str = ASKER
    """A room's name, or an object."""
    load: Load = Load()
    arm_m: float | None = None
    is_fetch: bool = False

    @property
    def asks_for_amount(self) -> bool:
        return self.report in ("length", "narrowest") or (self.report == "reach" and not self.arm_m)


@dataclass(frozen=True)
class ClearanceQuery(SpaceQuery):
    """A question such as 'Will the robot fit between the desk and the sofa?'."""

    aspect: clearance.Aspect
    load: Load | None = None
    """What is to fit, if the question asks for a yes or a no."""
    may_mean_distance: bool = False
    """Whether it is worded as a 'gap', which between things off the floor is their distance."""

    @property
    def asks_for_amount(self) -> bool:
        return self.load is None and self.aspect in ("between", "at")


@dataclass(frozen=True)
class PlacementQuery(SpaceQuery):
    """A question about room on the tops of its things, or of any table if it has none."""

    report: placement.Report
    load: Load = Load()

    @property
    def asks_for_amount(self) -> bool:
        return self.report == "area"


@dataclass(frozen=True)
class SeatQuery(SpaceQuery):
    """A question such as 'How many people can sit at the table?'."""

    report: seats.Report


@dataclass(frozen=True)
class NextViewQuery(SpaceQuery):
    """A question about what is unseen, or where to look for its thing."""

    room: str | None = None


@dataclass(frozen=True)
class ColorQuery(SpaceQuery):
    """A question such as 'What colour is the sofa?'."""


@dataclass(frozen=True)
class TrailQuery(SpaceQuery):
    """A question such as 'Where were you a minute ago?'."""

    report: Literal["place", "seen"]
    seconds: float
