"""Deciding which sightings and tracks are one thing."""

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

_MIN_REACH_M, MAX_REACH_M = 0.04, 0.1
_REACH_SHARE = 0.1
_ALIKE = 0.6
"""The cosine between label scores above which two tracks look like the same kind of thing."""
_MATCH_OVERLAP, _ALIKE_MATCH_OVERLAP = 0.55, 0.3
_MERGE_OVERLAP, _ALIKE_MERGE_OVERLAP = 0.75, 0.5
_FRAGMENT_OVERLAP = 0.3
_SHARED_SURFACE, _TOUCHING_M = 0.5, 0.06
_SIMILAR_SIZE = 0.7
_MIN_VISIBLE_POINTS = 5
_APART_MASK_OVERLAP = 0.3
_NESTED_BBOX_OVERLAP = 0.85
_APART_SHARE = 0.5
_SPLITTING_VIEWS, _TWO_THINGS_SIZE = 2, 1.1


def match_sightings(
    newcomers: Sequence[Track], tracks: Sequence[Track], view: DepthView
) -> dict[Track, Track]:
    """The known track that each one-sighting newcomer continues. No track takes two."""
    bounds = np.reshape([it.surface.bounds for it in tracks], (-1, 2, 3))
    reached = defaultdict(list)
    for newcomer in newcomers:
        for track in _within_reach(newcomer, tracks, bounds):
            reached[track].append(newcomer)
    pairs = []
    for track, nearby in reached.items():
        visible = _visible_part(track, view)
        pairs += [(_affinity(it, track, visible), it, track) for it in nearby]
    matches: dict[Track, Track] = {}
    for affinity, newcomer, track in sorted(pairs, key=lambda pair: -pair[0]):
        if affinity > 0 and newcomer not in matches and track not in matches.values():
            matches[newcomer] = track
    return matches


def are_one_thing(first: Track, second: Track) -> bool:
    """Whether two tracks have grown into each other, as the ends of a long table do."""
    reach_m = _reach_m(first, second)
    if look_alike(first, second):
        overlaps = _overlaps(first, second, reach_m)
        inner = first if overlaps[0] > overlaps[1] else second
        coincide = (
            min(overlaps) > _ALIKE_MERGE_OVERLAP
            or (max(overlaps) > _FRAGMENT_OVERLAP and inner.is_always_cut_off)
            or _fill_one_box(first, second)
        )
    else:
        small, large = sorted([first.surface, second.surface], key=lambda it: it.size_m)
        coincide = all(
            one.share_near(other, reach_m) > _MERGE_OVERLAP
            for one, other in ((large, small), (small, large))
        )
    return coincide and not _seen_apart(first, second)


def was_merged_into(part: Track, whole: Track) -> bool:
    """Whether `whole` holds the surface of a twin that frames have since shown beside it."""
    if whole.surface.size_m < _TWO_THINGS_SIZE * part.surface.size_m or not look_alike(part, whole):
        return False
    pairs = _in_shared_keyframes(part, whole)
    return (
        len(pairs) >= _SPLITTING_VIEWS
        and part.surface.share_near(whole.surface, _MIN_REACH_M) > _SHARED_SURFACE
        and _seen_apart(part, whole)
    )


def share_a_surface(first: Track, second: Track) -> bool:
    """Whether most of one is made of the other, as a sofa's arm is of the sofa."""
    overlaps = _overlaps(first, second, _TOUCHING_M)
    coincide = max(overlaps) > _SHARED_SURFACE or _fill_one_box(first, second)
    return coincide and not _seen_apart(first, second)


def lies_on(part: Track, whole: Track) -> bool:
    return part.surface.share_near(whole.surface, _TOUCHING_M) > _SHARED_SURFACE


def encloses_in_views(outer: Track, inner: Track) -> bool:
    """Whether the boxes of `outer` mostly hold those of `inner`, so that its crops show both."""
    return sum(_enclosures(outer, inner)) > len(outer.keyframe_ids) / 2


def is_enclosed_in_views(inner: Track, outer: Track) -> bool:
    return sum(_enclosures(outer, inner)) > len(inner.keyframe_ids) / 2


def look_alike(first: Track, second: Track) -> bool:
    return _likeness(first, second) > _ALIKE


def neighbours(track: Track, tracks: TrackIndex) -> list[Track]:
    return [it for it in tracks.near(track.surface.bounds, MAX_REACH_M) if it is not track]


def _within_reach(track: Track, others: Sequence[Track], their_bounds: Floats) -> list[Track]:
    low, high = track.surface.bounds
    gaps_m = np.maximum(their_bounds[:, 0] - high, low - their_bounds[:, 1]).max(axis=1)
    return list(compress(others, gaps_m < MAX_REACH_M))


def _enclosures(outer: Track, inner: Track) -> list[bool]:
    return [
        bool(
            bbox_intersection(big.bbox, small.bbox).item()
            > _NESTED_BBOX_OVERLAP * bbox_area(small.bbox)
        )
        for big, small in _in_shared_keyframes(outer, inner)
    ]


def _visible_part(track: Track, view: DepthView) -> Cloud:
    visible = track.surface.points[view.visibility(track.surface.points).seen]
    return Cloud(visible) if len(visible) >= _MIN_VISIBLE_POINTS else track.surface


def _affinity(newcomer: Track, track: Track, visible: Cloud) -> float:
    """0 where they cannot be one thing.

    Only what this view could see of the track must be in the sighting, so a partial view matches.
    """
    reach_m = _reach_m(newcomer, track)
    validation_errors = visible.share_near(newcomer.surface, reach_m)
    if validation_errors < _ALIKE_MATCH_OVERLAP:
        return 0
    known = newcomer.surface.share_near(track.surface, reach_m)
    likeness = _likeness(newcomer, track)
    if track.history.is_missing and likeness <= _ALIKE:
        return 0
    if min(validation_errors, known) < (
        _ALIKE_MATCH_OVERLAP if likeness > _ALIKE else _MATCH_OVERLAP
    ):
        return 0
    # A slight lean toward the better-known track keeps a duplicate from feeding on its views.
    return validation_errors * known * (1 + likeness) * len(track.sightings) ** 0.25


def _fill_one_box(first: Track, second: Track) -> bool:
    """Views from opposite corners, or from drifted poses, share a place but hardly any surface."""
    smaller_m, larger_m = sorted([first.surface.size_m, second.surface.size_m])
    if smaller_m <= _SIMILAR_SIZE * larger_m:
        return False
    box, other = first.surface.box, second.surface.box
    return box.contains(other.center, _MIN_REACH_M) and other.contains(box.center, _MIN_REACH_M)


def _overlaps(first: Track, second: Track, reach_m: float) -> tuple[float, float]:
    return (
        first.surface.share_near(second.surface, reach_m),
        second.surface.share_near(first.surface, reach_m),
    )


def _seen_apart(first: Track, second: Track) -> bool:
    """Two things that the same frames show side by side stay two, however close they stand."""
    apart = [_are_apart(*pair) for pair in _in_shared_keyframes(first, second)]
    return bool(apart) and sum(apart) >= _APART_SHARE * len(apart)


def _in_shared_keyframes(
    first: Track, second: Track
) -> list[tuple[TrackedSighting, TrackedSighting]]:
    others = {sighting.keyframe_id: sighting for sighting in second.best_sightings()}
    return [
        (it, others[it.keyframe_id]) for it in first.best_sightings() if it.keyframe_id in others
    ]


def _are_apart(first: TrackedSighting, second: TrackedSighting) -> bool:
    smaller_area = bbox_area([first.bbox, second.bbox]).min()
    if bbox_intersection(first.bbox, second.bbox).item() > _NESTED_BBOX_OVERLAP * smaller_area:
        return False
    mask, other = first.mask, second.mask
    return bool(np.sum(mask & other) < _APART_MASK_OVERLAP * min(mask.sum(), other.sum()))


def _reach_m(first: Track, second: Track) -> float:
    size_m = min(first.surface.size_m, second.surface.size_m)
    return min(max(_REACH_SHARE * size_m, _MIN_REACH_M), MAX_REACH_M)


def _likeness(first: Track, second: Track) -> float:
    votes, others = first.detector_votes(), second.detector_votes()
    shared = sum(score * others.get(label, 0) for label, score in votes.items())
    return shared / (math.hypot(*votes.values()) * math.hypot(*others.values()))
