"""Keeping each storey's floor map up to date, by rebuilding only the tiles that have changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np

from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.geometry.plane_grid import PlaneGrid
from s_agent_ros.memory.scene.floor_map import CELL_M, FloorMap
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.storeys import storey_index
from s_agent_ros.memory.structure.floor_scan import scan_floor
from s_agent_ros.memory.structure.floor_tiles import (
    TILE_CELLS,
    Columns,
    FloorTile,
    PlacedScan,
    build_tile,
)
from s_agent_ros.perception.observation import View
from s_agent_ros.perception.planes.floor import MIN_STOREY_HEIGHT_M, is_underfoot

MAX_REACH_M = 150.0
"""A floor map leaves out the keyframes that are further than this from the middle of them all."""

_MAX_CEILING_M = 8.0
# A floor is at least this thick, so a storey ends this far under the next one.
_MIN_SLAB_M = 0.1
# Whatever carries a camera is about this wide.
_TRAIL_WIDTH_M = 0.4
# Keyframes that are further apart than this need not have a straight way between them.
_MAX_TRAIL_STEP_M = 1.0
_BORDER_CELLS = 20

_Key = tuple[object, ...]


class StoreySurvey(NamedTuple):
    """What the depth shows of one storey, before anything is made of it."""

    floor: FloorMap
    columns: Columns
    ceiling: Floats
    views: dict[int, View]


class FloorMapper:
    """Caches the scans and the tiles of one storey."""

    def __init__(self) -> None:
        self._scans: dict[_Key, PlacedScan] = {}
        self._tiles: dict[_Key, FloorTile] = {}

    def survey(self, keyframes: Keyframes, floors_m: Sequence[float], index: int) -> StoreySurvey:
        """Survey the storey that has this index among the floors."""
        floor_z_m = floors_m[index]
        top_m = _MAX_CEILING_M
        if index + 1 < len(floors_m):
            top_m = min(top_m, round(floors_m[index + 1] - floor_z_m - _MIN_SLAB_M, 1))
        views = _views_on(keyframes, floors_m, index)

        # Scan the keyframes that are new or have moved, and list each under the tiles that it sees.
        scans: dict[_Key, PlacedScan] = {}
        keys_by_tile: defaultdict[tuple[int, int], dict[int, _Key]] = defaultdict(dict)
        for keyframe_id, view in views.items():
            own_z_m = round(floor_z_m, 2) if view.floor_z_m is None else view.floor_z_m
            pose = view.pose.position.tobytes() + view.pose.rotation.tobytes()
            key: _Key = keyframe_id, pose, own_z_m, top_m
            scans[key] = self._scans.get(key) or PlacedScan(
                scan_floor(keyframes, keyframe_id, own_z_m, top_m), own_z_m
            )
            for tile in _tiles_seen(scans[key]):
                keys_by_tile[tile][keyframe_id] = key
        self._scans = scans

        # Build the tiles whose keyframes have changed.
        tiles, cached = {}, dict[_Key, FloorTile]()
        for tile, keys in sorted(keys_by_tile.items()):
            key = tile, *keys.values()
            tile_scans = {keyframe_id: scans[own] for keyframe_id, own in keys.items()}
            tiles[tile] = cached[key] = self._tiles.get(key) or build_tile(
                np.multiply(tile, TILE_CELLS), tile_scans, keyframes, top_m
            )
        self._tiles = cached

        return StoreySurvey(
            _joined(tiles, list(scans.values()), list(views.values()), floor_z_m),
            Columns(*map(np.concatenate, zip(*(t.columns for t in tiles.values()), strict=True))),
            np.vstack([tile.ceiling for tile in tiles.values()]),
            views,
        )


def _views_on(keyframes: Keyframes, floors_m: Sequence[float], index: int) -> dict[int, View]:
    """Return the keyframes that were taken on a storey, but for stray ones."""

    def is_on_storey(view: View) -> bool:
        if view.floor_z_m is not None:
            return abs(view.floor_z_m - floors_m[index]) < MIN_STOREY_HEIGHT_M
        z_m = view.pose.position[2]
        return storey_index(floors_m, z_m) == index and is_underfoot(floors_m[index], z_m)

    views = {key: view for key, view in keyframes.views.items() if is_on_storey(view)}
    views = views or keyframes.views
    places = np.array([view.pose.position[:2] for view in views.values()])
    middle = places[np.abs(places - np.median(places, axis=0)).sum(axis=1).argmin()]
    is_near = np.abs(places - middle).max(axis=1) <= MAX_REACH_M
    return {key: views[key] for key, near in zip(views, is_near, strict=True) if near}


def _tiles_seen(placed: PlacedScan) -> list[tuple[int, int]]:
    corner, shape = placed.scan.corner, placed.scan.votes.shape
    first = ((corner - _BORDER_CELLS) // TILE_CELLS).tolist()
    last = ((corner + shape[::-1] + _BORDER_CELLS) // TILE_CELLS).tolist()
    return list(product(range(first[0], last[0] + 1), range(first[1], last[1] + 1)))


def _joined(
    tiles: dict[tuple[int, int], FloorTile],
    scans: list[PlacedScan],
    views: list[View],
    floor_z_m: float,
) -> FloorMap:
    """Put the tiles into one grid, which reaches a little beyond what was seen."""
    low = np.min([scan.corner for scan, _ in scans], axis=0) - _BORDER_CELLS
    high = np.max([scan.corner + scan.votes.shape[::-1] for scan, _ in scans], axis=0)
    columns, rows = (high + _BORDER_CELLS - low).tolist()
    grid = PlaneGrid(low * CELL_M, CELL_M, (rows, columns))
    surfaces = np.zeros(grid.shape, np.uint32)
    is_ground, is_open = np.zeros((2, *grid.shape), bool)
    for place, tile in tiles.items():
        offset = (np.multiply(place, TILE_CELLS) - low)[::-1]
        starts, ends = offset.clip(0, grid.shape), (offset + TILE_CELLS).clip(0, grid.shape)
        own, theirs = (tuple(map(slice, starts - by, ends - by)) for by in (0, offset))
        surfaces[own] = tile.surfaces[theirs]
        is_ground[own], is_open[own] = tile.is_ground[theirs], tile.is_open[theirs]
    # A few pixels without depth leave holes that are too small to hide a thing.
    is_ground = cv2.morphologyEx(is_ground.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3))) > 0
    no_boxes = np.broadcast_to(np.uint32(0), grid.shape)
    return FloorMap(grid, floor_z_m, surfaces, no_boxes, is_ground, _trail(views, grid), is_open)


def _trail(views: list[View], grid: PlaneGrid) -> Mask:
    rows, columns, _ = grid.cells_of(np.array([view.pose.position for view in views]))
    cells = list(zip(columns.tolist(), rows.tolist(), strict=True))
    trail = np.zeros(grid.shape, np.uint8)
    for start, end in pairwise([cells[0], *cells]):
        is_step = np.hypot(*np.subtract(end, start)) * grid.cell_m <= _MAX_TRAIL_STEP_M
        cv2.line(trail, start if is_step else end, end, (1,), round(_TRAIL_WIDTH_M / grid.cell_m))
    return trail > 0
