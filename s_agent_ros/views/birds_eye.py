"""The map from above, with the camera's path, as a picture."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.memory.scene.storeys import storey_index
from s_agent_ros.views.floor_plan import draw_floors
from s_agent_ros.views.plans import plans_of

_MAX_KEYFRAMES_DRAWN = 200
_CELL_STRIDE = 4


def draw_birds_eye(scene: Scene, keyframes: Keyframes) -> Figure:
    """Draw the objects and the camera's path. If no floor was seen, depth points replace it."""
    plans = plans_of(scene, keyframes)
    figure = draw_floors(scene, plans)
    if not plans:
        _draw_depth_points(figure.axes[0], keyframes)
    path = np.reshape([view.pose.position for view in keyframes.views.values()], (-1, 3))
    storeys = np.array([storey_index(scene.floors_m, z_m) for z_m in path[:, 2]])
    for index, axes in enumerate(figure.axes if keyframes.views else ()):
        x, y, _ = path[storeys == index].T
        axes.plot(x, y, ".:", color="0.3", linewidth=0.8, markersize=3, label="keyframes")
        axes.legend(loc="lower right")
    return figure


def _draw_depth_points(axes: Axes, keyframes: Keyframes) -> None:
    keyframe_ids = list(keyframes.views)
    stride = len(keyframe_ids) // _MAX_KEYFRAMES_DRAWN + 1
    for keyframe_id in keyframe_ids[::stride]:
        points = keyframes.depth(keyframe_id).sampled(_CELL_STRIDE)
        axes.plot(*points[:, :2].T, ",", color="0.55", alpha=0.2, zorder=0)
