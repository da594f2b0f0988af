"""Measuring routes, mapping and memory on large floors, which are copies of one mapped bay."""

import json
import time
import tracemalloc
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import shapely
from shapely.affinity import rotate

from s_agent_ros.agent.agent import Agent
from s_agent_ros.agent.offline import agent_on
from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.flats.layout import WALL_M, Door, TrueRoom, TrueStorey
from s_agent_ros.evaluation.flats.seeded_flat import Flat
from s_agent_ros.evaluation.flats.tour import map_flat
from s_agent_ros.evaluation.speed.building import observations_of
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.mapping.backend import Backend
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.storage.stored_map import StoredMap
from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.memory.surfaces.sweep_schedule import SweepSchedule
from s_agent_ros.perception.observation import Observation
from s_agent_ros.settings import Settings

_BAY_M = 10.0
_CORRIDOR_M = 1.8
_DOOR_M = 1.0
_ROUTES_TIMED = 9
_KEYFRAMES_TIMED = 40
# The columns and rows of bays on each floor that is measured.
FLOOR_SIZES = ((2, 1), (5, 4))


@dataclass(frozen=True)
class FloorTimes:
    """The size of one floor, and the measurements on it."""

    area_m2: float
    keyframes: int
    rooms: int
    first_route_s: float
    """This includes building the floor map."""
    route_m: float
    route_ms: float
    keyframe_ms: float
    next_route_s: float
    """The first route after new keyframes, for which their tiles are built again."""
    next_rooms_s: float
    memory_mb: float


def time_floors(
    folder: Path, settings: Settings, sizes: Sequence[tuple[int, int]] = FLOOR_SIZES
) -> list[FloorTimes]:
    """Write a floor of each size, and measure it. The floors take turns to map each keyframe."""
    config = settings.memory.model_copy(update={"max_keyframes": 1_000_000})
    settings = settings.model_copy(update={"memory": config})
    models = map_flat(Flat([_bay()], Pose(), 1.2), folder / "bay.db", settings)
    with open_map(folder / "bay.db") as bay:
        observations = list(observations_of(bay))

    with ExitStack() as resources:
        agents, backends, times = [], [], []
        for columns, rows in sizes:
            path = folder / f"floor_{columns}_{rows}.db"
            _write_floor(observations, path, columns, rows)
            memory_mb = _memory_mb(path, settings)
            scene_map = resources.enter_context(open_map(path))
            agents.append(
                resources.enter_context(closing(agent_on(StoredMap(path, scene_map), settings)))
            )
            backends.append(Backend(scene_map, models.classifier, settings.vocabulary(), config))
            first_s, _ = _route(agents[-1], columns, rows, 0)
            routes_s, lengths_m = np.transpose(
                [_route(agents[-1], columns, rows, n) for n in range(_ROUTES_TIMED)]
            )
            room_count = len(agents[-1].storeys()[0].rooms)
            size = columns * rows * _BAY_M**2, len(scene_map.keyframes.views), room_count
            route = float(lengths_m.mean()), 1000 * float(np.median(routes_s))
            times.append(FloorTimes(*size, first_s, *route, 0, 0, 0, memory_mb))

        # The camera drives on into a new bay beside the first.
        new = [_shifted(observation, -1, 0) for observation in observations[:_KEYFRAMES_TIMED]]
        keyframes_s = np.array([[_map_s(backend, each) for backend in backends] for each in new])
        for number, (agent, (columns, rows)) in enumerate(zip(agents, sizes, strict=True)):
            next_route_s, _ = _route(agent, columns, rows, 0)
            started_s = time.perf_counter()
            agent.call("rooms", "{}")
            times[number] = replace(
                times[number],
                # A sweep of a tile falls on some keyframes, which the median leaves out.
                keyframe_ms=1000 * float(np.median(keyframes_s[:, number])),
                next_route_s=next_route_s,
                next_rooms_s=time.perf_counter() - started_s,
            )
    return times


def _bay() -> TrueStorey:
    """Return four rooms around two crossing corridors, which open to the next bays."""
    end_m, side_m = _BAY_M / 2 - WALL_M, _CORRIDOR_M / 2
    # The corridors' arms are listed as rooms, so that the tour drives into each.
    middle, arm = (
        shapely.box(-side_m, -side_m, side_m, side_m),
        shapely.box(side_m, -side_m, end_m, side_m),
    )
    arms = (rotate(arm, angle_deg, origin=(0, 0)) for angle_deg in range(0, 360, 90))
    rooms, doors = [TrueRoom("corridor", part) for part in (middle, *arms)], []
    for signs in map(np.array, product((1, -1), repeat=2)):
        corners = shapely.multipoints([signs * (side_m + WALL_M), signs * end_m])
        rooms.append(TrueRoom("office", corners.envelope))
        doors.append(Door(signs * (end_m / 2, side_m + WALL_M / 2), _DOOR_M, 1))
    for axis, sign in product((0, 1), (1, -1)):
        doors.append(Door(np.roll([sign * (end_m + WALL_M / 2), 0], axis), 1.5 * _DOOR_M, axis))
    return TrueStorey(0, 2.6, rooms, doors)


def _shifted(observation: Observation, column: int, row: int) -> Observation:
    shift = Pose(np.array([column * _BAY_M, row * _BAY_M, 0]))
    return replace(observation, view=observation.view.at(shift @ observation.view.pose))


def _write_floor(observations: Sequence[Observation], path: Path, columns: int, rows: int) -> None:
    with open_map(path, create=True) as scene_map:
        # The bay at the origin comes last, since the camera goes on from there.
        for column, row in reversed(list(product(range(columns), range(rows)))):
            with scene_map.transaction():
                for observation in observations:
                    scene_map.keyframes.add(_shifted(observation, column, row))
                scene_map.set_properties(frame="map", floor_z_m=0.0)
        _mark_swept(scene_map)


def _mark_swept(scene_map: SceneMap) -> None:
    """The bays hold no things, so none of them waits for a sweep."""
    schedule = SweepSchedule(scene_map)
    for tile in schedule.remaining_tiles():
        schedule.mark_swept(tile)


def _route(agent: Agent, columns: int, rows: int, number: int) -> tuple[float, float]:
    """Return the time and the length of a route between rooms in opposite corners."""
    inset_m = 3 - 0.05 * number
    goal = f"({(columns - 1) * _BAY_M + inset_m:.2f}, {(rows - 1) * _BAY_M + inset_m:.2f})"
    arguments = json.dumps({"report": "length", "to": [goal]})
    started_s = time.perf_counter()
    answer = agent.call("route", arguments, Observer((-inset_m, -inset_m, 0), (1, 0, 0)))
    if not isinstance(answer.value, float):
        raise InputError(f"The floor has no route across it. {answer.text}")
    return time.perf_counter() - started_s, answer.value


def _map_s(backend: Backend, observation: Observation) -> float:
    started_s = time.perf_counter()
    backend.add(observation)
    return time.perf_counter() - started_s


def _memory_mb(path: Path, settings: Settings) -> float:
    """Return what the open map holds once its floor map, its rooms and a roadmap are built."""
    tracemalloc.start()
    with (
        open_map(path) as scene_map,
        closing(agent_on(StoredMap(path, scene_map), settings)) as agent,
    ):
        _route(agent, 1, 1, 0)
        agent.call("rooms", "{}")
        memory_mb = tracemalloc.get_traced_memory()[0] / 2**20
    tracemalloc.stop()
    return memory_mb
