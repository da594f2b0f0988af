"""Moving keyframes to corrected poses, and their tracks with them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.change.change_detector import ChangeDetector
from s_agent_ros.memory.change.relocation import undo_move
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.structure.floor_height import current_floor_z_m
from s_agent_ros.memory.tracking.fusion import Fusion
from s_agent_ros.memory.tracking.track import Track

# If a track's keyframes disagree by more than this on where it moves, it is fused again.
_MAX_RIGID_DEVIATION_M = 0.06


def apply_pose_corrections(
    poses: Mapping[int, Pose], scene_map: SceneMap, change_detector: ChangeDetector
) -> list[Track]:
    """Move the keyframes and their tracks, and return the tracks that changed.

    Tracks that drift had duplicated are merged, and tracks that drift had joined are split.
    """
    shifts = {
        keyframe_id: pose @ scene_map.keyframes.view(keyframe_id).pose.inverse()
        for keyframe_id, pose in poses.items()
    }
    scene_map.move_keyframes(poses)
    rigid: list[Track] = []
    deformed: list[Track] = []
    segments: list[Track] = []
    # The latest track comes first, so that a chain of moves is undone from its end.
    for track in sorted(scene_map.tracks.values(), key=lambda track: -max(track.keyframe_ids)):
        has_moved = not track.keyframe_ids.isdisjoint(shifts)
        if not (has_moved or track.history.events or track.history.misses):
            continue

        # Move the track by the shift, among those of its keyframes, that is nearest the median.
        track_shifts = [shifts.get(keyframe_id, Pose()) for keyframe_id in track.keyframe_ids]
        centers = np.array([shift.apply(track.center) for shift in track_shifts])
        deviations_m = np.linalg.norm(centers - np.median(centers, axis=0), axis=1)
        track.move(track_shifts[deviations_m.argmin()])
        if track.is_derived:
            # The next sweep remakes it from the corrected surfaces.
            segments.append(track)
            continue

        # Retract the changes that were only drift.
        departure = track.history.events[-1] if track.history.is_superseded else None
        change_detector.retract_unsupported_events(track)
        if departure and not track.history.is_superseded:
            undo_move(track, departure, scene_map)

        must_stay_whole = track.is_edited or track.history.is_missing or track.history.is_segment
        if deviations_m.max() > _MAX_RIGID_DEVIATION_M and not must_stay_whole:
            deformed.append(track)
        else:
            rigid.append(track)

    fusion = Fusion(scene_map, after_drift=True)
    changed = [*fusion.fuse_again(deformed), *rigid]
    changed = fusion.merge_duplicates(track for track in changed if track.id in scene_map.tracks)
    for track in changed:
        change_detector.find_overlooked_events(track)
    return changed + segments


def move_whole_map(shift: Pose, scene_map: SceneMap) -> list[Track]:
    """Move the keyframes, tracks, imports and regions as one, and return the tracks."""
    views, properties = scene_map.keyframes.views, scene_map.properties
    scene_map.move_keyframes(
        {keyframe_id: shift @ view.pose for keyframe_id, view in views.items()}
    )
    for item in list(scene_map.objects.values()):
        if item.source == "import":
            scene_map.save_object(replace(item, box=Box(shift @ item.box.pose, item.box.extent)))
    regions = {
        name: tuple((x, y) for x, y, _ in shift.apply(np.pad(outline, ((0, 0), (0, 1)))).tolist())
        for name, outline in properties.regions.items()
    }
    rise_m = float(shift.position[2])
    scene_map.set_properties(
        floor_z_m=current_floor_z_m(scene_map.keyframes),
        regions=regions,
        region_floors_m={name: z + rise_m for name, z in properties.region_floors_m.items()},
        # Earlier searches hold positions in the old frame.
        word_searches={},
    )
    for track in scene_map.tracks.values():
        track.move(shift)
    return list(scene_map.tracks.values())
