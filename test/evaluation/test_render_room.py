import json
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
import typer
from rosbags.highlevel import AnyReader
from support import require
from typer.testing import CliRunner

from s_agent_ros import evaluation
from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.bag_writer import CAMERA_INFO_TOPIC, DEPTH_TOPIC
from s_agent_ros.evaluation.camera_path import camera_intrinsics, camera_poses
from s_agent_ros.evaluation.furnished_room import furnish
from s_agent_ros.evaluation.furniture_catalogue import DEBIAN_FURNITURE_DIR, read_catalogue
from s_agent_ros.evaluation.model_credits import credits_markdown
from s_agent_ros.evaluation.render_room import main, render_room
from s_agent_ros.evaluation.room_layout import RoomLayout, read_layout
from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.pose import Pose

DEMO_DIR = Path(evaluation.__file__).parent / "demo_room"
# Depth is stored to the nearest millimetre.
TOLERANCE_M = 0.001

CHAIR = {
    "id": "chair_1",
    "class": "chair",
    "model": "Blend Swap CC-BY#plaidChair",
    "at_m": [2.2, 1.5],
    "heading_deg": 150,
}
CAMERA = {
    "size_px": [96, 72],
    "frame_count": 2,
    "waypoints": [
        {"at_m": [0.5, 1.5], "heading_deg": 0, "tilt_down_deg": 25},
        {"at_m": [1.2, 0.3], "heading_deg": 50, "tilt_down_deg": 25},
    ],
}
TINY_ROOM = {"size_m": [3, 3, 2.5], "furniture": [CHAIR], "camera": CAMERA}


@pytest.fixture(scope="module")
def catalogue():
    require(DEBIAN_FURNITURE_DIR.is_dir(), "needs the Debian package sweethome3d-furniture")
    return read_catalogue()


@pytest.fixture(scope="module")
def tiny_dir(catalogue, tmp_path_factory):
    require(find_spec("embreex") and find_spec("trimesh"), "needs the `render` extra")
    out_dir = tmp_path_factory.mktemp("tiny")
    render_room(RoomLayout(**TINY_ROOM), out_dir)
    return out_dir


def read_frames(recording_dir):
    """Each frame's depth, intrinsics and optical pose, from the bag alone."""
    messages = defaultdict(list)
    with AnyReader([recording_dir / "bag"]) as reader:
        for connection, _, data in reader.messages():
            messages[connection.topic].append(reader.deserialize(data, connection.msgtype))
    frames = []
    for image, info, tf in zip(
        messages[DEPTH_TOPIC], messages[CAMERA_INFO_TOPIC], messages["/tf"], strict=True
    ):
        pose = Pose()
        for link in [*tf.transforms, *messages["/tf_static"][0].transforms]:
            t, q = link.transform.translation, link.transform.rotation
            pose = pose @ Pose.from_quaternion((t.x, t.y, t.z), (q.x, q.y, q.z, q.w))
        depth_m = cv2.imdecode(image.data[12:], cv2.IMREAD_UNCHANGED) / 1000
        frames.append((depth_m, Intrinsics(*info.k[[0, 4, 2, 5]], info.width, info.height), pose))
    return frames


def read_truth(recording_dir):
    return json.loads((recording_dir / "truth.json").read_text())


def box_of(item):
    return Box(Pose.from_quaternion(item["center_3d"], item["rotation"]), np.array(item["extent"]))


def inside(box, points):
    return (np.abs(box.pose.inverse().apply(points)) <= box.extent / 2 + TOLERANCE_M).all(axis=1)


def assert_depth_agrees_with_truth(recording_dir, room_size_m, stride):
    points = np.vstack(
        [
            DepthView(pose, intrinsics, depth_m).sampled(stride)
            for depth_m, intrinsics, pose in read_frames(recording_dir)
        ]
    )
    wall_distance_m = np.minimum(points, room_size_m - points).min(axis=1)
    assert wall_distance_m.min() > -TOLERANCE_M
    furniture_points = points[wall_distance_m > TOLERANCE_M]

    is_in_a_box = np.zeros(len(furniture_points), bool)
    for item in read_truth(recording_dir)["objects"]:
        box = box_of(item)
        in_box = inside(box, furniture_points)
        is_in_a_box |= in_box
        own_points = furniture_points[in_box]
        seen_share = np.ptp(box.pose.inverse().apply(own_points), axis=0) / box.extent
        # The side that faces a wall is never seen, so only one horizontal side need be filled.
        assert min(seen_share[:2].max(), seen_share[2]) > 0.85, item["object_id"]
        if item["class"] in ("chair", "sofa"):
            backrest = own_points[own_points[:, 2] > 0.85 * box.extent[2]].mean(axis=0)
            assert (backrest - box.center) @ item["orientation"] < -0.1, item["object_id"]
    assert is_in_a_box.all()


def test_rendered_depth_agrees_with_the_truth_box(tiny_dir):
    assert_depth_agrees_with_truth(tiny_dir, TINY_ROOM["size_m"], stride=1)


def test_rendering_twice_gives_the_same_bytes(tiny_dir, tmp_path):
    render_room(RoomLayout(**TINY_ROOM), tmp_path)
    assert (tmp_path / "bag/bag.mcap").read_bytes() == (tiny_dir / "bag/bag.mcap").read_bytes()


def test_an_earlier_recording_is_not_overwritten(tiny_dir):
    with pytest.raises(InputError, match="exists already"):
        render_room(RoomLayout(**TINY_ROOM), tiny_dir)


def test_the_demo_is_small_enough_to_ship():
    assert sum(path.stat().st_size for path in DEMO_DIR.rglob("*")) < 8_000_000


def test_the_demo_truth_and_credits_match_its_layout(catalogue):
    room = furnish(read_layout(DEMO_DIR / "layout.yaml"), catalogue)
    assert read_truth(DEMO_DIR) == room.object_list()
    assert (DEMO_DIR / "CREDITS.md").read_text(encoding="utf-8") == credits_markdown(room)


def test_the_demo_bag_follows_its_layouts_camera():
    camera = read_layout(DEMO_DIR / "layout.yaml").camera
    planned_poses = camera_poses(camera).values()
    for (_, intrinsics, pose), planned in zip(read_frames(DEMO_DIR), planned_poses, strict=True):
        assert intrinsics.matrix == pytest.approx(camera_intrinsics(camera).matrix)
        assert pose.position == pytest.approx(planned.position)
        assert pose.rotation == pytest.approx(planned.rotation, abs=1e-9)


def test_the_demo_depth_agrees_with_its_truth():
    assert_depth_agrees_with_truth(DEMO_DIR, read_layout(DEMO_DIR / "layout.yaml").size_m, stride=6)


def test_the_demo_frames_every_object_whole_five_times():
    camera = read_layout(DEMO_DIR / "layout.yaml").camera
    intrinsics, poses = camera_intrinsics(camera), camera_poses(camera).values()
    for item in read_truth(DEMO_DIR)["objects"]:
        box = box_of(item)
        whole_views = sum(
            intrinsics.project(pose.inverse().apply(box.corners))[-1].all()
            for pose in poses
            if 1.2 <= pose.distance_m(box.pose) <= 3.5
        )
        assert whole_views >= 5, item["object_id"]


def test_an_object_rests_on_its_supports_surface(catalogue):
    backpack = {**CHAIR, "id": "bag", "model": "Blend Swap CC-BY#backpack", "stands_on": "chair_1"}
    layout = RoomLayout(**{**TINY_ROOM, "furniture": [{**CHAIR, "scale": 2}, backpack]})
    seat_height_m = 2 * 0.466
    box = furnish(layout, catalogue).furniture[1].box
    assert box.corners[:, 2].min() == pytest.approx(seat_height_m)


def run_command(tmp_path, layout_text, *options):
    app = typer.Typer()
    app.command()(main)
    (tmp_path / "layout.yaml").write_text(layout_text)
    result = CliRunner().invoke(
        app, [str(tmp_path / "layout.yaml"), str(tmp_path / "out"), *options]
    )
    assert result.exit_code == 2
    assert not (tmp_path / "out").exists()
    return result.output


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"size_m": [3, -3, 2.5]}, "'size_m.1': Input should be greater than 0"),
        ({"furniture": [{**CHAIR, "heading": 3}]}, "unknown key 'furniture.0.heading'"),
        ({"furniture": [CHAIR, CHAIR]}, "the id chair_1 is used twice"),
        ({"furniture": [{**CHAIR, "stands_on": "rug"}]}, "stands on rug, which is not listed"),
        ({"camera": {**CAMERA, "waypoints": []}}, "List should have at least 2"),
    ],
)
def test_a_malformed_layout_names_its_error(tmp_path, change, message):
    assert message in run_command(tmp_path, json.dumps({**TINY_ROOM, **change}))


@pytest.mark.parametrize(
    ("text", "message"), [("size_m: [3, 3", "is not valid YAML"), ("", "'size_m': Field required")]
)
def test_a_file_that_holds_no_layout_is_refused(tmp_path, text, message):
    assert message in run_command(tmp_path, text)


@pytest.mark.usefixtures("catalogue")
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"furniture": [{**CHAIR, "model": "Scopia#chiar"}]}, "Similar ids: Scopia#chair"),
        ({"furniture": [{**CHAIR, "at_m": [2.9, 1]}]}, "m outside the room"),
        (
            {"furniture": [CHAIR, {**CHAIR, "id": "top", "at_m": [1, 2], "stands_on": "chair_1"}]},
            "top is not above chair_1",
        ),
        ({"furniture": [{**CHAIR, "at_m": [0.7, 1.5], "scale": 2}]}, "is inside chair_1"),
        ({"camera": {**CAMERA, "height_m": 4}}, "is outside the room"),
    ],
)
def test_an_impossible_room_names_its_error(tmp_path, change, message):
    assert message in run_command(tmp_path, json.dumps({**TINY_ROOM, **change}))


def test_missing_furniture_names_the_package(tmp_path):
    output = run_command(tmp_path, json.dumps(TINY_ROOM), "--furniture-dir", str(tmp_path))
    assert "install the Debian package sweethome3d-furniture" in output
