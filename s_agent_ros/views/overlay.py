"""The map's boxes drawn over the keyframes, to check one against the other."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.box import EDGES
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import Scene, view_name
from s_agent_ros.perception.observation import View
from s_agent_ros.views.colors import UNKNOWN_COLOR

_ROWS = 4
_COLUMNS = 3
_NEAR_CLIP_M = 0.1
_SAMPLES_PER_EDGE = 20


def draw_overlay(scene: Scene, keyframes: Keyframes) -> Figure:
    """Draw a sheet of evenly spaced keyframes, each with the objects that were detected in it."""
    figure = Figure(figsize=(5 * _COLUMNS, 3.8 * _ROWS), dpi=100, layout="constrained")
    keyframe_ids = list(keyframes.views)
    count = min(len(keyframe_ids), _ROWS * _COLUMNS)
    for place, index in enumerate(np.linspace(0, len(keyframe_ids) - 1, count, dtype=int), 1):
        keyframe_id = keyframe_ids[index]
        axes = figure.add_subplot(_ROWS, _COLUMNS, place, title=view_name(keyframe_id))
        axes.imshow(keyframes.color(keyframe_id))
        axes.set_axis_off()
        axes.autoscale(False)
        for number, item in enumerate(scene.confirmed_objects):
            if any(clue.view == view_name(keyframe_id) for clue in item.visual_clues):
                color = UNKNOWN_COLOR if item.is_unknown else colormaps["Set1"](number % 8)
                _draw_box(axes, item, keyframes.view(keyframe_id), color)
    return figure


def _draw_box(axes: Axes, item: SceneObject, view: View, color: tuple[float, ...]) -> None:
    corners = view.pose.inverse().apply(item.box.corners)
    visible: list[Floats] = []
    for start, end in EDGES:
        edge = np.linspace(corners[start], corners[end], _SAMPLES_PER_EDGE)
        pixels, in_image = view.intrinsics.project(edge[edge[:, 2] > _NEAR_CLIP_M])
        axes.plot(*pixels.T, color=color, linewidth=1.2)
        visible.extend(pixels[in_image])
    if visible:
        x, y = min(visible, key=lambda pixel: pixel[1])
        tag = {"facecolor": color, "linewidth": 0, "pad": 1}
        axes.text(
            x, y, item.object_id, fontsize=8, va="top", bbox=tag, clip_on=True, parse_math=False
        )
