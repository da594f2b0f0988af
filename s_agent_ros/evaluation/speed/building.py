"""A building made of copies of one mapped room, and how the memory fares in it."""

import math
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np

from s_agent_ros.evaluation.speed.answering import Latencies, time_known_objects
from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.label_checker import LabelChecker
from s_agent_ros.memory.mapper import Mapper
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.memory.tracking.track import Track
from s_agent_ros.perception.observation import Observation, SearchModels, Sighting
from s_agent_ros.sensors.codecs.images import encode_depth_png, encode_jpeg
from s_agent_ros.settings import Settings

_OBJECTS_A_KEYFRAME = 2
_OBSERVATIONS_FUSED = 40
_CORRIDOR_M = 3.0


@dataclass(frozen=True)
class BuildingTimes:
    objects: int
    keyframes: int
    open_s: float
    memory_mb: float
    fuse_ms: float
    answers: Latencies


def time_buildings(
    room_path: Path, object_counts: Sequence[int], settings: Settings, models: SearchModels
) -> list[BuildingTimes]:
    """Each takes in the room's first keyframes, in turn, so that a busy moment slows all alike."""
    paths = [room_path.with_name(f"building_{it}.db") for it in object_counts]
    with open_map(room_path) as room:
        observations = list(islice(observations_of(room), _OBSERVATIONS_FUSED))
        for path, object_count in zip(paths, object_counts, strict=True):
            write_building(room, observations, path, object_count)
    answers = [time_known_objects(path, settings, models) for path in paths]
    config = settings.memory.model_copy(update={"max_keyframes": 2 * max(object_counts)})
    memories_mb = [_memory_mb(path) for path in paths]
    with ExitStack() as resources:
        scene_maps, opens_s = zip(*(_timed_open(path, resources) for path in paths), strict=True)
        sizes = [(len(opened.objects), len(opened.keyframes.views)) for opened in scene_maps]
        steps = [_fusion_step(opened, settings, config, models) for opened in scene_maps]
        times_s = np.array([[step(observation) for step in steps] for observation in observations])
    # The first keyframe after a start also looks over every track once.
    fuses_ms = (1000 * times_s[1:].mean(axis=0)).tolist()
    return list(
        map(BuildingTimes, *zip(*sizes, strict=True), opens_s, memories_mb, fuses_ms, answers)
    )


def write_building(
    room: SceneMap, observations: Sequence[Observation], path: Path, object_count: int
) -> None:
    """The copies stand around the room's own place, which stays free.

    Their keyframes are only bulk: each object's sightings are dealt out among those of its copy.
    """
    originals = [it for it in room.tracks.values() if room.objects[it.object_id].confirmed]
    pitch_m = np.ptp([it.center for it in originals], axis=0)[:2].max() + _CORRIDOR_M
    reach = math.isqrt(object_count // len(originals)) // 2 + 1
    places = [(x, y, 0) for x in range(-reach, reach + 1) for y in range(-reach, reach + 1)]
    shifts = (
        Pose(pitch_m * np.array(it)) for it in sorted(places, key=lambda it: math.hypot(*it))[1:]
    )
    views, numbers = cycle(observations), count()
    with open_map(path, create=True) as scene_map, scene_map.transaction():
        scene = room.snapshot()
        scene_map.set_properties(frame=scene.frame, camera_pose=scene.camera_pose or Pose())
        while left := object_count - len(scene_map.objects):
            shift, tracks = next(shifts), originals[:left]
            due = -(-(len(scene_map.objects) + len(tracks)) // _OBJECTS_A_KEYFRAME)
            keyframe_ids = [
                scene_map.keyframes.add(replace(it, view=it.view.at(shift @ it.view.pose)))
                for it in islice(views, max(1, due - len(scene_map.keyframes.views)))
            ]
            for original in tracks:
                item = room.objects[original.object_id]
                sightings = [
                    replace(it, keyframe_id=keyframe_id, number=next(numbers))
                    for it, keyframe_id in zip(original.sightings, cycle(keyframe_ids))
                ]
                name = scene_map.new_object_id(item.class_name)
                track = Track(
                    scene_map.new_track_id(),
                    sightings,
                    original.surface.points,
                    original.fringe,
                    name,
                )
                track.move(shift)
                box = Box(shift @ item.box.pose, item.box.extent)
                scene_map.save_object(replace(item, object_id=name, box=box, former_ids=()), track)


def observations_of(scene_map: SceneMap) -> Iterator[Observation]:
    keyframes, scene = scene_map.keyframes, scene_map.snapshot()
    for keyframe_id, view in keyframes.views.items():
        sightings = tuple(
            Sighting(it.bbox, it.scores, it.mask)
            for track in scene_map.tracks.seen_in(keyframe_id)
            for it in track.sightings
            if it.keyframe_id == keyframe_id
        )
        color_jpeg = encode_jpeg(keyframes.color(keyframe_id))
        depth_png = encode_depth_png(keyframes.depth(keyframe_id).depth_m)
        yield Observation(
            scene.frame, view, color_jpeg, depth_png, sightings, tuple(scene.searches)
        )


def _memory_mb(path: Path) -> float:
    tracemalloc.start()
    with open_map(path):
        memory_mb = tracemalloc.get_traced_memory()[0] / 2**20
    tracemalloc.stop()
    return memory_mb


def _timed_open(path: Path, resources: ExitStack) -> tuple[SceneMap, float]:
    started_s = time.perf_counter()
    return resources.enter_context(open_map(path)), time.perf_counter() - started_s


def _fusion_step(
    scene_map: SceneMap, settings: Settings, config: MemoryConfig, models: SearchModels
) -> Callable[[Observation], float]:
    """Return a function that times fusing an observation and finding the checks due."""
    mapper = Mapper(scene_map, settings.vocabulary(), config)
    labels = LabelChecker(scene_map, models.classifier, settings.vocabulary(), config)

    def step(observation: Observation) -> float:
        started_s = time.perf_counter()
        mapper.add(observation)
        labels.due_tracks()
        return time.perf_counter() - started_s

    return step
