"""The map from above, with the camera's path, as a picture."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.memory.structure.floor_mapping import build_floor_map
from s_agent_ros.views.floor_plan import draw_floor

_MAX_KEYFRAMES_DRAWN = 200
_CELL_STRIDE = 4


def draw_birds_eye(scene: Scene, keyframes: Keyframes) -> Figure:
    """Draw the objects and the camera's path. If no floor was seen, depth points replace it."""
    if scene.floor_z_m is not None and keyframes.views:
        figure = draw_floor(scene, build_floor_map(keyframes, scene.floor_z_m))
    else:
        figure = draw_floor(scene, None)
        _draw_depth_points(figure.axes[0], keyframes)
    if keyframes.views:
        axes = figure.axes[0]
        path = np.array([view.pose.position[:2] for view in keyframes.views.values()])
        axes.plot(*path.T, ".:", color="0.3", linewidth=0.8, markersize=3, label="keyframes")
        axes.legend(loc="lower right")
    return figure


def _draw_depth_points(axes: Axes, keyframes: Keyframes) -> None:
    keyframe_ids = list(keyframes.views)
    stride = len(keyframe_ids) // _MAX_KEYFRAMES_DRAWN + 1
    for keyframe_id in keyframe_ids[::stride]:
        points = keyframes.depth(keyframe_id).sampled(_CELL_STRIDE)
        axes.plot(*points[:, :2].T, ",", color="0.55", alpha=0.2, zorder=0)
