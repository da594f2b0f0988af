"""Colour and depth images of a room, ray traced by Embree."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from s_agent_ros.evaluation.room_surfaces import Surface
from s_agent_ros.geometry.arrays import Floats, Ints, Pixels
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose

_GAMMA = 2.2
# Each lamp's position is given as shares of the room's length and width.
_LAMP_PLACES = tuple(product((0.28, 0.72), repeat=2))
_LAMP_BELOW_CEILING_M = 0.4
_LAMP_STRENGTH = 0.42
_LAMP_REACH_M = 3.0  # A lamp is half as bright at this distance.
_AMBIENT_LIGHT = 0.3  # This replaces reflected light, which is not traced.
_SHADOW_STRIDE = 3
_SHADOW_BLUR_CELLS = 0.8
_SHADOW_BIAS_M = 0.004  # Shadow rays end this far off a surface, so that it cannot shadow itself.
_ALBEDO_RANGE = 0.015, 0.85
_MAX_TEXTURE_SIDE_PX = 1024


class Rendering(NamedTuple):
    """The images of one view."""

    rgb: Pixels
    depth_m: Floats
    """The depth along the optical axis, from one ray through the centre of each pixel."""
    incidence_cosine: Floats
    """The cosine between that ray and the normal of the surface that it hits."""


class _Hits(NamedTuple):
    depth_m: Floats
    points: Floats
    normals: Floats
    albedo: Floats
    incidence_cosine: Floats


class Renderer:
    """A ray tracer for matt, opaque surfaces that are lit by four ceiling lamps."""

    def __init__(self, surfaces: Sequence[Surface], room_size_m: Floats) -> None:
        self._surfaces = surfaces
        self._albedos = [_albedo(surface) for surface in surfaces]
        self._scene = EmbreeScene(robust=True)
        for surface in surfaces:
            vertices = np.asarray(surface.vertices, np.float32)
            TriangleMesh(self._scene, vertices, np.asarray(surface.triangles, np.int32))
        places = np.array([(*place, 1) for place in _LAMP_PLACES])
        self._lamps = (places * room_size_m - (0, 0, _LAMP_BELOW_CEILING_M)).astype(np.float32)

    def render(self, intrinsics: Intrinsics, pose: Pose) -> Rendering:
        """Render a view. Half of a pixel's colour comes from its centre, half from its corners."""
        columns, rows = np.meshgrid(np.arange(intrinsics.width), np.arange(intrinsics.height))
        unit_depth = np.ones(rows.shape)
        centers = self._trace(intrinsics.unproject(columns, rows, unit_depth), pose)
        corners = self._trace(intrinsics.unproject(columns + 0.5, rows + 0.5, unit_depth), pose)
        shadow_maps = [self._shadow_map(lamp, centers) for lamp in self._lamps]
        corner_colors = cv2.blur(self._shade(corners, shadow_maps), (2, 2))
        linear = self._shade(centers, shadow_maps) + corner_colors
        rgb = np.rint(255 * (linear / 2).clip(0, 1) ** (1 / _GAMMA)).astype(np.uint8)
        return Rendering(rgb, centers.depth_m, centers.incidence_cosine)

    def _trace(self, optical_rays: Floats, pose: Pose) -> _Hits:
        grid = optical_rays.shape[:2]
        rays = (optical_rays.reshape(-1, 3) @ pose.rotation.T).astype(np.float32)
        eye = pose.position.astype(np.float32)
        hits = self._scene.run(np.tile(eye, (len(rays), 1)), rays, output=1)
        normals = hits["Ng"] / _lengths(hits["Ng"])[:, None]
        cosines = np.einsum("ij,ij->i", normals, rays) / _lengths(rays)
        albedo = np.zeros_like(rays)
        order = np.argsort(hits["geomID"], kind="stable")
        starts = np.searchsorted(hits["geomID"][order], np.arange(len(self._surfaces) + 1))
        for index in np.flatnonzero(np.diff(starts)).tolist():
            on_surface = order[starts[index] : starts[index + 1]]
            albedo[on_surface] = self._albedo_at(
                index, hits["primID"][on_surface], hits["u"][on_surface], hits["v"][on_surface]
            )
        return _Hits(
            hits["tfar"].reshape(grid),
            (eye + rays * hits["tfar"][:, None]).reshape(*grid, 3),
            (normals * -np.sign(cosines)[:, None]).reshape(*grid, 3),
            albedo.reshape(*grid, 3),
            np.abs(cosines).reshape(grid),
        )

    def _albedo_at(self, index: int, triangles: Ints, u: Floats, v: Floats) -> Floats:
        """Return surface `index`'s albedo at barycentric coordinates in the given triangles."""
        surface, albedo = self._surfaces[index], self._albedos[index]
        if surface.texture_uv is None:
            return albedo
        first, second, third = surface.texture_uv[surface.triangles[triangles]].swapaxes(0, 1)
        uv = first + u[:, None] * (second - first) + v[:, None] * (third - first)
        height, width, _ = albedo.shape
        return albedo[
            (uv[:, 1] * height).astype(int) % height, (uv[:, 0] * width).astype(int) % width
        ]

    def _shadow_map(self, lamp: Floats, hits: _Hits) -> Floats:
        """Return 1 in the lamp's light and 0 in shadow. Coarse tracing softens the edges."""
        sparse = np.s_[_SHADOW_STRIDE // 2 :: _SHADOW_STRIDE, _SHADOW_STRIDE // 2 :: _SHADOW_STRIDE]
        points = hits.points[sparse] + _SHADOW_BIAS_M * hits.normals[sparse]
        rays = (points - lamp).reshape(-1, 3)
        reached = self._scene.run(np.tile(lamp, (len(rays), 1)), rays, query="DISTANCE") >= 1
        lit = reached.reshape(points.shape[:2]).astype(np.float32)
        softened = cv2.GaussianBlur(lit, (0, 0), _SHADOW_BLUR_CELLS)
        return np.asarray(cv2.resize(softened, hits.depth_m.shape[::-1]), np.float32)

    def _shade(self, hits: _Hits, shadow_maps: list[Floats]) -> Floats:
        light = _AMBIENT_LIGHT * (1 + 0.3 * hits.normals[..., 2])
        for lamp, lit in zip(self._lamps, shadow_maps, strict=True):
            to_lamp = lamp - hits.points
            distance_m = _lengths(to_lamp)
            cosine = (np.einsum("...i,...i", to_lamp, hits.normals) / distance_m).clip(0)
            light += _LAMP_STRENGTH * lit * cosine / (1 + (distance_m / _LAMP_REACH_M) ** 2)
        return hits.albedo * light[..., None]


def _lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors)).clip(1e-20)


def _albedo(surface: Surface) -> Floats:
    """Return the surface's colour or texture in linear RGB. A large texture is reduced."""
    color = surface.color
    scale = _MAX_TEXTURE_SIDE_PX / max(color.shape)
    if color.ndim == 3 and scale < 1:
        color = np.asarray(
            cv2.resize(color, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8
        )
    return ((color / np.float32(255)) ** _GAMMA).clip(*_ALBEDO_RANGE).astype(np.float32)
