"""Object clouds, the floor map and images as the messages that RViz draws."""

from array import array
from collections.abc import Mapping

import numpy as np
from nav_msgs.msg import MapMetaData, OccupancyGrid
from sensor_msgs.msg import Image, PointCloud2, PointField

from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.floor_map import FloorMap
from s_agent_ros.nodes.messages.geometry_messages import header, pose_to_message
from s_agent_ros.sensors.frame import Message
from s_agent_ros.views.colors import color_of

_POINT_DTYPE = np.dtype([("xyz", "<f4", 3), ("bgra", "u1", 4)])
_MAX_POINTS = 500_000


def clouds_to_message(surfaces: Mapping[str, Floats], frame: str) -> Message:
    """Build one point cloud, in which each object's colour is derived from its id."""
    stride = sum(map(len, surfaces.values())) // _MAX_POINTS + 1
    parts = [np.zeros(0, _POINT_DTYPE)]
    for object_id, surface in surfaces.items():
        part = np.zeros(len(surface[::stride]), _POINT_DTYPE)
        part["xyz"] = surface[::stride]
        part["bgra"] = (*color_of(object_id)[::-1], 0)
        parts.append(part)
    points = np.concatenate(parts)
    return PointCloud2(
        header=header(frame),
        height=1,
        width=len(points),
        fields=[
            PointField(name=name, offset=4 * number, datatype=PointField.FLOAT32, count=1)
            for number, name in enumerate(("x", "y", "z", "rgb"))
        ],
        point_step=_POINT_DTYPE.itemsize,
        row_step=points.nbytes,
        data=array("B", points.tobytes()),
        is_dense=True,
    )


def floor_to_message(floor: FloorMap, robot_height_m: float, frame: str) -> Message:
    height, width = floor.grid.shape
    corner = pose_to_message(Pose(np.array([*floor.grid.origin, floor.floor_z_m])))
    return OccupancyGrid(
        header=header(frame),
        info=MapMetaData(
            resolution=float(floor.grid.cell_m), width=width, height=height, origin=corner
        ),
        data=array("b", floor.cells(robot_height_m).tobytes()),
    )


def image_to_message(color: Pixels, frame: str, stamp_ns: int) -> Message:
    height, width, _ = color.shape
    return Image(
        header=header(frame, stamp_ns),
        height=height,
        width=width,
        encoding="rgb8",
        step=3 * width,
        data=array("B", color.tobytes()),
    )
