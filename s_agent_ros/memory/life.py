"""What a track carries besides its sightings: its past, and what people have said of it."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from s_agent_ros.memory.scene import Event

Sight = Literal["seen", "empty", "hidden", "no_depth"]
"""What one view's depth says of a thing's place."""

_MAX_EVENTS = 100


class Look(NamedTuple):
    """It outlives its keyframe."""

    sight: Sight
    keyframe_id: int
    stamp_ns: int
    pose_numbers: list[float]


class Life(BaseModel):
    first_seen_ns: int | None = None
    former_ids: list[str] = Field(default_factory=list)
    history: list[Event] = Field(default_factory=list)
    doubts: list[Look] = Field(default_factory=list)
    """The looks at its place that have not shown it, since the last that did."""
    is_superseded: bool = False
    """Its object has turned up elsewhere. It stays a while, in case that was only drift."""

    @property
    def is_missing(self) -> bool:
        return bool(self.history) and self.history[-1].kind == "went_missing"

    def note(self, event: Event) -> None:
        self.history = [*self.history, event][-_MAX_EVENTS:]

    def doubts_of(self, sight: Sight) -> list[Look]:
        return [look for look in self.doubts if look.sight == sight]


class Edits(BaseModel):
    label: str | None = None
    is_pinned: bool = False
    is_deleted: bool = False
    """The track stays, to take in the sightings that would bring its object back."""
    is_merged: bool = False

    @property
    def is_any(self) -> bool:
        return bool(self.label or self.is_deleted or self.fixes_surface)

    @property
    def fixes_surface(self) -> bool:
        """Views of one part of a merged object would vote the other part out."""
        return self.is_pinned or self.is_merged
