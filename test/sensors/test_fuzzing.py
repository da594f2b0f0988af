"""Seeded mutations of good input: a decoder gives a result or an InputError, and nothing else."""

import gzip
import struct
from types import SimpleNamespace

import numpy as np
import pytest
from block_world import CAMERA
from camera_rig import (
    ROOM,
    WALK,
    Rig,
    camera_info,
    counts,
    file_of,
    header,
    roi,
    rvl,
    write_bag,
    write_ros1_bag,
)
from fuzzing import INTEGERS, NUMBERS, mutated, survives

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.calibration import Calibration
from s_agent_ros.sensors.capture import Capture, EncodedImage
from s_agent_ros.sensors.codecs.images import decode_color, decode_depth
from s_agent_ros.sensors.codecs.zstd import zstd
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.formats import open_recording

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL")

FRAME = ROOM.frame(WALK[0])
RGB, COUNTS = FRAME.color[::5, ::5], counts(FRAME.depth_m)[::5, ::5]
ZSTD_HEADER = struct.pack("<II?II", 30, 40, False, 80, 5) + b"16UC1"
QUANTISED = struct.pack("<iff", 0, 10100, -1009)
PAYLOADS = {
    "rgb8; jpeg compressed bgr8": file_of(".jpg", RGB),
    "bayer_rggb8; png compressed ": file_of(".png", RGB[..., 0]),
    "16UC1; tiff compressed ": file_of(".tiff", COUNTS),
    "16UC1; compressedDepth": bytes(12) + file_of(".png", COUNTS),
    "32FC1; compressedDepth png": QUANTISED + file_of(".png", COUNTS),
    "16UC1; compressedDepth rvl": bytes(12) + rvl(COUNTS * (RGB[..., 1] > 0)),
    "32FC1; compressedDepth rvl": QUANTISED + rvl(COUNTS),
    "zstd": ZSTD_HEADER + zstd.compress(COUNTS.tobytes()),
    "16UC1; zstd": ZSTD_HEADER + gzip.compress(COUNTS.tobytes()),
}
ENCODINGS = ["rgb8", "bgra16", "mono8", "bayer_grbg8", "yuv422", "nv21", "16UC1", "32FC1", "64FC1"]


def decode_either(message):
    return (decode_color if message.format.startswith(("rgb", "bayer")) else decode_depth)(message)


@pytest.mark.parametrize("image_format", PAYLOADS)
def test_compressed_images(image_format):
    def attempt(random):
        data = mutated(PAYLOADS[image_format], random)
        image = decode_either(SimpleNamespace(format=image_format, data=data))
        assert not np.isinf(image).any()

    survives(attempt, 1000)


def test_raw_images():
    def attempt(random):
        height, width, step = (random.choice([*INTEGERS, *range(1, 12)]) for _ in range(3))
        encoding = random.choice(ENCODINGS)
        message = SimpleNamespace(
            height=height,
            width=width,
            step=step,
            encoding=encoding,
            is_bigendian=random.random() < 0.5,
            data=random.randbytes(random.choice([0, 1, 64, 4096])),
        )
        image = (decode_depth if "C1" in encoding else decode_color)(message)
        assert image.shape[:2] == (height, width)

    survives(attempt, 10_000)


def test_calibrations():
    color = EncodedImage(0, "", lambda: RGB)
    depth = EncodedImage(0, "", lambda: FRAME.depth_m[::5, ::5].copy())

    def calibration(random):
        info = camera_info(header("", 0), CAMERA)
        info.d = np.full(random.choice([0, 3, 4, 5, 8, 14]), 0.01)
        info.distortion_model = random.choice(["plumb_bob", "equidistant", ""])
        for values in random.sample([info.k, info.p, info.r, info.d], 2):
            if len(values):
                values[random.randrange(len(values))] = random.choice(NUMBERS)
        if random.random() < 0.3:
            setattr(info, random.choice(["width", "height", "binning_x"]), random.choice(INTEGERS))
        if random.random() < 0.3:
            info.roi = roi(*random.choices([0, 1, 40, 100, 2**32 - 1], k=4), do_rectify=True)
        return Calibration.from_camera_info(info, is_rectified=random.random() < 0.5)

    def attempt(random):
        offset = random.choice([None, Pose(np.array([random.choice([0.05, 1e7]), 0, 0]))])
        sensors = calibration(random), "map", Pose(), None, calibration(random), offset
        frame = Capture(color, depth, *sensors).decode()
        assert frame.depth_m.shape == frame.color.shape[:2]

    survives(attempt, 4000)


@pytest.mark.parametrize(
    "kind",
    [
        "MCAP",
        "MCAP STORAGE",
        "MCAP FILE",
        "SQLITE3",
        "SQLITE3 MESSAGE",
        "ROS1",
        "ROS1 BZ2",
        "ROS1 LZ4",
    ],
)
def test_bags(kind, tmp_path):
    records = Rig(camera=CAMERA.resized(8, 6), poses=WALK[:3]).messages()
    if kind.startswith("ROS1"):
        path = write_ros1_bag(tmp_path / "walk.bag", records, *kind.split()[1:])
    else:
        (path,) = write_bag(tmp_path / "walk", records, *kind.split()).glob("walk*")
    whole = path.read_bytes()

    def attempt(random):
        path.write_bytes(mutated(whole, random))
        assert len(list(open_recording(path, InputConfig()).frames())) <= 3

    survives(attempt, 200)
