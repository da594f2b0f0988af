"""The object list: the JSON that `objects --json` writes and `import` reads."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, ConfigDict, Field, StringConstraints, model_validator

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Floats, Quaternion, Vector3, vector3
from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.objects import Event, SceneObject, Source, Status, VisualClue
from s_agent_ros.provenance import DepthSource, MapUnit
from s_agent_ros.support.text import bare_name, plain_line
from s_agent_ros.support.user_files import StrictModel, read_text, validation_errors

_DECIMALS = 6
# These fields of a SceneObject have the same name in an ObjectRecord.
_COPIED_FIELDS = [
    field.name for field in fields(SceneObject) if field.name not in ("box", "record_digest")
]
_MAX_COORDINATE_M = 1e8


def _check_not_zero(vector: tuple[float, ...]) -> tuple[float, ...]:
    if np.linalg.norm(vector) < 1e-6:
        raise ValueError("must not be all zeros")
    return vector


def _check_quaternion(parts: tuple[float, ...]) -> tuple[float, ...]:
    if max(map(abs, parts)) > 1.01:
        raise ValueError("must be a quaternion x y z w, not angles")
    return _check_not_zero(parts)


def _bare_class_name(name: str) -> str:
    # An earlier release may have stored a name that is nothing but punctuation.
    return bare_name(name) or name


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
ClassName = Annotated[Text, AfterValidator(_bare_class_name)]
Coordinate = Annotated[float, Field(ge=-_MAX_COORDINATE_M, le=_MAX_COORDINATE_M)]
Probability = Annotated[float, Field(ge=0, le=1)]
Stamp = Annotated[int, Field(ge=0, lt=2**63)]
Length = Annotated[float, Field(ge=0, le=_MAX_COORDINATE_M)]


class ObjectRecord(StrictModel):
    """One object, as object lists and map files store it. `SceneObject` describes the fields."""

    model_config = ConfigDict(populate_by_name=True, coerce_numbers_to_str=True)

    object_id: Text | None = None
    class_name: ClassName = Field(alias="class")
    center_3d: tuple[Coordinate, Coordinate, Coordinate]
    extent: tuple[Length, Length, Length]
    rotation: Annotated[Quaternion, AfterValidator(_check_quaternion)] = (0.0, 0.0, 0.0, 1.0)
    orientation: Annotated[Vector3, AfterValidator(_check_not_zero)] | None = None
    status: Status = "tracked"
    source: Source = "import"
    confirmed: bool = True
    label_agreement: Probability = 1.0
    label_probabilities: dict[Text, Probability] = Field(default_factory=dict)
    reasons: tuple[Text, ...] = ()
    rival_class: Text | None = None
    uncertainty_m: Length = 0.0
    also_called: dict[Text, Probability] = Field(default_factory=dict)
    is_whole: bool = True
    lower_bound_sides: tuple[bool, bool, bool] = (False, False, False)
    whole_side_uncertainty_m: Length | None = None
    first_seen_ns: Stamp | None = None
    last_seen_ns: Stamp | None = None
    history: tuple[Event, ...] = ()
    former_ids: tuple[Text, ...] = ()
    is_pinned: bool = False
    depth_source: DepthSource = "sensor"
    visual_clues: tuple[VisualClue, ...] = ()

    @classmethod
    def of(cls, item: SceneObject) -> ObjectRecord:
        orientation = _rounded(np.array(item.orientation)) if item.orientation else None
        rounded = {
            "center_3d": _rounded(item.box.center),
            "extent": _rounded(item.box.extent),
            "rotation": np.round(item.box.pose.quaternion_xyzw, _DECIMALS).tolist(),
            "orientation": orientation,
            "label_agreement": round(item.label_agreement, 3),
            "uncertainty_m": round(item.uncertainty_m, 3),
        }
        return cls.model_validate({name: getattr(item, name) for name in _COPIED_FIELDS} | rounded)

    def to_object(self, record_digest: bytes = b"") -> SceneObject:
        box = Box(Pose.from_quaternion(self.center_3d, self.rotation), np.array(self.extent))
        values = {name: getattr(self, name) for name in _COPIED_FIELDS}
        values["object_id"] = self.object_id or ""
        return SceneObject(box=box, record_digest=record_digest, **values)


class ObjectList(StrictModel):
    """A list of objects, with the fixed frame and the unit of their coordinates."""

    frame: Text | None = None
    unit: MapUnit = "m"
    objects: tuple[ObjectRecord, ...]

    @classmethod
    def of(cls, frame: str, objects: Iterable[SceneObject], unit: MapUnit = "m") -> ObjectList:
        return cls(frame=frame or None, unit=unit, objects=tuple(map(ObjectRecord.of, objects)))

    @model_validator(mode="before")
    @classmethod
    def _check_not_a_bare_list(cls, content: object) -> object:
        if isinstance(content, list):
            raise ValueError('wrap the list as {"objects": [...]}')
        return content

    @classmethod
    def read(cls, path: Path) -> ObjectList:
        with validation_errors(str(path)):
            object_list = cls.model_validate_json(read_text(path))
        records = []
        for number, record in enumerate(object_list.objects):
            if not bare_name(record.class_name):
                raise InputError(f"{path}: 'objects.{number}.class' holds no name.")
            object_id = plain_line(record.object_id or "") or None
            records.append(record.model_copy(update={"object_id": object_id}))
        frame = plain_line(object_list.frame or "") or None
        return object_list.model_copy(update={"frame": frame, "objects": tuple(records)})

    def to_json(self) -> str:
        return self.model_dump_json(by_alias=True)


def _rounded(values: Floats) -> Vector3:
    return vector3(np.round(values, _DECIMALS))
