"""The inventory: a JSON file that lists what can be seen in a place, and what is absent."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, model_validator

from s_agent_ros.geometry.arrays import Quaternion
from s_agent_ros.memory.scene.object_list import Coordinate, Length
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.support.user_files import StrictModel, read_text, validation_errors
from s_agent_ros.vocabulary.vocabulary import Name, Vocabulary

Size = Literal["large", "small"]

# How far an object's centre may be from that of a label that gives no radius.
_DEFAULT_REACH_M: dict[Size, float] = {"large": 0.6, "small": 0.3}


class Label(StrictModel):
    """One thing that can be seen in a place."""

    class_name: Annotated[Name, Field(alias="class")]
    also: tuple[Name, ...] = ()
    """Other classes that are right for this thing."""
    center_3d: tuple[Coordinate, Coordinate, Coordinate]
    size: Size
    radius_m: PositiveFloat | None = None
    optional: bool = False
    """A map may list the thing, but does not have to."""

    # These record how the label was made. Scoring does not use them.
    note: str = ""
    frame: NonNegativeInt | None = None
    pixel: tuple[float, float] | None = None
    extent: tuple[Length, Length, Length] | None = None
    rotation: Quaternion | None = None

    @property
    def reach_m(self) -> float:
        """How far the centre of a matching object may be from the label's."""
        return self.radius_m or _DEFAULT_REACH_M[self.size]

    def classes(self, vocabulary: Vocabulary) -> set[str]:
        """Return the classes that are right for this thing, as the vocabulary calls them."""
        return {vocabulary.canonical(name) for name in (self.class_name, *self.also)}

    def accepts(self, class_name: str, vocabulary: Vocabulary) -> bool:
        return vocabulary.canonical(class_name) in self.classes(vocabulary)

    def distance_m(self, item: SceneObject) -> float:
        return float(np.linalg.norm(item.box.center - self.center_3d))

    def reaches(self, item: SceneObject) -> bool:
        return self.distance_m(item) <= self.reach_m


class Inventory(StrictModel):
    """The labels of one place."""

    labels: Annotated[tuple[Label, ...], Field(alias="objects")]
    absent: tuple[Name, ...] = ()
    """Classes of which the place has none."""
    unsure: tuple[Name, ...] = ()
    """Classes whose number the labels may not give exactly."""
    labelled_by: str = ""
    note: str = ""

    @model_validator(mode="after")
    def _absent_classes_have_no_label(self) -> Inventory:
        for label in self.labels:
            if label.class_name in self.absent:
                raise ValueError(f"'{label.class_name}' is both among the objects and absent")
        return self

    @classmethod
    def read(cls, path: Path) -> Inventory:
        with validation_errors(str(path)):
            return cls.model_validate_json(read_text(path))
