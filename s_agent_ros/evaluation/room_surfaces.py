"""A furnished room as coloured triangles in the map frame."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

import numpy as np
import trimesh
from scipy.ndimage import gaussian_filter

from s_agent_ros.evaluation.furnished_room import FurnishedRoom, PlacedFurniture
from s_agent_ros.evaluation.furniture_catalogue import FurnitureModel
from s_agent_ros.geometry.arrays import Floats, Ints, Pixels

_WALL_RGB = (214, 208, 196)
_UNPAINTED_RGB = (200, 200, 200)
_OAK_RGB = (170, 134, 98)
_FLOOR_PIXELS_PER_M = 250
_PLANK_WIDTH_PX = 40
_PLANK_LENGTH_PX = 350


@dataclass(frozen=True, eq=False)
class Surface:
    """A triangle mesh with one material."""

    vertices: Floats
    triangles: Ints
    color: Pixels
    """One sRGB colour, or an sRGB image if there are texture coordinates."""
    texture_uv: Floats | None = None
    """Each vertex's coordinates from the image's top left corner. The image repeats."""


def room_surfaces(room: FurnishedRoom) -> list[Surface]:
    surfaces = [_floor(room.size_m), _walls_and_ceiling(room.size_m)]
    for placed in room.furniture:
        surfaces += _furniture_surfaces(placed)
    return surfaces


def _furniture_surfaces(placed: PlacedFurniture) -> list[Surface]:
    """Stretch the model's meshes to fill its box exactly, because mesh files have any scale."""
    parts = _read_parts(placed.model)
    upright_vertices = [part.vertices @ placed.model.mesh_rotation.T for part in parts]
    all_vertices = np.vstack(upright_vertices)
    middle = (all_vertices.min(axis=0) + all_vertices.max(axis=0)) / 2
    stretch = placed.box.extent / np.ptp(all_vertices, axis=0)
    return [
        Surface(placed.box.pose.apply((vertices - middle) * stretch), part.faces, *_material(part))
        for part, vertices in zip(parts, upright_vertices, strict=True)
    ]


def _read_parts(model: FurnitureModel) -> list[Any]:
    """Return one mesh for each of the model's materials."""
    model_folder = model.mesh_member.rpartition("/")[0] + "/"
    with ZipFile(model.library) as archive, TemporaryDirectory() as scratch:
        members = [name for name in archive.namelist() if name.startswith(model_folder)]
        archive.extractall(scratch, members)
        scene = trimesh.load_scene(Path(scratch, model.mesh_member), process=False)
    parts = [part for part in scene.geometry.values() if isinstance(part, trimesh.Trimesh)]
    for part in parts:
        part.remove_unreferenced_vertices()
    return sorted(parts, key=lambda part: part.vertices.tobytes())


def _material(part: Any) -> tuple[Pixels, Floats | None]:
    """Return the mesh's colour or texture, and its texture coordinates if it has a texture."""
    material = getattr(part.visual, "material", None)
    if material is None:
        return np.array(_UNPAINTED_RGB, np.uint8), None
    if material.image is None or part.visual.uv is None:
        return material.diffuse[:3], None
    return np.array(material.image.convert("RGB")), part.visual.uv * (1, -1) + (0, 1)


def _walls_and_ceiling(size_m: Floats) -> Surface:
    shell = trimesh.creation.box(bounds=[np.zeros(3), size_m])
    not_floor = shell.face_normals[:, 2] > -0.5
    return Surface(shell.vertices, shell.faces[not_floor], np.array(_WALL_RGB, np.uint8))


def _floor(size_m: Floats) -> Surface:
    corners = np.array([[0.0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
    columns, rows = np.ceil(size_m[:2] * _FLOOR_PIXELS_PER_M).astype(int)
    triangles = np.array([[0, 1, 2], [0, 2, 3]])
    return Surface(corners * size_m, triangles, _plank_image(rows, columns), corners[:, :2])


def _plank_image(rows: int, columns: int) -> Pixels:
    random = np.random.default_rng(0)
    y, x = np.mgrid[:rows, :columns]
    course, across = np.divmod(y, _PLANK_WIDTH_PX)
    stagger_px = random.integers(_PLANK_LENGTH_PX, size=course.max() + 1)
    plank, along = np.divmod(x + stagger_px[course], _PLANK_LENGTH_PX)

    tone = random.uniform(0.88, 1.08, (course.max() + 1, plank.max() + 1))[course, plank]
    grain = gaussian_filter(random.normal(size=(rows, columns)), sigma=(1, 25))
    joints = np.where((across == 0) | (along == 0), 0.65, 1)
    brightness = (tone + 0.04 * grain / grain.std()) * joints
    return np.clip(brightness[..., None] * _OAK_RGB, 0, 255).astype(np.uint8)
