"""Whatever form a camera's messages take, they give the same map or say why not."""

import gzip
import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest
from block_world import CAMERA
from camera_rig import (
    MS,
    ROOM,
    WALK,
    Rig,
    S,
    compressed,
    counts,
    file_of,
    raw,
    rays_through,
    roi,
    rvl,
    write_bag,
)

from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.sensors.calibration import Calibration
from s_agent_ros.sensors.codecs.zstd import zstd
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.formats import open_recording

WIDE_DEPTH = Intrinsics(110, 110, 104, 77, 200, 150)
BESIDE = Pose.from_quaternion((0.05, 0.01, 0), (0, 0.01, 0, 1))
BARREL = (-0.3, 0.1, 0.002, -0.002, 0)
RATIONAL = (0.5, 0.1, 0, 0, 0, 0.85, 0.2, 0)
FISHEYE = (0.05, -0.02, 0.01, -0.005)


@pytest.fixture
def bag(tmp_path):
    return lambda rig: write_bag(tmp_path / "bag", rig.messages())


def colour(encoding, convert, **layout):
    return Rig(color=lambda stamp, rgb: raw(stamp, encoding, convert(rgb), **layout))


def depth(encoding, convert, **layout):
    return Rig(depth=lambda stamp, depth_m: raw(stamp, encoding, convert(depth_m), **layout))


def packed_depth(image_format, encode):
    return Rig(depth=lambda stamp, depth_m: compressed(stamp, image_format, encode(depth_m)))


def by_opencv(conversion):
    return lambda rgb: cv2.cvtColor(rgb, conversion)


def mosaic(pattern):
    def convert(rgb):
        channels = np.reshape(["rgb".index(letter) for letter in pattern], (2, 2))
        tiled = np.tile(channels, (len(rgb) // 2, rgb.shape[1] // 2))
        return np.take_along_axis(rgb, tiled[..., None], axis=2)[..., 0]

    return convert


def semi_planar(order):
    def convert(rgb):
        planar, height = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420), len(rgb)
        chroma = planar[height:].reshape(2, -1)[order].T
        return np.vstack([planar[:height], chroma.reshape(height // 2, -1)])

    return convert


def inverse_depth(encode):
    """Quantise float depth as compressedDepth does with its default settings."""
    return lambda depth_m: (
        struct.pack("<iff", 0, 10100, -1009)
        + encode(np.nan_to_num(10100 / depth_m - 1009).astype(np.uint16))
    )


def png(image):
    return file_of(".png", image)


def zstd_transport(pack):
    def wrap(stamp, rgb):
        layout = struct.pack("<II?II", *rgb.shape[:2], False, rgb.shape[1] * 3, 4)
        return compressed(stamp, "zstd", layout + b"rgb8" + pack(rgb.tobytes()))

    return Rig(color=wrap)


def with_holes(*markers):
    def add_holes(values):
        holes = np.random.default_rng(0).integers(0, 15 * len(markers), values.shape)
        return np.select([holes == index for index in range(len(markers))], markers, values)

    return add_holes


def lens(model, given, real=None, is_fisheye=False):
    info = {"distortion_model": model, "d": np.array(given, float)}
    return Rig(rays=rays_through(CAMERA, real or given, is_fisheye), info=info)


def described_as(camera, **fields):
    """Return a rig with the usual images, whose CameraInfo gives this calibration."""
    matrices = {"k": camera.matrix.ravel(), "p": (camera.matrix @ np.eye(3, 4)).ravel()}
    return Rig(info={"width": camera.width, "height": camera.height, **matrices, **fields})


FORMS = {
    "clean": Rig(),
    "bgr8, padded and flagged big-endian": colour(
        "bgr8", by_opencv(cv2.COLOR_RGB2BGR), padding=7, big_endian=True
    ),
    "bgra8": colour("bgra8", by_opencv(cv2.COLOR_RGB2BGRA)),
    "rgb16": colour("rgb16", lambda rgb: rgb.astype(np.uint16) << 8, big_endian=True),
    "jpeg": Rig(
        color=lambda stamp, rgb: compressed(stamp, "jpeg", file_of(".jpg", rgb[..., ::-1]))
    ),
    "zstd transport": zstd_transport(zstd.compress),
    "zstd transport holding gzip": zstd_transport(gzip.compress),
    "32FC1": depth("32FC1", lambda depth_m: depth_m),
    "64FC1, big-endian": depth("64FC1", lambda depth_m: depth_m.astype(float), big_endian=True),
    "mono16, padded and big-endian": depth("mono16", counts, padding=6, big_endian=True),
    "NaN, infinities and zeros": depth(
        "32FC1", lambda depth_m: with_holes(np.nan, np.inf, -np.inf, 0.0)(depth_m).astype("f4")
    ),
    "65535 and zeros": depth(
        "16UC1", lambda depth_m: with_holes(0, 65535)(counts(depth_m).astype(int)).astype("u2")
    ),
    "Humble's compressedDepth": packed_depth(
        "16UC1; compressedDepth", lambda depth_m: b"\xab" * 12 + png(counts(depth_m))
    ),
    "16UC1 rvl": packed_depth(
        "16UC1; compressedDepth rvl", lambda depth_m: bytes(12) + rvl(counts(depth_m))
    ),
    "32FC1 png": packed_depth("32FC1; compressedDepth png", inverse_depth(png)),
    "32FC1 rvl": packed_depth("32FC1; compressedDepth rvl", inverse_depth(rvl)),
    "plain png depth": packed_depth("16UC1; png compressed ", lambda depth_m: png(counts(depth_m))),
    "plumb_bob": lens("plumb_bob", BARREL),
    "rational_polynomial": lens("rational_polynomial", RATIONAL),
    "Orbbec's eight values as plumb_bob": lens("plumb_bob", RATIONAL),
    "equidistant": lens("equidistant", FISHEYE, is_fisheye=True),
    "Orbbec's eight values as equidistant": lens(
        "equidistant", (*FISHEYE[:2], 0, 0, *FISHEYE[2:], 0, 0), FISHEYE, is_fisheye=True
    ),
    "rectified, with the raw lens in K and D": Rig(
        color_topic="color/image_rect", info={"k": WIDE_DEPTH.matrix.ravel(), "d": np.array(BARREL)}
    ),
    "binned unevenly": described_as(CAMERA.resized(400, 600), binning_x=2, binning_y=4),
    "a binned region of interest": described_as(
        Intrinsics(300, 300, 279.5, 189.5, 640, 360),
        binning_x=2,
        binning_y=2,
        roi=roi(80, 40, 400, 300),
    ),
    "do_rectify with no region": described_as(CAMERA, roi=roi(0, 0, 0, 0, do_rectify=True)),
    "unaligned depth of the same size": Rig(depth_camera=WIDE_DEPTH, depth_offset=BESIDE),
    "unaligned depth of another shape, and a lens": replace(
        lens("plumb_bob", BARREL),
        depth_camera=Intrinsics(180, 180, 211.5, 119.5, 424, 240),
        depth_offset=BESIDE,
    ),
    "aligned depth of another size": Rig(
        depth_camera=CAMERA.resized(400, 300), has_depth_info=False
    ),
    "depth of another view under one frame id": Rig(depth_camera=WIDE_DEPTH),
    "depth 8 ms after colour": Rig(depth_lag_ns=8 * MS),
    "depth 8 ms before colour": Rig(depth_lag_ns=-8 * MS),
    "TF 50 ms late": Rig(tf_delay_ns=50 * MS),
    "TF 3 s late": Rig(tf_delay_ns=3 * S),
    "sim time from zero": Rig(start_ns=0),
    "a leading slash": Rig(frame="/camera_color_optical_frame"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_map_and_no_warning(form, bag, maps_the_room):
    assert maps_the_room(bag(FORMS[form])) == ""


@pytest.mark.parametrize(
    "rig",
    [
        colour("yuv422", by_opencv(cv2.COLOR_RGB2YUV_UYVY)),
        colour("yuv422_yuy2", by_opencv(cv2.COLOR_RGB2YUV_YUY2), padding=4),
        colour("nv12", semi_planar([0, 1]), height=CAMERA.height),
        colour("nv21", semi_planar([1, 0]), height=CAMERA.height),
        *(
            colour(f"bayer_{pattern}8", mosaic(pattern))
            for pattern in ("rggb", "bggr", "gbrg", "grbg")
        ),
    ],
)
def test_subsampled_colour_comes_out_true(rig, bag):
    frame = next(open_recording(bag(replace(rig, poses=WALK[:1])), InputConfig()).frames())
    assert np.abs(frame.color - ROOM.frame(WALK[0]).color.astype(int)).mean() < 2


@pytest.mark.parametrize("form", ["plumb_bob", "equidistant", "unaligned depth of the same size"])
def test_a_frame_is_what_an_ideal_camera_would_have_seen(form, bag):
    frame = next(open_recording(bag(replace(FORMS[form], poses=WALK[:1])), InputConfig()).frames())
    ideal = ROOM.frame(WALK[0])
    assert np.mean(np.abs(frame.depth_m / ideal.depth_m - 1) < 0.015) > 0.96
    assert np.mean(np.abs(frame.color - ideal.color.astype(int)).max(axis=2) < 60) > 0.98


@pytest.mark.parametrize(
    ("rig", "warning"),
    [
        (described_as(CAMERA.resized(300, 225)), "is for 300 x 225, and was scaled"),
        (Rig(frame="camera_link"), "'camera_link' has z up, so it is taken to be x-forward"),
    ],
)
def test_what_had_to_be_assumed_is_said(rig, warning, bag, maps_the_room):
    assert warning in maps_the_room(bag(rig))


@pytest.mark.parametrize(
    ("rig", "cause", "config"),
    [
        (Rig(frame="robot/link/sensor"), "input.camera_frame", "camera_frame: camera_link"),
        (
            depth("32FC1", lambda depth_m: depth_m * 1000),
            "depth_counts_per_m",
            "depth_counts_per_m: 1000",
        ),
        (Rig(depth_lag_ns=60 * MS), "no depth image near its stamp", "max_pair_gap_s: 0.07"),
        (described_as(CAMERA, d=np.ones(3)), "set input.images to rectified", "images: rectified"),
        (
            Rig(reported=lambda pose: pose @ Pose.from_quaternion((0, 0, 0), (1, -1, 1, 1))),
            "has z up. Set input.camera_axes to x_forward",
            "camera_axes: x_forward",
        ),
    ],
)
def test_the_remedy_that_a_refusal_names_works(rig, cause, config, bag, refused, maps_the_room):
    path = bag(rig)
    assert cause in refused(path)
    maps_the_room(path, f"input: {{{config}}}")


def test_depth_in_another_unit_is_noticed_and_can_be_set(bag, replayed, maps_the_room):
    path = bag(depth("16UC1", lambda depth_m: counts(depth_m, per_m=5000)))
    outcome, _ = replayed(path)
    assert "The median depth is 1" in outcome.out
    assert "Set input.depth_counts_per_m to 5000" in outcome.err
    assert maps_the_room(path, "input: {depth_counts_per_m: 5000}") == ""


def with_k(**values):
    return Rig(info={"k": replace(CAMERA, **values).matrix.astype(float).ravel()})


@pytest.mark.parametrize(
    ("rig", "cause"),
    [
        (Rig(info={"k": np.zeros(9)}), "/camera/camera/color/camera_info holds no usable"),
        (with_k(cx=np.nan), "/camera/camera/color/camera_info holds no usable"),
        (with_k(fx=np.inf), "/camera/camera/color/camera_info holds no usable"),
        (with_k(fy=-150), "/camera/camera/color/camera_info holds no usable"),
        (with_k(fx=1, fy=1), "/camera/camera/color/camera_info holds no usable"),
        (described_as(CAMERA.resized(320, 180)), "is for 320 x 180, but the images are 200 x 150"),
        (colour("8UC3", lambda rgb: rgb), "'8UC3' does not tell the colours"),
        (
            packed_depth(
                "16UC1; jpeg compressed ",
                lambda depth_m: file_of(".jpg", counts(depth_m, 20).astype("u1")),
            ),
            "Record the raw or the compressedDepth topic",
        ),
        (
            packed_depth(
                "16UC1; compressedDepth", lambda depth_m: bytes(12) + png(counts(depth_m))[:500]
            ),
            "damaged",
        ),
        (depth("32FC1", lambda depth_m: depth_m * np.nan), "has no readings"),
        (Rig(depth_camera=WIDE_DEPTH, depth_offset=BESIDE, has_depth_info=False), "no CameraInfo"),
        (Rig(depth_camera=WIDE_DEPTH, depth_offset=BESIDE, links_depth=False), "TF does not link"),
        (Rig(depth_camera=CAMERA.resized(200, 100), has_depth_info=False), "Depth is 200 x 100"),
        (Rig(tf_clock_ns=10**18), "no pose in TF"),
    ],
)
def test_input_that_cannot_be_trusted_stores_nothing(rig, cause, bag, refused):
    assert cause in refused(bag(rig))


def test_a_detection_with_no_valid_depth_is_not_taken_as_measured(bag, replayed):
    def blind_to_the_chair(stamp, depth_m):
        pose = WALK[(stamp.stamp.sec * S + stamp.stamp.nanosec - Rig.start_ns) // Rig.period_ns]
        is_chair = ROOM.frame(pose).color[..., 1] == 255
        return raw(stamp, "32FC1", np.where(is_chair, np.float32("-inf"), depth_m))

    _, path = replayed(bag(Rig(depth=blind_to_the_chair)))
    sources = {item.object_id: item.depth_source for item in read_scene(path).confirmed_objects}
    assert sources == {"chair_1": "plane", "sofa_1": "sensor"}


def test_late_tf_still_gives_each_frame_the_pose_at_its_stamp(bag):
    recording = open_recording(bag(Rig(tf_delay_ns=S)), InputConfig())
    poses = [frame.pose for frame in recording.frames()]
    assert max(pose.distance_m(true) for pose, true in zip(poses, WALK, strict=True)) < 1e-6


def test_a_recording_of_a_looping_bag_doubles_nothing(tmp_path, maps_the_room):
    lap = Rig().messages()
    again = [
        (topic, at_ns + 5 * S, message) for topic, at_ns, message in lap if topic != "/tf_static"
    ]
    assert maps_the_room(write_bag(tmp_path / "bag", lap + again)) == ""


def test_a_rectified_region_is_where_its_raw_corners_go():
    rig = described_as(CAMERA, d=np.array(BARREL), roi=roi(40, 30, 120, 90, do_rectify=True))
    info = next(message for topic, _, message in rig.messages() if topic.endswith("camera_info"))
    camera = Calibration.from_camera_info(info, is_rectified=True).intrinsics
    left, top, _ = rays_through(CAMERA, BARREL)[30, 40] * CAMERA.fx
    assert (camera.cx, camera.cy) == pytest.approx((-left, -top), abs=1)
    assert camera.width > 125
