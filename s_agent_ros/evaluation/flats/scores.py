"""Scoring a flat's map against its plan: rooms, doorways and routes."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, fields
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from s_agent_ros.agent.agent import Agent
from s_agent_ros.agent.offline import open_agent
from s_agent_ros.evaluation.flats.layout import TrueStorey, shortest_way
from s_agent_ros.evaluation.flats.seeded_flat import Flat
from s_agent_ros.geometry.arrays import Floats, vector3
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.geometry.roadmap import path_length_m
from s_agent_ros.memory.scene.structure import Storey
from s_agent_ros.settings import Settings

# A found room stands for a true one if this share of it lies there.
_MIN_OWN_SHARE = 0.5
# The true room is then found once if their intersection is this share of their union.
_MIN_IOU = 0.7
_DOORWAY_REACH_M = 0.3
# The narrowest doors leave this robot 0.1 m at each side.
_ROBOT_WIDTH_M = 0.5
_SAME_FLOOR_M = 0.1


@dataclass
class FlatScores:
    """Counts and errors that can be added up over flats."""

    storeys: list[bool] = field(default_factory=list)
    rooms_found_once: list[bool] = field(default_factory=list)
    false_rooms: list[bool] = field(default_factory=list)
    kinds_right: list[bool] = field(default_factory=list)
    area_errors: list[float] = field(default_factory=list)
    ceiling_errors_m: list[float] = field(default_factory=list)
    doorways_found: list[bool] = field(default_factory=list)
    false_doorways: list[bool] = field(default_factory=list)
    width_errors_m: list[float] = field(default_factory=list)
    routes_found: list[bool] = field(default_factory=list)
    length_errors: list[float] = field(default_factory=list)
    through_wall: list[bool] = field(default_factory=list)
    touches: list[bool] = field(default_factory=list)
    """Whether the robot would touch a wall, furniture or a low thing on each route."""

    def __add__(self, other: FlatScores) -> FlatScores:
        return FlatScores(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))

    def figures(self) -> dict[str, Any]:
        def share(flags: list[bool]) -> str:
            return f"{sum(flags)} of {len(flags)}"

        def worst(errors: list[float]) -> float:
            return round(float(np.abs(errors).max(initial=0)), 3)

        return {
            "storeys found": share(self.storeys),
            "rooms found once": share(self.rooms_found_once),
            "false rooms": sum(self.false_rooms),
            "kinds right": share(self.kinds_right),
            "areas within 8%": share([abs(error) <= 0.08 for error in self.area_errors]),
            "worst area error": worst(self.area_errors),
            "worst ceiling error (m)": worst(self.ceiling_errors_m),
            "doorways found": share(self.doorways_found),
            "false doorways": sum(self.false_doorways),
            "worst width error (m)": worst(self.width_errors_m),
            "routes found": share(self.routes_found),
            "lengths within 10%": share([abs(error) <= 0.1 for error in self.length_errors]),
            "worst length error": worst(self.length_errors),
            "routes through a wall": sum(self.through_wall),
            "routes that touch a thing": sum(self.touches),
        }


def score_flat(flat: Flat, path: Path, settings: Settings) -> FlatScores:
    """Score the map of a flat. Routes are planned between the middles of every two rooms."""
    scores = FlatScores()
    with open_agent(path, settings) as agent:
        found = agent.storeys()
        for true in flat.storeys:
            matches = [s for s in found if abs(s.floor_z_m - true.floor_z_m) < _SAME_FLOOR_M]
            scores.storeys.append(bool(matches))
            storey = matches[0] if matches else Storey(true.floor_z_m, None, (), (), ())
            _score_rooms(true, storey, flat, scores)
            _score_doorways(true, storey, flat, scores)
            _score_routes(true, agent, flat, scores)
    return scores


def _placed(points: Floats, flat: Flat) -> Floats:
    """Move points of the plan into the fixed frame."""
    return flat.pose.apply(np.pad(points, ((0, 0), (0, 1))))[:, :2]


def _score_rooms(true: TrueStorey, storey: Storey, flat: Flat, scores: FlatScores) -> None:
    matched = set()
    for kind, plan in true.rooms:
        floor = shapely.transform(plan, lambda points: _placed(points, flat))
        own = [
            room
            for room in storey.rooms
            if room.outline.intersection(floor).area > _MIN_OWN_SHARE * room.area_m2
        ]
        is_found = len(own) == 1 and (
            own[0].outline.intersection(floor).area > _MIN_IOU * own[0].outline.union(floor).area
        )
        scores.rooms_found_once.append(is_found)
        if is_found:
            (room,) = own
            matched.add(room)
            scores.kinds_right.append(room.likely_kinds == [kind])
            scores.area_errors.append(room.area_m2 / floor.area - 1)
            if room.ceiling_m:
                scores.ceiling_errors_m.append(room.ceiling_m - true.ceiling_m)
    scores.false_rooms += [room not in matched for room in storey.rooms]


def _score_doorways(true: TrueStorey, storey: Storey, flat: Flat, scores: FlatScores) -> None:
    matched = set()
    for door in true.doors:
        (middle,) = _placed(door.middle[None], flat)
        near = [d for d in storey.doorways if np.hypot(*(d.middle - middle)) < _DOORWAY_REACH_M]
        scores.doorways_found.append(bool(near))
        matched.update(near[:1])
        scores.width_errors_m += [doorway.width_m - door.width_m for doorway in near[:1]]
    scores.false_doorways += [doorway not in matched for doorway in storey.doorways]


def _score_routes(true: TrueStorey, agent: Agent, flat: Flat, scores: FlatScores) -> None:
    free, walls = true.free_floor(_ROBOT_WIDTH_M / 2), true.walls
    # A route may be off by the few centimetres of the poses' noise.
    untouched = true.free_floor(_ROBOT_WIDTH_M / 2 - 0.03)
    middles = [np.array(room.floor.centroid.coords[0]) for room in true.rooms[1:]]
    for start, goal in combinations(middles, 2):
        way = shortest_way(free, start, goal)
        if way is None:
            continue
        here, (x, y) = _placed(np.array([start, goal]), flat)
        observer = Observer(vector3(np.append(here, true.floor_z_m)), (1, 0, 0))
        arguments = {"report": "length", "to": [f"({x:.3f}, {y:.3f})"], "width_m": _ROBOT_WIDTH_M}
        answer = agent.call("route", json.dumps(arguments), observer)
        scores.routes_found.append(answer.gap is None)
        if answer.gap is None:
            line = shapely.LineString(flat.pose.apply_inverse(np.array(answer.route))[:, :2])
            scores.length_errors.append(line.length / path_length_m(way) - 1)
            scores.through_wall.append(line.intersects(walls))
            scores.touches.append(not untouched.covers(line))
