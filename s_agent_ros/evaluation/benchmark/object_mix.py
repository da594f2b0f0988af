"""The kinds of room that a seed can give, and the things in them."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from pydantic import Field

from s_agent_ros.support.user_files import StrictModel, read_yaml


class ObjectTemplate(StrictModel):
    class_name: str | None = Field(default=None, alias="class")
    """Its class in the truth, if that is not its own name."""
    models: tuple[str, ...]
    scale: tuple[float, float] = (1, 1)
    has_front: bool = False
    is_portable: bool = False
    parts: tuple[str, ...] = ()
    """Classes that some of its models include, and that the truth has no box for."""


class Group(StrictModel):
    thing: str
    copies: tuple[int, int] = (1, 1)
    """The least and the most that stand side by side, all of one model."""
    seats: str | None = None
    """Identical ones, drawn up to it."""
    before: str | None = None
    """What stands in front of it, and then carries `on_top`."""
    on_top: tuple[str, ...] = ()
    on_top_count: tuple[int, int] = (0, 0)


class RoomKind(StrictModel):
    groups: tuple[Group, ...]
    extras: tuple[str, ...]


class ObjectMix(StrictModel):
    things: dict[str, ObjectTemplate]
    rooms: dict[str, RoomKind]
    more_groups: tuple[Group, ...]
    """A larger room of any kind has some of these too."""
    added: tuple[str, ...]
    """What may turn up between two visits."""
    hides: str
    """What is put in front of something between two visits."""

    def thing_of_model(self, model_id: str) -> ObjectTemplate:
        return next(thing for thing in self.things.values() if model_id in thing.models)


@cache
def object_mix() -> ObjectMix:
    return read_yaml(Path(__file__).with_name("object_mix.yaml"), ObjectMix)
