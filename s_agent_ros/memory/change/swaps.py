"""Noticing that another thing of about the same shape has taken an object's place."""

from collections.abc import Collection

from s_agent_ros.memory.change.appearance import has_other_colors
from s_agent_ros.memory.change.place_check import sample_points
from s_agent_ros.memory.change.turnover import Turnover, last_before_pause
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.tracking.track import Track, TrackedSighting
from s_agent_ros.vocabulary.vocabulary import ObjectClass

# An object is compared with its past only in its first sightings after a pause.
_MAX_LATER_SIGHTINGS = 8
# A sighting shows the thing at an object's place if it covers this share of the measured points,
_MIN_COVERED_SHARE = 0.5
# and if its track is at most this many times as large.
_MAX_SIZE_RATIO = 2.0


def find_swap(
    track: Track,
    object_class: ObjectClass,
    keyframe_id: int,
    sighted: Collection[Track],
    keyframes: Keyframes,
) -> Turnover | None:
    """Return when the object was swapped, if a thing of other colours is detected in its place."""
    # A screen, a window or a mirror changes its colours by itself, and furniture gets covered.
    if object_class.moves != "often" or object_class.front in ("panel", "lid"):
        return None
    ordered_ids = keyframes.in_time_order({*track.keyframe_ids, keyframe_id})
    before_id = last_before_pause(ordered_ids, keyframes)
    if before_id is None:
        return None
    earlier_ids = set(ordered_ids[: ordered_ids.index(before_id) + 1])
    successor = occupant(track, keyframe_id, sighted, keyframes)
    if successor is None or len(ordered_ids) - len(earlier_ids) > _MAX_LATER_SIGHTINGS:
        return None

    best_ids = [
        sighting.keyframe_id
        for sighting in track.best_sightings()
        if sighting.keyframe_id in earlier_ids
    ]
    later_ids = [
        later_id
        for later_id in keyframes.in_time_order(track.keyframe_ids | successor.keyframe_ids)
        if keyframes.is_earlier(before_id, later_id)
    ]
    after_ids = []
    for later_id in reversed(later_ids[-_MAX_LATER_SIGHTINGS:]):
        differs = has_other_colors(sample_points(track), best_ids, later_id, keyframes)
        if differs is False:
            return None
        if differs:
            after_ids.append(later_id)
    return Turnover("swap", before_id, keyframes.distinct(after_ids[::-1])) if after_ids else None


def occupant(
    track: Track, keyframe_id: int, sighted: Collection[Track], keyframes: Keyframes
) -> Track | None:
    """Return the sighted track that this keyframe shows at the track's place, if there is one."""
    visibility = keyframes.depth(keyframe_id).visibility(sample_points(track))
    if not visibility.seen.any():
        return None

    def covers(sighting: TrackedSighting) -> bool:
        return sighting.mask[visibility.cells][visibility.seen].mean() >= _MIN_COVERED_SHARE

    for other in sighted:
        sightings = (each for each in other.sightings if each.keyframe_id == keyframe_id)
        is_as_small = other.surface.size_m <= _MAX_SIZE_RATIO * track.surface.size_m
        if is_as_small and any(map(covers, sightings)):
            return other
    return None
