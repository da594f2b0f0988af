"""Helpers that tests in several folders share."""

import os
import subprocess
import sys

import numpy as np
import pytest

from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.objects import SceneObject

CABINET_PINHOLE = (535.4, 539.2, 320.1, 247.6)
# Root ignores file permissions unless it gives up these capabilities.
OBEYING_PERMISSIONS = (
    ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
)


def run_limited(limit, *arguments):
    """Run `s-agent` in a process of its own, under a command that limits what it may do."""
    command = [*limit, sys.executable, "-B", "-m", "s_agent_ros", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def require(available, reason):
    """Skip for a missing prerequisite, except in CI, where nothing may be missing."""
    if not available:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def placed(object_id, center, extent=(0.4, 0.4, 0.4), yaw_deg=0, **fields):
    """An object whose class is its id less the number."""
    box = Box(Pose.from_yaw(center, np.radians(yaw_deg)), np.array(extent, float))
    return SceneObject(object_id, object_id.rpartition("_")[0].replace("_", " "), box, **fields)


def named(objects):
    """Leave out the unknown objects, which stand in for whatever no label fits."""
    return [item for item in objects if not item.is_unknown]


def of_class(scene, class_name):
    return [item for item in scene.confirmed_objects if item.class_name == class_name]
