"""The kinds of room, as rooms.yaml lists them."""

from functools import cache
from pathlib import Path

from pydantic import Field

from s_agent_ros.support.user_files import StrictModel, read_yaml

CORRIDOR = "corridor"
"""The one kind that is told by a room's shape."""


class RoomKind(StrictModel):
    """One kind of room, such as the kitchen."""

    synonyms: tuple[str, ...] = ()
    clues: dict[str, float] = Field(default_factory=dict)
    """For each class, the probability that a room which holds one is of this kind."""


class _RoomsFile(StrictModel):
    kinds: dict[str, RoomKind]


@cache
def room_kinds() -> dict[str, RoomKind]:
    return read_yaml(Path(__file__).with_name("rooms.yaml"), _RoomsFile).kinds


@cache
def kind_by_word() -> dict[str, str]:
    """Map each kind's name and synonyms to its name."""
    return {word: name for name, kind in room_kinds().items() for word in (name, *kind.synonyms)}
