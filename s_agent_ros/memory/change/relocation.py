"""Recognising that a missing object and a new object elsewhere are one object that has moved."""

from collections.abc import Collection

import cv2
import numpy as np

from s_agent_ros.geometry.arrays import Floats, vector3
from s_agent_ros.memory.change.change_detector import ChangeDetector
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.objects import Event
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.tracking.history import Edits, TrackHistory
from s_agent_ros.memory.tracking.track import Track

_MAX_SIZE_RATIO = 1.5
_MAX_SIGHTINGS_COMPARED = 3
# Colours are compared in CIELAB. Lightness weighs less, since it varies across a room.
_MAX_COLOR_DIFFERENCE = 14.0
_LAB_WEIGHTS = np.array([0.4, 1, 1])


def match_moved_objects(
    changed: Collection[Track], scene_map: SceneMap, change_detector: ChangeDetector
) -> list[Track]:
    """Record a move wherever a missing track and a new track match each other and no other track.

    Only the classes of the `changed` tracks are considered. Return both tracks of each move.
    """

    def class_of(track: Track) -> str:
        item = scene_map.objects[track.object_id]
        return item.class_name if item.confirmed else ""

    classes = {class_of(track) for track in changed if track.id in scene_map.tracks} - {""}
    pairs = [
        (missing, new)
        for missing in scene_map.tracks.missing()
        if class_of(missing) in classes
        for new in scene_map.tracks.confirmed_as(class_of(missing))
        if _may_be_same_object(missing, new, scene_map)
        and (_took_over(missing, new) or not change_detector.coexisted(new, missing))
    ]
    # An object that has slid is the one that overlaps its old place, however many look like it.
    slides = [pair for pair in pairs if _has_slid_to(*pair)]
    slid = [track for pair in slides for track in pair]
    pairs = slides + [pair for pair in pairs if not any(track in slid for track in pair)]
    paired = [track for pair in pairs for track in pair]
    moves = [pair for pair in pairs if all(paired.count(track) == 1 for track in pair)]
    for missing, new in moves:
        _record_move(missing, new, scene_map)
    return [track for move in moves for track in move]


def undo_move(original: Track, departure: Event, scene_map: SceneMap) -> None:
    """Give a track its id back, since its object never left and the new one is another object."""
    for track in scene_map.tracks.values():
        history = track.history
        indices = [
            index for index, event in enumerate(history.events) if _is_move_after(departure, event)
        ]
        if not indices:
            continue
        history.events = history.events[indices[0] + 1 :]
        history.first_seen_ns = None
        history.former_ids = [
            former_id
            for former_id in history.former_ids
            if former_id not in original.history.former_ids
        ]
        if not history.is_superseded:
            scene_map.remove_object_of(track)
            original.object_id, track.object_id = track.object_id, ""


def _is_move_after(departure: Event, event: Event) -> bool:
    """Return whether `event` is the move that was made from this went_missing event."""
    is_same_absence = (event.after_ns, event.views) == (departure.after_ns, departure.views)
    return is_same_absence and event.former_place == departure.place


def _may_be_same_object(missing: Track, new: Track, scene_map: SceneMap) -> bool:
    old_item, new_item = scene_map.objects[missing.object_id], scene_map.objects[new.object_id]
    has_only_appeared = all(event.kind == "appeared" for event in new.history.events)
    if not has_only_appeared or old_item.class_name != new_item.class_name or new.is_edited:
        return False
    keyframes = scene_map.keyframes
    last_old_id = keyframes.newest(missing.keyframe_ids)
    if not keyframes.is_earlier(last_old_id, keyframes.oldest(new.keyframe_ids)):
        return False
    smaller_m, larger_m = sorted(item.box.extent.max() for item in (old_item, new_item))
    if larger_m > _MAX_SIZE_RATIO * smaller_m and not _has_slid_to(missing, new):
        return False
    difference = _lab_color(missing, scene_map.keyframes) - _lab_color(new, scene_map.keyframes)
    return bool(np.linalg.norm(difference * _LAB_WEIGHTS) <= _MAX_COLOR_DIFFERENCE)


def _has_slid_to(missing: Track, new: Track) -> bool:
    is_overlapping = new.surface.box.footprint.intersects(missing.surface.box.footprint)
    return missing.history.latest_turnover == "slide" and is_overlapping


def _took_over(missing: Track, new: Track) -> bool:
    """Return whether the surface that was at the new object's place before was not its own."""
    return _has_slid_to(missing, new) or new.history.latest_turnover == "swap"


def _lab_color(track: Track, keyframes: Keyframes) -> Floats:
    """Return the median, over the track's best sightings, of their mean colours in CIELAB."""
    colors = []
    for sighting in track.best_sightings()[:_MAX_SIGHTINGS_COMPARED]:
        rgb = keyframes.grid_color(sighting.keyframe_id)[sighting.mask]
        lab = cv2.cvtColor(rgb[None].astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
        colors.append(lab[0].mean(axis=0))
    return np.median(colors, axis=0)


def _record_move(missing: Track, new: Track, scene_map: SceneMap) -> None:
    """Pass the missing track's id, history and given label to the new track."""
    *earlier_events, departure = missing.history.events
    place = vector3(scene_map.objects[new.object_id].box.center)
    arrived_ns = scene_map.keyframes.view(scene_map.keyframes.oldest(new.keyframe_ids)).stamp_ns
    new.history = TrackHistory(
        first_seen_ns=missing.history.first_seen_ns,
        former_ids=[*missing.history.former_ids, new.object_id, *new.history.former_ids],
        history=earlier_events,
        is_segment=new.history.is_segment,
        inspection=new.history.inspection,
        has_provisional_inspection=new.history.has_provisional_inspection,
    )
    stamp_ns = min(arrived_ns, departure.stamp_ns)
    new.history.add_event(
        Event("moved", departure.after_ns, stamp_ns, place, departure.place, departure.views),
        "slide" if _has_slid_to(missing, new) else None,
    )
    new.edits = Edits(label=missing.edits.label)
    new.object_id, missing.object_id = missing.object_id, ""
    missing.history.is_superseded = True
    missing.edits = Edits()
    scene_map.remove_object_of(missing)
