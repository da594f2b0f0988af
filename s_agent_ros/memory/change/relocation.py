"""Recognising an object that is missing from one place in a newcomer at another."""

from collections.abc import Collection

import cv2
import numpy as np

from s_agent_ros.geometry.arrays import Floats, vector3
from s_agent_ros.memory.change.presence import ChangeDetector
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.objects import Event
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.tracking.history import Edits, TrackHistory
from s_agent_ros.memory.tracking.track import Track

_MAX_SIZE_RATIO = 1.5
_VIEWS_COMPARED = 3
_MAX_COLOR_DIFFERENCE = 14.0
_LAB_WEIGHTS = np.array([0.4, 1, 1])
"""Lightness changes from one part of a room to another; hue does less."""


def follow_moves(
    changed: Collection[Track], scene_map: SceneMap, presence: ChangeDetector
) -> list[Track]:
    """Hand ids on where one missing object and one newcomer match each other alone.

    Returns the tracks that this changed.
    """

    def class_of(track: Track) -> str:
        item = scene_map.objects[track.object_id]
        return item.class_name if item.confirmed else ""

    labels = {class_of(it) for it in changed if it.id in scene_map.tracks} - {""}
    pairs = [
        (gone, newcomer)
        for gone in scene_map.tracks.missing()
        if class_of(gone) in labels
        for newcomer in scene_map.tracks.confirmed_as(class_of(gone))
        if _may_be(gone, newcomer, scene_map) and not presence.was_there_beside(newcomer, gone)
    ]
    ends = [track for pair in pairs for track in pair]
    moves = [pair for pair in pairs if all(ends.count(track) == 1 for track in pair)]
    for gone, newcomer in moves:
        _hand_on(gone, newcomer, scene_map)
    return [track for move in moves for track in move]


def take_back(gone: Track, departure: Event, scene_map: SceneMap) -> None:
    """It never left, so what was taken for it elsewhere is another object after all."""
    for track in scene_map.tracks.values():
        history = track.history
        moves = (at for at, event in enumerate(history.events) if _is_move_after(departure, event))
        if (index := next(moves, None)) is None:
            continue
        history.events, history.first_seen_ns = history.events[index + 1 :], None
        history.former_ids = [it for it in history.former_ids if it not in gone.history.former_ids]
        if not history.is_superseded:
            scene_map.remove_object_of(track)
            gone.object_id, track.object_id = track.object_id, ""


def _is_move_after(departure: Event, event: Event) -> bool:
    is_same_absence = (event.after_ns, event.views) == (departure.after_ns, departure.views)
    return is_same_absence and event.former_place == departure.place


def _may_be(gone: Track, newcomer: Track, scene_map: SceneMap) -> bool:
    old, new = scene_map.objects[gone.object_id], scene_map.objects[newcomer.object_id]
    is_fresh = all(event.kind == "appeared" for event in newcomer.history.events)
    if not is_fresh or old.class_name != new.class_name or newcomer.edits.is_any:
        return False
    if min(newcomer.keyframe_ids) <= max(gone.keyframe_ids):
        return False
    smaller_m, larger_m = sorted(item.box.extent.max() for item in (old, new))
    if larger_m > _MAX_SIZE_RATIO * smaller_m:
        return False
    difference = _color(gone, scene_map.keyframes) - _color(newcomer, scene_map.keyframes)
    return bool(np.linalg.norm(difference * _LAB_WEIGHTS) <= _MAX_COLOR_DIFFERENCE)


def _color(track: Track, keyframes: Keyframes) -> Floats:
    """Its mean colour in CIELAB, over its best views."""
    colors = []
    for sighting in track.best_sightings()[:_VIEWS_COMPARED]:
        mask = sighting.mask
        rgb = cv2.resize(keyframes.color(sighting.keyframe_id), mask.shape[::-1])[mask]
        lab = cv2.cvtColor(rgb[None].astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
        colors.append(lab[0].mean(axis=0))
    return np.median(colors, axis=0)


def _hand_on(gone: Track, newcomer: Track, scene_map: SceneMap) -> None:
    *earlier, departure = gone.history.events
    place = scene_map.objects[newcomer.object_id].box.center
    arrived_ns = scene_map.keyframes.view(min(newcomer.keyframe_ids)).stamp_ns
    newcomer.history = TrackHistory(
        first_seen_ns=gone.history.first_seen_ns,
        former_ids=[*gone.history.former_ids, newcomer.object_id, *newcomer.history.former_ids],
        history=earlier,
    )
    stamp_ns = min(arrived_ns, departure.stamp_ns)
    newcomer.history.note(
        Event(
            "moved", departure.after_ns, stamp_ns, vector3(place), departure.place, departure.views
        )
    )
    newcomer.edits = Edits(label=gone.edits.label)
    newcomer.object_id, gone.object_id = gone.object_id, ""
    gone.history.is_superseded, gone.edits = True, Edits()
    scene_map.remove_object_of(gone)
