import cv2
import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from rosbags.interfaces import QosDurability

from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.bag_writer import CAMERA_INFO_TOPIC, COLOR_TOPIC, DEPTH_TOPIC, BagWriter
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose

INTRINSICS = Intrinsics(fx=10, fy=11, cx=2.5, cy=0.5, width=6, height=2)
STAMP_NS = 12_500_000_000


@pytest.fixture
def bag_dir(tmp_path):
    red = np.full((2, 6, 3), (250, 0, 0), np.uint8)
    depth_m = np.tile([1.2346, np.nan, np.inf, -1, 70, 0], (2, 1))
    looking_north = Pose.looking_at((1, 2, 3), (1, 5, 3))
    with BagWriter(tmp_path / "bag") as bag:
        bag.write(red, depth_m, INTRINSICS, looking_north, STAMP_NS)
    return tmp_path / "bag"


@pytest.fixture
def messages(bag_dir):
    with AnyReader([bag_dir]) as reader:
        return {
            connection.topic: reader.deserialize(data, connection.msgtype)
            for connection, _, data in reader.messages()
        }


def test_colour_keeps_its_channel_order(messages):
    bgr = cv2.imdecode(messages[COLOR_TOPIC].data, cv2.IMREAD_COLOR)
    assert bgr[0, 0].tolist() == pytest.approx([0, 0, 250], abs=3)


def test_depth_is_in_millimetres_with_zero_for_what_cannot_be_stored(messages):
    depth_mm = cv2.imdecode(messages[DEPTH_TOPIC].data[12:], cv2.IMREAD_UNCHANGED)
    assert depth_mm[0].tolist() == [1235, 0, 0, 0, 0, 0]


def test_camera_info_holds_the_intrinsics_and_the_stamp(messages):
    info = messages[CAMERA_INFO_TOPIC]
    assert info.k.tolist() == [10, 0, 2.5, 0, 11, 0.5, 0, 0, 1]
    assert (info.width, info.height) == (6, 2)
    assert (info.header.stamp.sec, info.header.stamp.nanosec) == (12, 500_000_000)


def test_transforms_lead_from_the_map_through_a_body_frame_to_the_image(messages):
    chain = [*messages["/tf"].transforms, *messages["/tf_static"].transforms]
    assert [link.header.frame_id for link in chain] == ["map", "odom", "camera_link"]
    assert chain[-1].child_frame_id == messages[COLOR_TOPIC].header.frame_id
    turn = chain[1].transform.rotation
    assert (turn.x, turn.y, turn.z, turn.w) == pytest.approx((0, 0, 0.5**0.5, 0.5**0.5))


def test_only_static_transforms_are_latched(bag_dir):
    with AnyReader([bag_dir]) as reader:
        latched = [
            connection.topic
            for connection in reader.connections
            if connection.ext.offered_qos_profiles[0].durability == QosDurability.TRANSIENT_LOCAL
        ]
    assert latched == ["/tf_static"]


def test_an_existing_bag_is_not_overwritten(bag_dir):
    with pytest.raises(InputError, match="exists already"):
        BagWriter(bag_dir)
