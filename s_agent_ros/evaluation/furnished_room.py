"""Works out the exact box of every piece of furniture in a layout."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.bag_writer import FIXED_FRAME
from s_agent_ros.evaluation.furniture_catalogue import FurnitureModel
from s_agent_ros.evaluation.room_layout import Furniture, RoomLayout
from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.pose import Pose

_ROUNDING_M = 1e-6


@dataclass(frozen=True, eq=False)
class PlacedFurniture:
    """A piece of furniture with its catalogue model and its box in the room."""

    piece: Furniture
    model: FurnitureModel
    box: Box
    """The box is upright, and its own +x points to the furniture's front."""

    @property
    def surface_z_m(self) -> float:
        """The height at which an object that stands on this piece rests."""
        bottom_z_m = self.box.center[2] - self.box.extent[2] / 2
        return float(bottom_z_m + self.model.surface_height_m * self.piece.scale)

    def covers(self, point: Floats) -> bool:
        """Return whether the point lies over, under or in the box."""
        offset_m = self.box.pose.inverse().apply(point)
        return bool((np.abs(offset_m) <= self.box.extent / 2)[:2].all())


@dataclass(frozen=True, eq=False)
class FurnishedRoom:
    """A room's size and all the furniture that is placed in it."""

    size_m: Floats
    furniture: list[PlacedFurniture]

    def object_list(self) -> dict[str, Any]:
        """Return the ground truth, in the format that `s-agent import` reads."""
        objects = [
            {
                "object_id": placed.piece.object_id,
                "class": placed.piece.class_name,
                "center_3d": _rounded(placed.box.center),
                "extent": _rounded(placed.box.extent),
                "rotation": _rounded(np.array(placed.box.pose.quaternion_xyzw)),
                "orientation": (
                    _rounded(placed.box.pose.rotation[:, 0]) if placed.piece.has_front else None
                ),
            }
            for placed in self.furniture
        ]
        return {"frame": FIXED_FRAME, "objects": objects}

    def check_camera_position(self, position: Floats) -> None:
        """Raise InputError if the position is outside the room or inside furniture."""
        where = f"The camera path at {position.round(2).tolist()}"
        if (position <= 0).any() or (position >= self.size_m).any():
            raise InputError(f"{where} is outside the room.")
        for placed in self.furniture:
            height_offset_m = abs(position[2] - placed.box.center[2])
            if placed.covers(position) and height_offset_m <= placed.box.extent[2] / 2:
                raise InputError(f"{where} is inside {placed.piece.object_id}.")


def furnish(layout: RoomLayout, catalogue: Mapping[str, FurnitureModel]) -> FurnishedRoom:
    """Place the layout's furniture. Boxes may overlap, as a table's and a chair's do."""
    size_m = np.array(layout.size_m)
    placed_by_id: dict[str, PlacedFurniture] = {}
    for piece in layout.furniture:
        support = None if piece.stands_on is None else placed_by_id[piece.stands_on]
        model = _find_model(piece, catalogue)
        extent_m = model.extent_m * piece.scale
        center = (*piece.at_m, (support.surface_z_m if support else 0) + extent_m[2] / 2)
        box = Box(Pose.from_yaw(center, np.radians(piece.heading_deg)), extent_m)

        if support and not support.covers(box.center):
            raise InputError(f"{piece.object_id} is not above {piece.stands_on}, its support.")
        overshoot_m = max(-box.corners.min(), (box.corners - size_m).max())
        if overshoot_m > _ROUNDING_M:
            raise InputError(f"{piece.object_id} reaches {overshoot_m:.3f} m outside the room.")
        placed_by_id[piece.object_id] = PlacedFurniture(piece, model, box)
    return FurnishedRoom(size_m, list(placed_by_id.values()))


def _find_model(piece: Furniture, catalogue: Mapping[str, FurnitureModel]) -> FurnitureModel:
    if piece.model in catalogue:
        return catalogue[piece.model]
    similar_ids = get_close_matches(piece.model, catalogue)
    hint = f" Similar ids: {', '.join(similar_ids)}." if similar_ids else ""
    raise InputError(f"{piece.object_id}: the catalogue has no model {piece.model!r}.{hint}")


def _rounded(values: Floats) -> list[float]:
    # Adding zero turns -0.0 into 0.0.
    return (values.round(6) + 0.0).tolist()
