"""The kinds of room that a seed can give, and the objects in them."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from pydantic import Field

from s_agent_ros.support.user_files import StrictModel, read_yaml


class ObjectTemplate(StrictModel):
    """A kind of object, with the catalogue models that may represent it."""

    class_name: str | None = Field(default=None, alias="class")
    """The class in the ground truth, if it differs from the template's name."""
    models: tuple[str, ...]
    scale: tuple[float, float] = (1, 1)
    has_front: bool = False
    is_portable: bool = False
    parts: tuple[str, ...] = ()
    """Classes that are built into some of the models, and so have no box in the ground truth."""


class Group(StrictModel):
    """Furniture that stands together along a wall. Each name refers to an `ObjectTemplate`."""

    thing: str
    """The main piece."""
    copies: tuple[int, int] = (1, 1)
    """The least and the most copies of the main piece that stand side by side."""
    seats: str | None = None
    """Identical seats that are drawn up to the main piece."""
    before: str | None = None
    """A piece in front of the main piece. If there is one, `on_top` goes on it instead."""
    on_top: tuple[str, ...] = ()
    on_top_count: tuple[int, int] = (0, 0)


class RoomKind(StrictModel):
    """The groups that every room of a kind has, and single pieces that it may have."""

    groups: tuple[Group, ...]
    extras: tuple[str, ...]


class ObjectMix(StrictModel):
    """The contents of object_mix.yaml."""

    things: dict[str, ObjectTemplate]
    rooms: dict[str, RoomKind]
    more_groups: tuple[Group, ...]
    """A larger room of any kind has some of these groups too."""
    added: tuple[str, ...]
    """The objects that may be added between the two visits."""
    flat: str
    """The flat object that is removed or added between the two visits."""
    hides: str
    """The screen that is put in front of an object between the two visits."""

    def template_of_model(self, model_id: str) -> ObjectTemplate:
        return next(template for template in self.things.values() if model_id in template.models)


@cache
def object_mix() -> ObjectMix:
    return read_yaml(Path(__file__).with_name("object_mix.yaml"), ObjectMix)
