"""The map from above, as a picture."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial import ConvexHull

from s_agent_ros.memory.keyframes import Keyframes
from s_agent_ros.memory.scene import Scene, SceneObject

_MAX_KEYFRAMES_DRAWN = 200
_CELL_STRIDE = 4
_WALL_BAND_M = (0.1, 2.0)
_ARROW_M = 0.4


def draw_birds_eye(scene: Scene, keyframes: Keyframes) -> Figure:
    figure = Figure(figsize=(10, 10), dpi=110, layout="constrained")
    axes = figure.add_subplot(aspect="equal", xlabel="x (m)", ylabel="y (m)")
    objects = scene.confirmed_objects
    axes.set_title(f"{len(objects)} objects in the frame '{scene.frame}'", parse_math=False)
    _draw_surfaces(axes, keyframes)
    classes = sorted({item.class_name for item in objects})
    for item in sorted(objects, key=lambda item: -np.prod(item.box.extent[:2])):
        _draw_object(axes, item, colormaps["tab10"](classes.index(item.class_name) % 10))
    if keyframes.views:
        path = np.array([view.pose.position[:2] for view in keyframes.views.values()])
        axes.plot(*path.T, ".:", color="0.3", linewidth=0.8, markersize=3, label="keyframes")
        axes.legend(loc="lower right")
    return figure


def _draw_surfaces(axes: Axes, keyframes: Keyframes) -> None:
    keyframe_ids = list(keyframes.views)
    for keyframe_id in keyframe_ids[:: len(keyframe_ids) // _MAX_KEYFRAMES_DRAWN + 1]:
        depth = keyframes.depth(keyframe_id)
        sampled = np.zeros(depth.depth_m.shape, bool)
        sampled[::_CELL_STRIDE, ::_CELL_STRIDE] = True
        points = depth.lift(sampled)
        if (floor_z_m := keyframes.view(keyframe_id).floor_z_m) is not None:
            heights_m = points[:, 2] - floor_z_m
            points = points[(heights_m > _WALL_BAND_M[0]) & (heights_m < _WALL_BAND_M[1])]
        axes.plot(*points[:, :2].T, ",", color="0.55", alpha=0.2, zorder=0)


def _draw_object(axes: Axes, item: SceneObject, color: tuple[float, ...]) -> None:
    corners = item.box.corners[:, :2]
    # Joggling lets a box with no thickness have an outline too.
    outline = corners[ConvexHull(corners, qhull_options="QJ").vertices]
    line_style = "-" if item.status == "tracked" else "--"
    axes.fill(*outline.T, facecolor=(*color[:3], 0.2), edgecolor=color, linestyle=line_style)
    x, y, _ = item.box.center
    if item.orientation:
        ahead_x, ahead_y, _ = np.multiply(item.orientation, _ARROW_M)
        axes.arrow(x, y, ahead_x, ahead_y, color=color, head_width=0.06)
    # At the edge, since a thing shares its centre with what it stands on.
    axes.text(
        x,
        corners[:, 1].max(),
        item.object_id,
        ha="center",
        va="bottom",
        fontsize=8,
        parse_math=False,
    )
