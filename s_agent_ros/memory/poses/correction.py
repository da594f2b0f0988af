"""Moving keyframes to corrected poses, and their objects with them."""

from collections.abc import Mapping

import numpy as np

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.change.presence import ChangeDetector
from s_agent_ros.memory.change.relocation import take_back
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.tracking.fusion import Fusion
from s_agent_ros.memory.tracking.track import Track

_RIGID_M = 0.06
"""A track whose views move it by amounts further apart than this is fused anew."""


def correct(
    poses: Mapping[int, Pose], scene_map: SceneMap, presence: ChangeDetector
) -> list[Track]:
    """Returns the tracks that changed. What drift had made two is merged, and the reverse split."""
    shifts = {it: pose @ scene_map.keyframes.view(it).pose.inverse() for it, pose in poses.items()}
    scene_map.move_keyframes(poses)
    whole: list[Track] = []
    torn: list[Track] = []
    # The latest first, so that a chain of moves is undone from its end.
    for track in sorted(scene_map.tracks.values(), key=lambda it: -max(it.keyframe_ids)):
        moves = [shifts.get(keyframe_id, Pose()) for keyframe_id in track.keyframe_ids]
        has_moved = not track.keyframe_ids.isdisjoint(shifts)
        if not (has_moved or track.history.events or track.history.doubts):
            continue
        places = np.array([move.apply(track.center) for move in moves])
        off_center_m = np.linalg.norm(places - np.median(places, axis=0), axis=1)
        track.move(moves[off_center_m.argmin()])
        departure = track.history.events[-1] if track.history.is_superseded else None
        presence.audit(track)
        if departure and not track.history.is_superseded:
            take_back(track, departure, scene_map)
        is_torn = off_center_m.max() > _RIGID_M and not (
            track.edits.is_any or track.history.is_missing
        )
        (torn if is_torn else whole).append(track)
    fusion = Fusion(scene_map, after_drift=True)
    changed = [*fusion.regroup(torn), *whole]
    changed = fusion.merge_twins(track for track in changed if track.id in scene_map.tracks)
    for track in changed:
        presence.review(track)
    return changed
