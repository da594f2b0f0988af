"""A sweep: making the segments of one tile from its surfaces, and keeping them as tracks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.bbox import bbox_iou
from s_agent_ros.geometry.cloud import Cloud, bounds_of
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.object_updater import ObjectUpdater
from s_agent_ros.memory.scene.storeys import storey_floors_m
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.surfaces.building import find_building
from s_agent_ros.memory.surfaces.owners import Owner, owners_near
from s_agent_ros.memory.surfaces.patches import VoxelGraph
from s_agent_ros.memory.surfaces.segment_views import (
    depths_showing,
    number_sightings,
    project_segment,
)
from s_agent_ros.memory.surfaces.segments import find_segments
from s_agent_ros.memory.surfaces.sweep_schedule import SweepSchedule, Tile
from s_agent_ros.memory.surfaces.vacated import without_vacated
from s_agent_ros.memory.surfaces.voxel_map import surface_voxels
from s_agent_ros.memory.tracking.track import Track, TrackedSighting
from s_agent_ros.support.stages import stage
from s_agent_ros.vocabulary.vocabulary import Vocabulary

# A segment continues an earlier one if this share of either lies within this reach of the other.
_MIN_SAME_SHARE = 0.5
_SAME_REACH_M = 0.08
# Two boxes in one keyframe with this overlap give the classifier about the same crop.
_MIN_SAME_CROP_IOU = 0.9
# A segment this near the edge of a sweep's window goes on beyond it.
_WINDOW_EDGE_M = 0.1


class _Segment(NamedTuple):
    surface: Cloud
    sightings: list[TrackedSighting]


def sweep_map(scene_map: SceneMap, vocabulary: Vocabulary, config: MemoryConfig) -> None:
    """Bring all of a map's segments up to date, without label checks."""
    schedule = SweepSchedule(scene_map)
    for tile in schedule.remaining_tiles():
        sweep_tile(tile, scene_map, ObjectUpdater(scene_map, vocabulary, config))
        schedule.mark_swept(tile)


@stage("sweep")
def sweep_tile(
    tile: Tile,
    scene_map: SceneMap,
    objects: ObjectUpdater,
    must_stop: Callable[[], bool] = lambda: False,
) -> bool:
    """Remake the tile's segments in one transaction, or return False once `must_stop` is true."""
    # A segment that a user has named still grows as more of it is seen, so it owns nothing yet.
    owners = owners_near(tile.window, scene_map)
    named = [owner for owner in owners if owner.track and _can_grow(owner.track)]
    segments = _find(tile, scene_map, [owner for owner in owners if owner not in named], must_stop)
    if segments is None:
        return False

    earlier = scene_map.tracks.derived_near(tile.window, 0)
    matches = _match(segments, [owner.track for owner in named if owner.track])
    unnamed = [
        segment
        for segment in segments
        if segment.surface not in matches
        and not any(owner.covers(segment.surface.points) for owner in named)
    ]
    matches |= _match(unnamed, earlier)

    with scene_map.transaction():
        for track in earlier:
            if tile.contains(track.center) and track not in matches.values():
                scene_map.remove_track(track)
        changed = []
        for segment in segments:
            match = matches.get(segment.surface)
            is_here = tile.contains(segment.surface.bounds.mean(axis=0))
            if match and (is_here or tile.contains(match.center)):
                if _remake(match, segment, scene_map):
                    changed.append(match)
            elif is_here and segment in unnamed:
                changed.append(_start(segment, scene_map))
        objects.update(changed)
    return True


def _can_grow(track: Track) -> bool:
    return track.history.is_segment and not (track.edits.freezes_surface or track.edits.deleted_as)


def _find(
    tile: Tile, scene_map: SceneMap, owners: Sequence[Owner], must_stop: Callable[[], bool]
) -> list[_Segment] | None:
    """Return the segments in the tile's window, or None if the search was stopped."""
    # Every test of a segment is in metres.
    if not scene_map.properties.provenance.has_scale:
        return []
    voxels = surface_voxels(scene_map.keyframes, tile.window)
    voxels = without_vacated(voxels, tile.window, scene_map)
    if not tile.contains(voxels.points).any():
        return []
    if must_stop():
        return None
    graph, depths = VoxelGraph(voxels), depths_showing(bounds_of(voxels.points), scene_map)
    floors_m = storey_floors_m(scene_map.keyframes.view(each).floor_z_m for each in depths)
    building = find_building(graph, list(depths.values()), floors_m)

    segments = []
    inner_low, inner_high = tile.window + np.array([[_WINDOW_EDGE_M], [-_WINDOW_EDGE_M]])
    for piece in find_segments(graph, building, owners):
        if must_stop():
            return None
        # No window holds all of a long rack, so each tile takes its own part.
        is_cut = np.any((piece < inner_low) | (piece > inner_high))
        points = piece[tile.contains(piece)] if is_cut else piece
        if is_cut and not (len(points) and tile.contains(bounds_of(piece).mean(axis=0))):
            continue
        sightings = project_segment(points, scene_map, depths)
        if sightings:
            segments.append(_Segment(Cloud(points), sightings))
    return segments


def _match(segments: Sequence[_Segment], tracks: Sequence[Track]) -> dict[Cloud, Track]:
    """Return the track that each segment's surface continues: one to one, the most alike first."""
    pairs = []
    for surface, _ in segments:
        for track in tracks:
            shares = (
                surface.share_near(track.surface, _SAME_REACH_M),
                track.surface.share_near(surface, _SAME_REACH_M),
            )
            if max(shares) >= _MIN_SAME_SHARE:
                pairs.append((sum(shares), surface, track))
    matches: dict[Cloud, Track] = {}
    for _, surface, track in sorted(pairs, key=lambda pair: -pair[0]):
        if surface not in matches and track not in matches.values():
            matches[surface] = track
    return matches


def _start(segment: _Segment, scene_map: SceneMap) -> Track:
    sightings = number_sightings(segment.sightings, scene_map)
    track = Track(scene_map.new_track_id(), sightings, segment.surface.points, np.empty((0, 3)))
    track.history.is_segment = True
    return track


def _remake(track: Track, segment: _Segment, scene_map: SceneMap) -> bool:
    """Give the track the segment's surface and sightings. Return whether that changed it."""
    views, earlier_views = (
        [(sighting.keyframe_id, sighting.bbox, sighting.scores) for sighting in sightings]
        for sightings in (segment.sightings, track.sightings_by_time())
    )
    if views == earlier_views and np.array_equal(segment.surface.points, track.surface.points):
        return False
    sightings = [_with_earlier_scores(sighting, track) for sighting in segment.sightings]
    track.sightings = number_sightings(sightings, scene_map)
    track.surface = segment.surface
    if track.is_derived:
        track.history.first_seen_ns = None
    return True


def _with_earlier_scores(sighting: TrackedSighting, track: Track) -> TrackedSighting:
    """Reuse the scores of about the same crop, but let the next check choose its own views."""
    for earlier in track.sightings:
        if earlier.keyframe_id == sighting.keyframe_id and earlier.classifier_scores is not None:
            iou = bbox_iou(np.array([earlier.bbox]), np.array([sighting.bbox])).item()
            if iou >= _MIN_SAME_CROP_IOU:
                scores = earlier.classifier_scores
                return replace(sighting, classifier_scores=scores, has_provisional_scores=True)
    return sighting
