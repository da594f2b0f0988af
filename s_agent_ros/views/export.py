"""The export of objects as CSV and PLY files."""

import csv
import io
from collections.abc import Mapping, Sequence
from urllib.parse import quote

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.box import EDGES
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.views.colors import color_of

_COLUMNS = (
    "object_id,class,status,confirmed,source,depth_source,views,unit,"
    "x,y,z,extent_x,extent_y,extent_z,qx,qy,qz,qw,uncertainty,probability"
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_VERTEX = np.dtype([("xyz", "<f8", 3), ("rgb", "u1", 3), ("object", "<i4"), ("is_edge", "u1")])
_VERTEX_PROPERTIES = (
    *(f"double {axis}" for axis in "xyz"),
    *(f"uchar {part}" for part in ("red", "green", "blue")),
    "int object",
    "uchar is_edge",
)
_POINTS_PER_EDGE = 40


def as_csv(objects: Sequence[SceneObject], unit: str) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(_COLUMNS.split(","))
    for item in objects:
        box = item.box
        is_from_camera = item.source == "camera"
        numbers = *box.center, *box.extent, *box.pose.quaternion_xyzw, item.uncertainty_m
        writer.writerow(
            [
                *map(_escape_formula, (item.object_id, item.class_name)),
                item.status,
                item.confirmed,
                item.source,
                item.depth_source if is_from_camera else "",
                len(item.visual_clues) if is_from_camera else 0,
                unit,
                *(f"{number:.4f}" for number in numbers),
                f"{item.label_agreement:.2f}" if is_from_camera and not item.is_unknown else "",
            ]
        )
    return file.getvalue().encode()


def as_ply(objects: Sequence[SceneObject], surfaces: Mapping[str, Floats], unit: str) -> bytes:
    """Export each object's measured points and its box's edges, in the colour of its class."""
    parts = [np.zeros(0, _VERTEX)]
    for number, item in enumerate(objects):
        starts, ends = item.box.corners[np.transpose(EDGES)]
        edges = np.linspace(starts, ends, _POINTS_PER_EDGE).reshape(-1, 3)
        points = np.vstack([edges, surfaces.get(item.object_id, np.empty((0, 3)))])
        part = np.zeros(len(points), _VERTEX)
        part["xyz"] = points
        part["rgb"] = color_of(item.class_name)
        part["object"] = number
        part["is_edge"][: len(edges)] = 1
        parts.append(part)
    vertices = np.concatenate(parts)
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment unit {unit}",
        *(
            f"comment object {number} {quote(item.object_id)}"
            for number, item in enumerate(objects)
        ),
        f"element vertex {len(vertices)}",
        *(f"property {declaration}" for declaration in _VERTEX_PROPERTIES),
        "end_header\n",
    ]
    return "\n".join(header).encode() + vertices.tobytes()


def _escape_formula(cell: str) -> str:
    """Quote a cell that a spreadsheet would otherwise run as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell
