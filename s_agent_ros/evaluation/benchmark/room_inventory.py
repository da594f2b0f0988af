"""A rendered room's truth as an inventory, so that the judge can be fitted on the room too."""

import json
from pathlib import Path

import numpy as np

from s_agent_ros.evaluation.benchmark.map_scores import Truth
from s_agent_ros.support.user_files import write_file

_MIN_LARGE_M = 0.5
# A model may include several of a part, such as a sofa's pillows.
_LABELS_PER_PART = 4


def save_inventory(truth: Truth, path: Path) -> None:
    labels = []
    for item in truth.objects:
        size = "large" if item.box.extent.max() >= _MIN_LARGE_M else "small"
        place = {"center_3d": item.box.center.round(3).tolist(), "size": size}
        labels.append({"class": item.class_name, **place})
        anywhere_in_it = {"radius_m": float(np.linalg.norm(item.box.extent) / 2), "optional": True}
        for part in truth.parts.get(item.object_id, ()):
            labels += [{"class": part, **place, **anywhere_in_it}] * _LABELS_PER_PART
    write_file(path, json.dumps({"objects": labels}).encode())
