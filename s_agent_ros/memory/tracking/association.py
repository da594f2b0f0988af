"""Data association: deciding which sightings and tracks show the same object.

The overlap of one surface with another is the share of its points that lie within reach of the
other's points.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.bbox import bbox_area, bbox_intersection
from s_agent_ros.geometry.cloud import Cloud
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.memory.tracking.track import Track, TrackedSighting
from s_agent_ros.memory.tracking.track_index import TrackIndex

# The reach is this share of the smaller track's size, within these limits.
_REACH_SHARE = 0.1
_MIN_REACH_M = 0.04
MAX_REACH_M = 0.1

# Two tracks look alike if the cosine between their detector votes is above this.
_MIN_ALIKE_COSINE = 0.6

# Tracks that look alike need less overlap to be matched or merged.
_MIN_MATCH_OVERLAP = 0.55
_MIN_MATCH_OVERLAP_IF_ALIKE = 0.3
_MIN_MERGE_OVERLAP = 0.75
_MIN_MERGE_OVERLAP_IF_ALIKE = 0.5
_MIN_MERGE_OVERLAP_IF_CUT_OFF = 0.3

_MIN_SHARED_SURFACE_OVERLAP = 0.5
_TOUCHING_M = 0.06
_MIN_SIMILAR_SIZE_RATIO = 0.7
_MIN_VISIBLE_POINTS = 5

# Two sightings in one keyframe are apart if their boxes are not nested and their masks barely meet.
_MIN_NESTED_BBOX_SHARE = 0.85
_MAX_APART_MASK_SHARE = 0.3
_MIN_SHARE_OF_KEYFRAMES_APART = 0.5

_MIN_SHARED_KEYFRAMES_TO_SPLIT = 2
_MIN_SIZE_RATIO_TO_SPLIT = 1.1


def match_sightings(
    new_tracks: Sequence[Track], tracks: Sequence[Track], view: DepthView
) -> dict[Track, Track]:
    """Match new tracks, which hold one sighting each, to known tracks: one to one, best first."""
    bounds = np.reshape([track.surface.bounds for track in tracks], (-1, 2, 3))
    new_tracks_near = defaultdict(list)
    for new_track in new_tracks:
        for track in _within_reach(new_track, tracks, bounds):
            new_tracks_near[track].append(new_track)
    pairs = []
    for track, nearby in new_tracks_near.items():
        visible = _visible_part(track, view)
        pairs += [(_affinity(new_track, track, visible), new_track, track) for new_track in nearby]
    matches: dict[Track, Track] = {}
    for affinity, new_track, track in sorted(pairs, key=lambda pair: -pair[0]):
        if affinity > 0 and new_track not in matches and track not in matches.values():
            matches[new_track] = track
    return matches


def are_same_object(first: Track, second: Track) -> bool:
    """Return whether two tracks have grown into each other, as the ends of a long table do."""
    reach_m = _reach_m(first, second)
    if look_alike(first, second):
        overlaps = _overlaps(first, second, reach_m)
        inner = first if overlaps[0] > overlaps[1] else second
        coincide = (
            min(overlaps) > _MIN_MERGE_OVERLAP_IF_ALIKE
            or (max(overlaps) > _MIN_MERGE_OVERLAP_IF_CUT_OFF and inner.is_always_cut_off)
            or _have_same_box(first, second)
        )
    else:
        small, large = sorted([first.surface, second.surface], key=lambda cloud: cloud.size_m)
        coincide = (
            large.share_near(small, reach_m) > _MIN_MERGE_OVERLAP
            and small.share_near(large, reach_m) > _MIN_MERGE_OVERLAP
        )
    return coincide and not _were_seen_apart(first, second)


def was_merged_into(part: Track, whole: Track) -> bool:
    """Return whether `whole` includes the surface of `part`, though keyframes show two objects."""
    if whole.surface.size_m < _MIN_SIZE_RATIO_TO_SPLIT * part.surface.size_m:
        return False
    return (
        look_alike(part, whole)
        and len(_sightings_in_shared_keyframes(part, whole)) >= _MIN_SHARED_KEYFRAMES_TO_SPLIT
        and part.surface.share_near(whole.surface, _MIN_REACH_M) > _MIN_SHARED_SURFACE_OVERLAP
        and _were_seen_apart(part, whole)
    )


def share_a_surface(first: Track, second: Track) -> bool:
    """Return whether most of either track lies on the other, as a sofa's arm does on the sofa."""
    overlaps = _overlaps(first, second, _TOUCHING_M)
    coincide = max(overlaps) > _MIN_SHARED_SURFACE_OVERLAP or _have_same_box(first, second)
    return coincide and not _were_seen_apart(first, second)


def lies_on(part: Track, whole: Track) -> bool:
    """Return whether most of the surface of `part` touches the surface of `whole`."""
    return part.surface.share_near(whole.surface, _TOUCHING_M) > _MIN_SHARED_SURFACE_OVERLAP


def encloses_in_views(outer: Track, inner: Track) -> bool:
    """Return whether most 2D boxes of `outer` contain a box of `inner`, so its crops show both."""
    return _count_nested_bboxes(outer, inner) > len(outer.keyframe_ids) / 2


def is_enclosed_in_views(inner: Track, outer: Track) -> bool:
    """Return whether most 2D boxes of `inner` lie inside a box of `outer`."""
    return _count_nested_bboxes(outer, inner) > len(inner.keyframe_ids) / 2


def look_alike(first: Track, second: Track) -> bool:
    """Return whether the detector gives the two tracks similar labels."""
    return _label_cosine(first, second) > _MIN_ALIKE_COSINE


def neighbours(track: Track, tracks: TrackIndex) -> list[Track]:
    return [other for other in tracks.near(track.surface.bounds, MAX_REACH_M) if other is not track]


def _within_reach(track: Track, others: Sequence[Track], other_bounds: Floats) -> list[Track]:
    low, high = track.surface.bounds
    gaps_m = np.maximum(other_bounds[:, 0] - high, low - other_bounds[:, 1]).max(axis=1)
    return list(compress(others, gaps_m < MAX_REACH_M))


def _count_nested_bboxes(outer: Track, inner: Track) -> int:
    return sum(
        bool(
            bbox_intersection(large.bbox, small.bbox).item()
            > _MIN_NESTED_BBOX_SHARE * bbox_area(small.bbox)
        )
        for large, small in _sightings_in_shared_keyframes(outer, inner)
    )


def _visible_part(track: Track, view: DepthView) -> Cloud:
    visible = track.surface.points[view.visibility(track.surface.points).seen]
    return Cloud(visible) if len(visible) >= _MIN_VISIBLE_POINTS else track.surface


def _affinity(new_track: Track, track: Track, visible: Cloud) -> float:
    """Score a match, or return 0 if the two tracks cannot be one object.

    Only the `visible` part of the known track must lie in the sighting, so a partial view matches.
    """
    reach_m = _reach_m(new_track, track)
    visible_overlap = visible.share_near(new_track.surface, reach_m)
    if visible_overlap < _MIN_MATCH_OVERLAP_IF_ALIKE:
        return 0
    sighting_overlap = new_track.surface.share_near(track.surface, reach_m)
    cosine = _label_cosine(new_track, track)
    if track.history.is_missing and cosine <= _MIN_ALIKE_COSINE:
        return 0
    min_overlap = _MIN_MATCH_OVERLAP_IF_ALIKE if cosine > _MIN_ALIKE_COSINE else _MIN_MATCH_OVERLAP
    if min(visible_overlap, sighting_overlap) < min_overlap:
        return 0
    # A slight preference for the longer track keeps a duplicate from taking its sightings.
    return visible_overlap * sighting_overlap * (1 + cosine) * len(track.sightings) ** 0.25


def _have_same_box(first: Track, second: Track) -> bool:
    """Return whether the tracks are similar in size, and each box contains the other's centre.

    Sightings from opposite corners, or from drifted poses, share a box but hardly any surface.
    """
    smaller_m, larger_m = sorted([first.surface.size_m, second.surface.size_m])
    if smaller_m <= _MIN_SIMILAR_SIZE_RATIO * larger_m:
        return False
    box, other = first.surface.box, second.surface.box
    return box.contains(other.center, _MIN_REACH_M) and other.contains(box.center, _MIN_REACH_M)


def _overlaps(first: Track, second: Track, reach_m: float) -> tuple[float, float]:
    return (
        first.surface.share_near(second.surface, reach_m),
        second.surface.share_near(first.surface, reach_m),
    )


def _were_seen_apart(first: Track, second: Track) -> bool:
    """Return whether keyframes show the tracks side by side, which proves that they are two."""
    apart = [_are_apart(*pair) for pair in _sightings_in_shared_keyframes(first, second)]
    return bool(apart) and sum(apart) >= _MIN_SHARE_OF_KEYFRAMES_APART * len(apart)


def _sightings_in_shared_keyframes(
    first: Track, second: Track
) -> list[tuple[TrackedSighting, TrackedSighting]]:
    others = {sighting.keyframe_id: sighting for sighting in second.best_sightings()}
    return [
        (sighting, others[sighting.keyframe_id])
        for sighting in first.best_sightings()
        if sighting.keyframe_id in others
    ]


def _are_apart(first: TrackedSighting, second: TrackedSighting) -> bool:
    smaller_area = bbox_area([first.bbox, second.bbox]).min()
    if bbox_intersection(first.bbox, second.bbox).item() > _MIN_NESTED_BBOX_SHARE * smaller_area:
        return False
    mask, other = first.mask, second.mask
    return bool(np.sum(mask & other) < _MAX_APART_MASK_SHARE * min(mask.sum(), other.sum()))


def _reach_m(first: Track, second: Track) -> float:
    size_m = min(first.surface.size_m, second.surface.size_m)
    return min(max(_REACH_SHARE * size_m, _MIN_REACH_M), MAX_REACH_M)


def _label_cosine(first: Track, second: Track) -> float:
    votes, other_votes = first.detector_votes(), second.detector_votes()
    dot_product = sum(score * other_votes.get(label, 0) for label, score in votes.items())
    return dot_product / (math.hypot(*votes.values()) * math.hypot(*other_votes.values()))
