"""Removing the surfaces that an object had before it left, where no view has seen through them."""

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.surfaces.voxel_map import SurfaceVoxels, bounds_overlap

# Poses agree to about this, so a point this near an object's box was a part of it.
_REACH_M = 0.07


def without_vacated(voxels: SurfaceVoxels, bounds: Floats, scene_map: SceneMap) -> SurfaceVoxels:
    """What is left of them would otherwise be listed as a second object in the old place."""
    departures = [
        (item, event)
        for item in scene_map.objects.values()
        for event in item.history
        if event.kind in ("moved", "went_missing") and item.confirmed
    ]
    is_kept = np.ones(len(voxels.points), bool)
    for item, event in departures:
        place = np.array(event.former_place or event.place)
        box = Box(Pose(place, item.box.pose.rotation), item.box.extent)
        if not bounds_overlap(box.bounds, bounds):
            continue
        # What the object stood on stays.
        is_inside = box.contains_points(voxels.points, _REACH_M + item.uncertainty_m)
        is_inside &= voxels.points[:, 2] > box.bottom_m + _REACH_M
        earlier_ids = [
            keyframe_id
            for keyframe_id in np.unique(voxels.last_keyframe_ids[is_inside]).tolist()
            if scene_map.keyframes.view(keyframe_id).stamp_ns < event.stamp_ns
        ]
        is_kept &= ~(is_inside & np.isin(voxels.last_keyframe_ids, earlier_ids))
    return voxels.subset(is_kept)
