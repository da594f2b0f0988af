"""What a track carries besides its sightings: its past, and what people have said of it."""

import math
from dataclasses import replace
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from s_agent_ros.geometry.arrays import Vector3
from s_agent_ros.memory.scene.objects import Event

PlaceState = Literal["seen", "empty", "hidden", "no_depth"]
"""What one view's depth says of a thing's place."""

MIN_MOVE_M = 0.25
"""Less is within the error of poses and boxes."""

_MAX_EVENTS = 100


class PlaceCheck(NamedTuple):
    """It outlives its keyframe."""

    sight: PlaceState
    keyframe_id: int
    stamp_ns: int
    pose_numbers: list[float]


class TrackHistory(BaseModel, defer_build=True, populate_by_name=True):
    first_seen_ns: int | None = None
    former_ids: list[str] = Field(default_factory=list)
    events: list[Event] = Field(default_factory=list, alias="history")
    """Map format 4 stores these under the key `history`."""
    doubts: list[PlaceCheck] = Field(default_factory=list)
    """The looks at its place that have not shown it, since the last that did."""
    is_superseded: bool = False
    """Its object has turned up elsewhere. It stays a while, in case that was only drift."""

    @property
    def is_missing(self) -> bool:
        return bool(self.events) and self.events[-1].kind == "went_missing"

    def note(self, event: Event) -> None:
        self.events = [*self.events, event][-_MAX_EVENTS:]

    def settle_at(self, place: Vector3) -> None:
        """Its place is known better now than when it arrived, and may show that it never left."""
        if not self.events or self.is_missing:
            return
        event = replace(self.events.pop(), place=place)
        if event.former_place is None or math.dist(event.former_place, place) >= MIN_MOVE_M:
            self.events.append(event)

    def doubts_of(self, sight: PlaceState) -> list[PlaceCheck]:
        return [look for look in self.doubts if look.sight == sight]


class Edits(BaseModel, defer_build=True):
    label: str | None = None
    pinned_as: str | None = None
    deleted_as: str | None = None
    """The track stays, to take in the sightings that would bring its object back."""
    is_merged: bool = False

    @property
    def class_name(self) -> str | None:
        """Any edit settles the class."""
        return self.label or self.pinned_as or self.deleted_as

    @property
    def is_any(self) -> bool:
        return self.class_name is not None

    @property
    def fixes_surface(self) -> bool:
        """Views of one part of a merged object would vote the other part out."""
        return bool(self.pinned_as or self.is_merged)
