"""Making up a flat of two storeys from a seed."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from s_agent_ros.evaluation.flats.layout import SLAB_M, WALL_M, Block, Door, TrueRoom, TrueStorey
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.vocabulary.rooms import CORRIDOR

# Each piece has a class, a width along its wall, a depth and a height, in metres.
_FURNITURE = {
    "kitchen": [
        ("refrigerator", 0.65, 0.65, 1.8),
        ("stove", 0.6, 0.6, 0.9),
        ("table", 1.2, 0.8, 0.75),
    ],
    "bedroom": [
        ("bed", 2.0, 1.4, 0.55),
        ("wardrobe", 1.5, 0.6, 2.0),
        ("nightstand", 0.45, 0.4, 0.5),
    ],
    "bathroom": [("toilet", 0.4, 0.7, 0.75), ("bathtub", 1.7, 0.75, 0.55)],
    "living room": [
        ("sofa", 2.0, 0.9, 0.8),
        ("bookshelf", 1.0, 0.35, 1.9),
        ("piano", 1.5, 0.6, 1.2),
    ],
    "office": [("desk", 1.4, 0.7, 0.75), ("printer", 0.6, 0.55, 1.0), ("cabinet", 0.9, 0.45, 1.3)],
}
_DOOR_WIDTHS_M = (0.7, 0.8, 0.9, 1.0, 1.2, 1.5)
_DOOR_TO_CORNER_M = 0.15
# Furniture leaves this much free before a door, and this much around the middle of its room.
_BEFORE_DOOR_M = 1.0
_AROUND_MIDDLE_M = 0.5
_PLACEMENT_TRIES = 40


@dataclass(frozen=True)
class Flat:
    """A building, and how it is mapped."""

    storeys: list[TrueStorey]
    pose: Pose
    """The pose of the plan's frame in the fixed frame, so that no wall runs along a grid."""
    camera_height_m: float


def seeded_flat(seed: int) -> Flat:
    random = np.random.default_rng(seed)
    storeys: list[TrueStorey] = []
    floor_z_m = 0.0
    for _ in range(2):
        storeys.append(_storey(floor_z_m, random))
        floor_z_m += storeys[-1].ceiling_m + SLAB_M
    pose = Pose.from_yaw((*random.uniform(-5, 5, 2), 0), random.uniform(0, 2 * np.pi))
    return Flat(storeys, pose, random.uniform(0.6, 1.4))


def _storey(floor_z_m: float, random: np.random.Generator) -> TrueStorey:
    """Lay rooms out on both sides of a corridor, which runs along x and may turn at its end."""
    length_m, half_m = random.uniform(8, 11.5), random.uniform(1.1, 1.8) / 2
    corridor = shapely.box(0, -half_m, length_m, half_m)
    has_turn = random.random() < 0.5
    rooms, doors = [], []
    for side in (1, -1):
        near_m, far_m = side * (half_m + WALL_M), side * (half_m + random.uniform(3, 4.5))
        end_m = length_m
        if has_turn and side == 1:
            corridor = corridor.union(shapely.box(length_m - 2 * half_m, 0, length_m, far_m))
            end_m -= 2 * half_m + WALL_M
        count = int(end_m // random.uniform(2.9, 4)) or 1
        shares = np.cumsum([0, *random.uniform(1, 1.5, count)])
        for left_m, right_m in pairwise(shares / shares[-1] * (end_m + WALL_M)):
            floor = shapely.box(left_m, min(near_m, far_m), right_m - WALL_M, max(near_m, far_m))
            rooms.append(TrueRoom(str(random.choice(list(_FURNITURE))), floor))
            doors.append(_door(1, near_m - side * WALL_M / 2, left_m, right_m - WALL_M, random))
            if left_m and random.random() < 0.35:
                doors.append(
                    _door(0, left_m - WALL_M / 2, floor.bounds[1], floor.bounds[3], random)
                )
    storey = TrueStorey(floor_z_m, random.uniform(2.4, 3.0), rooms, doors)
    for room in rooms:
        furnish(room, storey, random)
    storey.rooms.insert(0, TrueRoom(CORRIDOR, corridor))
    return storey


def _door(axis: int, at_m: float, low_m: float, high_m: float, random: np.random.Generator) -> Door:
    width_m = float(random.choice(_DOOR_WIDTHS_M))
    margin_m = width_m / 2 + _DOOR_TO_CORNER_M
    along_m = random.uniform(low_m + margin_m, high_m - margin_m)
    return Door(np.roll([at_m, along_m], axis), width_m, axis)


def furnish(room: TrueRoom, storey: TrueStorey, random: np.random.Generator) -> None:
    """Stand the room's furniture against its walls, with a low thing that nothing detects."""
    middle = room.floor.centroid
    kept_free = [middle.buffer(_AROUND_MIDDLE_M)]
    for door in storey.doors:
        if door.cut().intersects(room.floor):
            before = door.cut(2 * _BEFORE_DOOR_M).intersection(room.floor)
            way = shapely.LineString([before.centroid, middle]).buffer(_AROUND_MIDDLE_M)
            kept_free += [before, way]
    low, high = np.reshape(room.floor.bounds, (2, 2))
    for label, width_m, depth_m, height_m in [*_FURNITURE[room.kind], ("", 0.4, 0.3, 0.08)]:
        for _ in range(_PLACEMENT_TRIES):
            axis, is_far = random.integers(2, size=2)
            size = np.roll([depth_m, width_m], axis)
            corner = low + random.random(2) * (high - low - size)
            if label:
                corner[axis] = (high - size)[axis] if is_far else low[axis]
            footprint = shapely.box(*corner, *(corner + size))
            if room.floor.buffer(1e-6).covers(footprint) and not any(
                shapely.intersects(footprint, kept_free)
            ):
                top_m = storey.floor_z_m + height_m
                storey.furniture.append(Block.on(footprint, storey.floor_z_m, top_m, label))
                kept_free.append(footprint.buffer(0.1))
                break
