"""Colour and depth images of a room, path traced by Mitsuba."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import mitsuba as mi
import numpy as np

from s_agent_ros.evaluation.room_surfaces import Surface
from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose

_GAMMA = 2.2
_SAMPLES_PER_PIXEL = 6
_CEILING_RADIANCE = 1.5
# Stands in for the bounces that are not traced, which would cost time and add noise.
_AMBIENT_LIGHT = 0.3
# Mitsuba seeds its samples by block, and would otherwise size blocks by the number of cores.
_BLOCK_SIZE_PX = 32
_OPTICAL_TO_MITSUBA_AXES = np.diag([-1.0, -1, 1])

_SMOOTHING_STEPS_PX = (1, 2, 4, 8)
_SAME_PLANE_M = 0.01
_SAME_NORMAL = 0.35


class Renderer:
    """Every surface is matt and opaque, and the whole ceiling is the lamp."""

    def __init__(self, surfaces: Sequence[Surface], room_size_m: Floats) -> None:
        # The vectorised variants need a GPU, or abort with the LLVM that some systems ship.
        mi.set_variant("scalar_rgb")
        meshes = {f"surface_{index}": _mesh(surface) for index, surface in enumerate(surfaces)}
        # The "aov" integrator slows with each top-level shape, so the meshes go in as one.
        self._scene = mi.load_dict(
            {
                "type": "scene",
                "lamp": _lamp(room_size_m),
                "meshes": {"type": "shapegroup", **meshes},
                "room": {"type": "instance", "meshes": {"type": "ref", "id": "meshes"}},
            }
        )

    def depth_m(self, intrinsics: Intrinsics, pose: Pose) -> Floats:
        """Along the optical axis, from one ray through the very centre of each pixel."""
        centre_ray = {"type": "stratified", "sample_count": 1, "jitter": False}
        integrator = {"type": "aov", "aovs": "point:position"}
        points = self._trace(integrator, centre_ray, intrinsics, pose)
        return pose.inverse().apply(points[..., -3:])[..., 2]

    def rgb(self, intrinsics: Intrinsics, pose: Pose) -> Pixels:
        """Few samples give sharp textures but noisy light, so the light is smoothed apart."""
        sampler = {"type": "multijitter", "sample_count": _SAMPLES_PER_PIXEL}
        geometry = {"type": "aov", "aovs": "albedo:albedo,point:position,normal:geo_normal"}
        albedo, points, normals = np.dsplit(
            self._trace(geometry, sampler, intrinsics, pose)[..., -9:], 3
        )
        radiance = self._trace({"type": "direct"}, sampler, intrinsics, pose)
        light = radiance.sum(axis=2) / np.maximum(albedo.sum(axis=2), 1e-4)
        light = _smooth_along_surfaces(light, points, normals) + _AMBIENT_LIGHT
        linear = np.clip(albedo * light[..., None], 0, 1)
        return np.rint(255 * linear ** (1 / _GAMMA)).astype(np.uint8)

    def _trace(
        self,
        integrator: dict[str, Any],
        sampler: dict[str, Any],
        intrinsics: Intrinsics,
        pose: Pose,
    ) -> Floats:
        image = mi.render(
            self._scene,
            sensor=_sensor(sampler, intrinsics, pose),
            integrator=mi.load_dict({**integrator, "block_size": _BLOCK_SIZE_PX}),
        )
        return np.array(image)


def _sensor(sampler: dict[str, Any], intrinsics: Intrinsics, pose: Pose) -> Any:
    width, height = intrinsics.width, intrinsics.height
    if not np.isclose(intrinsics.fx, intrinsics.fy):
        raise ValueError("Mitsuba's camera has square pixels: fx must equal fy.")
    to_world = np.eye(4)
    to_world[:3] = np.column_stack([pose.rotation @ _OPTICAL_TO_MITSUBA_AXES, pose.position])
    return mi.load_dict(
        {
            "type": "perspective",
            "fov": float(np.degrees(2 * np.arctan(width / 2 / intrinsics.fx))),
            "principal_point_offset_x": 0.5 - (intrinsics.cx + 0.5) / width,
            "principal_point_offset_y": 0.5 - (intrinsics.cy + 0.5) / height,
            "to_world": mi.ScalarTransform4f(to_world.tolist()),
            "sampler": sampler,
            "film": {"type": "hdrfilm", "width": width, "height": height, "f": {"type": "box"}},
        }
    )


def _lamp(room_size_m: Floats) -> dict[str, Any]:
    half_x, half_y, height = room_size_m * (0.5, 0.5, 1)
    # A tenth of a millimetre below the ceiling, which would otherwise hide it.
    to_world = mi.ScalarTransform4f().translate([half_x, half_y, height - 1e-4])
    return {
        "type": "rectangle",
        "to_world": to_world.scale([half_x, half_y, 1]),
        "flip_normals": True,
        "bsdf": {"type": "diffuse", "reflectance": 0.8},
        "emitter": {"type": "area", "radiance": {"type": "rgb", "value": _CEILING_RADIANCE}},
    }


def _mesh(surface: Surface) -> Any:
    # Pure black would leave no trace of the light that falls on it.
    albedo = np.clip((surface.color / 255) ** _GAMMA, 0.005, 0.85).astype(np.float32)
    reflectance = (
        {"type": "rgb", "value": albedo.tolist()}
        if surface.texture_uv is None
        else {"type": "bitmap", "bitmap": mi.Bitmap(albedo), "raw": True}
    )
    properties = mi.Properties()
    properties["bsdf"] = mi.load_dict(
        {"type": "twosided", "side": {"type": "diffuse", "reflectance": reflectance}}
    )
    mesh = mi.Mesh(
        "surface",
        len(surface.vertices),
        len(surface.triangles),
        props=properties,
        has_vertex_texcoords=surface.texture_uv is not None,
    )
    buffers = mi.traverse(mesh)
    buffers["vertex_positions"] = np.array(surface.vertices, np.float32).ravel()
    buffers["faces"] = np.array(surface.triangles, np.uint32).ravel()
    if surface.texture_uv is not None:
        buffers["vertex_texcoords"] = np.array(surface.texture_uv, np.float32).ravel()
    buffers.update()
    return mesh


def _smooth_along_surfaces(light: Floats, points: Floats, normals: Floats) -> Floats:
    """An edge-avoiding à-trous filter: averages only pixels that lie on one plane."""
    rows, columns = light.shape
    guide = np.concatenate([points, normals], axis=2).transpose(2, 0, 1).copy()
    for step in _SMOOTHING_STEPS_PX:
        padded_light = np.pad(light, step, mode="edge")
        padded_guide = np.pad(guide, ((0, 0), (step, step), (step, step)), mode="edge")
        total, total_weight = np.zeros_like(light), np.zeros_like(light)
        for top, left in product((0, step, 2 * step), repeat=2):
            window = np.s_[..., top : top + rows, left : left + columns]
            offset_m, turn = np.split(padded_guide[window] - guide, 2)
            off_plane = (offset_m * guide[3:]).sum(axis=0) / _SAME_PLANE_M
            weight = np.exp(-(off_plane**2) - (turn**2).sum(axis=0) / _SAME_NORMAL**2)
            total += weight * padded_light[window]
            total_weight += weight
        light = total / total_weight
    return light
