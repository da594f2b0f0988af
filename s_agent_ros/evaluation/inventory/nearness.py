"""Guessing whether an object and a label that do not match are the same thing all the same."""

import numpy as np

from s_agent_ros.evaluation.inventory.labels import Label
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.vocabulary.vocabulary import Vocabulary

# A box covers only the surfaces that were seen, so a centre may be this share of its reach outside.
_SLACK_SHARE_OF_REACH = 0.3
# An object of the right class that is up to this many reaches away is the thing, badly placed.
_MAX_REACHES_OFF = 2.0
# An object that is this many times too long or too short for a class is its support or its part.
_MAX_SIZE_FACTOR = 2.0


def holds(item: SceneObject, label: Label) -> bool:
    """Return whether the object's box holds the label's centre."""
    return item.box.contains(np.array(label.center_3d), _SLACK_SHARE_OF_REACH * label.reach_m)


def is_near(item: SceneObject, label: Label) -> bool:
    return label.distance_m(item) <= _MAX_REACHES_OFF * label.reach_m or holds(item, label)


def could_be(item: SceneObject, label: Label, vocabulary: Vocabulary) -> bool:
    """Return whether the object has the label's place and size, whatever its class is."""
    if not (label.reaches(item) and holds(item, label)):
        return False
    sizes_m = vocabulary.object_class(vocabulary.class_of(label.class_name)).size_m
    if sizes_m is None:
        return True
    longest_m = float(item.box.extent.max())
    return sizes_m[0] / _MAX_SIZE_FACTOR <= longest_m <= sizes_m[1] * _MAX_SIZE_FACTOR
