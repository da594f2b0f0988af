"""What comes over the network is mapped or refused, and never spoils the map."""

from array import array
from dataclasses import replace

import pytest
from block_world import observe
from camera_rig import ROOM, WALK
from fuzzing import INTEGERS, NUMBERS, mutated, survives
from rclpy.serialization import deserialize_message, serialize_message

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.mapping.backend import Backend
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.nodes.messages import observation_messages as messages
from s_agent_ros.perception.config import DetectionConfig
from s_agent_ros.perception.perceiver import Perceiver
from s_agent_ros.sensors.tf.odometry import Revision

pytestmark = pytest.mark.ros


def spoil(message, random):
    sighting = random.choice(message.sightings)
    match random.randrange(8):
        case 0 | 1 | 2:
            holder, name = random.choice(
                [(message, it) for it in ("color_jpeg", "depth_png", "features_npz")]
                + [(message, "surface_piece")]
                + [(sighting, "mask_png")]
            )
            setattr(holder, name, array("B", mutated(getattr(holder, name), random)))
        case 3:
            message.pinhole[random.randrange(4)] = random.choice(NUMBERS)
        case 4:
            part = random.choice([message.camera_pose.position, message.camera_pose.orientation])
            part.x = random.choice(NUMBERS)
        case 5:
            sighting.bbox[random.randrange(4)] = random.choice([-5, 0, 199, 2**31 - 1])
        case 6:
            sighting.scores.scores = random.choices(NUMBERS, k=random.randrange(4))
        case _:
            message.floor_z_m = random.choice(NUMBERS)
            message.width = random.choice([message.width, *INTEGERS])


def test_observations(tmp_path, vocabulary):
    perceiver = Perceiver(ROOM.detect, vocabulary, DetectionConfig())
    sent = [messages.observation_to_message(observe(perceiver, ROOM.frame(it))) for it in WALK]
    with open_map(tmp_path / "map.db", create=True) as scene_map:
        backend = Backend(scene_map, ROOM.classify, vocabulary, MemoryConfig())

        def attempt(random):
            original = random.choice(sent)
            spoil(
                message := deserialize_message(serialize_message(original), type(original)), random
            )
            backend.add(messages.observation_from_message(message))

        survives(attempt, 600)
        assert all(len(it.boxes) for _, it in scene_map.keyframes.features("blocks"))
    assert read_scene(tmp_path / "map.db").objects


def test_a_placed_sighting_with_many_labels_arrives_unchanged(vocabulary):
    perceiver = Perceiver(ROOM.detect, vocabulary, DetectionConfig())
    observation = observe(perceiver, ROOM.frame(WALK[0]))
    scores = {label: 0.5**rank for rank, label in enumerate(list(vocabulary.things)[:30])}
    placed = replace(observation.sightings[0], scores=scores, depth_source="plane")
    message = messages.observation_to_message(replace(observation, sightings=(placed,)))
    received = messages.observation_from_message(
        deserialize_message(serialize_message(message), type(message))
    )
    (sighting,) = received.sightings
    assert (sighting.scores, sighting.depth_source) == (scores, "plane")
    assert received.surface_piece == observation.surface_piece


@pytest.mark.parametrize(
    ("stamps_ns", "pose_count", "is_path"),
    [((), 0, False), ((1, 2), 2, False), ((1,), 1, True), ((2, 2), 2, True), ((1, 2), 1, True)],
)
def test_a_revision_that_does_not_add_up(stamps_ns, pose_count, is_path):
    message = messages.revision_to_message(Revision(0, stamps_ns, (Pose(),) * pose_count, is_path))
    with pytest.raises(InputError, match="one pose for each of its stamps"):
        messages.revision_from_message(message)
