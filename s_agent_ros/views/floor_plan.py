"""The floor map with the regions and objects on it, as a picture."""

import io

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, ScaledTranslation

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.memory.scene.floor_map import FREE, OCCUPIED, UNSEEN, FloorMap
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.sensors.codecs.images import decode_color_file
from s_agent_ros.views.colors import UNKNOWN_COLOR

# The palette's grey is left out, so that no named object looks unknown.
_CLASS_COLORS = [colormaps["tab10"](number) for number in range(10) if number != 7]
_ARROW_LENGTH_M = 0.4
_LABEL_STRIP_HALF_WIDTH_M = 0.1
_LABEL_SHIFTS_LINES = (0, 1, -1, 2, -2)
# A picture with more labels is unreadable anyway, and comparing them all would be slow.
_MAX_LABELS_SEPARATED = 200
_SHADES = {"free": (FREE, 1.0), "occupied": (OCCUPIED, 0.45), "unseen": (UNSEEN, 0.85)}


def draw_floor(scene: Scene, floor: FloorMap | None) -> Figure:
    """Draw the regions and the confirmed objects, over the floor's cells if they are given."""
    figure = Figure(figsize=(10, 10), dpi=110, layout="constrained")
    unit = scene.provenance.unit
    axes = figure.add_subplot(aspect="equal", xlabel=f"x ({unit})", ylabel=f"y ({unit})")
    objects = scene.confirmed_objects
    unknown = f" and {len(scene.index.unknown)} unknown" if scene.index.unknown else ""
    title = f"{len(scene.index.named)} objects{unknown} in the frame '{scene.frame}'"
    axes.set_title(title, parse_math=False)
    if floor:
        _draw_cells(axes, floor)
    for name, outline in scene.regions.items():
        axes.fill(*np.transpose(outline), facecolor="none", edgecolor="tab:blue", linestyle=":")
        axes.text(*outline[0], name, color="tab:blue", parse_math=False)
    classes = sorted({item.class_name for item in scene.index.named})
    for item in sorted(objects, key=lambda item: -np.prod(item.box.extent[:2])):
        if item.is_unknown:
            _draw_object(axes, item, UNKNOWN_COLOR)
        else:
            _draw_object(
                axes, item, _CLASS_COLORS[classes.index(item.class_name) % len(_CLASS_COLORS)]
            )
    _separate_labels(figure, axes)
    return figure


def pixels_of(figure: Figure) -> Pixels:
    file = io.BytesIO()
    figure.savefig(file, format="png", bbox_inches="tight")
    return decode_color_file(file.getvalue())


def _separate_labels(figure: Figure, axes: Axes) -> None:
    """Move each label that would cover an earlier one up or down by a few lines."""
    axes.autoscale_view()
    axes.apply_aspect()
    taken: list[Bbox] = []
    for label in axes.texts[:_MAX_LABELS_SEPARATED]:
        box = label.get_window_extent()
        for lines in _LABEL_SHIFTS_LINES:
            shifted = box.translated(0, lines * box.height)
            if not shifted.count_overlaps(taken):
                shift_in = lines * box.height / figure.dpi
                shift = ScaledTranslation(0, shift_in, figure.dpi_scale_trans)
                label.set_transform(axes.transData + shift)
                box = shifted
                break
        taken.append(box)


def _draw_cells(axes: Axes, floor: FloorMap) -> None:
    shades = np.zeros(floor.cells.shape)
    for name, (state, shade) in _SHADES.items():
        shades[floor.cells == state] = shade
        axes.fill([], [], facecolor=str(shade), edgecolor="0.3", label=name)
    left, bottom = floor.origin
    right, top = floor.origin + np.multiply(floor.cells.shape[::-1], floor.cell_m)
    axes.imshow(shades, "gray", vmin=0, vmax=1, origin="lower", extent=(left, right, bottom, top))
    axes.legend(loc="lower right")


def _draw_object(axes: Axes, item: SceneObject, color: tuple[float, ...]) -> None:
    outline = shapely.get_coordinates(item.box.footprint)
    line_style = "-" if item.status == "tracked" else "--"
    axes.fill(*outline.T, facecolor=(*color[:3], 0.2), edgecolor=color, linestyle=line_style)
    x, y, _ = item.box.center
    if item.orientation:
        ahead_x, ahead_y, _ = np.multiply(item.orientation, _ARROW_LENGTH_M)
        axes.arrow(x, y, ahead_x, ahead_y, color=color, head_width=0.06)
    # The label goes on the outline above the centre, since stacked objects share their centres.
    margin_m = _LABEL_STRIP_HALF_WIDTH_M
    strip = shapely.box(x - margin_m, y - margin_m, x + margin_m, outline[:, 1].max() + margin_m)
    *_, edge_y = item.box.footprint.intersection(strip).bounds
    axes.text(
        x,
        edge_y,
        item.object_id,
        ha="center",
        va="bottom",
        color="0.3" if item.is_unknown else "black",
        fontsize=8,
        parse_math=False,
    )
