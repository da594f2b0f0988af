import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from camera_rig import rvl

from s_agent_ros.errors import InputError
from s_agent_ros.sensors.bags.reader import BagReader
from s_agent_ros.sensors.codecs.images import decode_color, decode_depth
from s_agent_ros.sensors.codecs.rvl import decode_rvl

# The reference encoder's output for the pixels 0, 0, 1000, 1001, 999, 0, 1200, 0.
RVL = struct.pack("<II", 4, 2) + bytes.fromhex("23f38a230061aa11")


def raw(encoding, pixels, padding=0, big_endian=False):
    rows = pixels.reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)))
    height, width = pixels.shape[:2]
    return SimpleNamespace(
        encoding=encoding,
        height=height,
        width=width,
        step=rows.shape[1],
        is_bigendian=big_endian,
        data=rows.tobytes(),
    )


def png(counts):
    return cv2.imencode(".png", np.array(counts, np.uint16))[1].tobytes()


@pytest.mark.parametrize(
    ("encoding", "pixel"),
    [("rgb8", [1, 2, 3]), ("bgr8", [3, 2, 1]), ("rgba8", [1, 2, 3, 9]), ("bgra8", [3, 2, 1, 9])],
)
def test_colour_comes_out_as_rgb_from_padded_rows(encoding, pixel):
    message = raw(encoding, np.tile(np.array(pixel, np.uint8), (2, 3, 1)), padding=5)
    assert decode_color(message).tolist() == [[[1, 2, 3]] * 3] * 2


@pytest.mark.parametrize(
    "message",
    [
        raw("16UC1", np.array([[2000, 0, 65535, 0]], "<u2")),
        raw("mono16", np.array([[2000, 0, 65535, 0]], ">u2"), padding=2, big_endian=True),
        raw("32FC1", np.array([[2, np.nan, np.inf, -np.inf]], "<f4")),
        SimpleNamespace(
            format="16UC1; compressedDepth", data=b"\xff" * 12 + png([[2000, 0, 0, 0]])
        ),
        SimpleNamespace(format="16UC1; png compressed ", data=png([[2000, 0, 0, 0]])),
        SimpleNamespace(
            format="32FC1; compressedDepth png",
            data=struct.pack("<iff", 0, 10100, -1009) + png([[4041, 0, 0, 0]]),
        ),
    ],
)
def test_every_form_of_depth_gives_metres_and_nan(message):
    np.testing.assert_allclose(decode_depth(message), [[2, np.nan, np.nan, np.nan]])


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (raw("8UC1", np.zeros((2, 2), np.uint8)), "encoding '8UC1'"),
        (SimpleNamespace(format="16UC1; compressedDepth", data=b"\0" * 7), "damaged"),
        (SimpleNamespace(format="16UC1; compressedDepth rvl", data=bytes(12) + RVL[:-4]), "RVL"),
        (SimpleNamespace(format="compressedDepth rvl", data=b"\xff" * 30), "over the limit"),
        (SimpleNamespace(format="png", data=png(np.zeros((1, 8193)))), "over the limit"),
        (SimpleNamespace(format="png", data=png(np.eye(50))[:-40]), "damaged"),
        (raw("32FC1", np.full((2, 2), 2000, "<f4")), "depth_counts_per_m to 1000"),
        (
            SimpleNamespace(
                format="16UC1; jpeg compressed ",
                data=cv2.imencode(".jpg", np.zeros((8, 8), np.uint8))[1],
            ),
            "Record the raw or the compressedDepth",
        ),
        (SimpleNamespace(**vars(raw("16UC1", np.ones((2, 2), "<u2"))) | {"data": b"1"}), "1 bytes"),
    ],
)
def test_unusable_depth_names_its_cause(message, cause):
    with pytest.raises(InputError, match=cause):
        decode_depth(message)


def test_a_bug_in_our_code_is_not_reported_as_a_damaged_image(monkeypatch):
    def broken(*_):
        raise TypeError("Our bug.")

    monkeypatch.setattr("s_agent_ros.sensors.codecs.images.check_image_size", broken)
    with pytest.raises(TypeError, match="Our bug"):
        decode_depth(SimpleNamespace(format="png", data=png([[2000]])))


@pytest.mark.parametrize("prefix", [b"DEPTHRVL", bytes(12)])
def test_the_reference_rvl_vector(prefix):
    depth_m = decode_depth(SimpleNamespace(format="16UC1; compressedDepth rvl", data=prefix + RVL))
    np.testing.assert_allclose(np.nan_to_num(depth_m), [[0, 0, 1, 1.001], [0.999, 0, 1.2, 0]])


@pytest.mark.parametrize("share_of_holes", [0, 0.3, 0.999, 1])
def test_rvl_restores_any_counts(share_of_holes):
    random = np.random.default_rng(0)
    counts = random.integers(1, 65536, (48, 64)) * (random.random((48, 64)) >= share_of_holes)
    np.testing.assert_array_equal(decode_rvl(rvl(counts)), counts)


def test_the_test_encoder_writes_the_reference_vector():
    assert rvl(np.array([[0, 0, 1000, 1001], [999, 0, 1200, 0]])) == RVL


def test_float_depth_stays_in_metres_whatever_the_unit_of_counts():
    for value in (2, 2000):
        assert decode_depth(raw("32FC1", np.full((1, 1), value, "<f4")), 1000).item() == 2


@pytest.mark.parametrize(
    ("image_format", "pixel"),
    [
        ("rgb8; png compressed bgr8", [3, 2, 1]),
        ("bgra8; png compressed bgr8", [3, 2, 1]),
        ("png", [3, 2, 1]),
        ("", [3, 2, 1]),
        ("rgb8; png compressed ", [1, 2, 3]),
    ],
)
def test_compressed_channels_are_read_as_image_transport_does(image_format, pixel):
    data = cv2.imencode(".png", np.array([[[1, 2, 3]]], np.uint8))[1]
    assert decode_color(SimpleNamespace(format=image_format, data=data)).tolist() == [[pixel]]


def messages(bag):
    reader = BagReader(bag)
    return {topic: message for topic, _, message in reader.messages(reader.topics)}


def test_the_real_encoders_depth_decodes_to_its_raw_image(data):
    topic = "/spot/depth/frontleft/image"
    expected_m = decode_depth(messages(data / "codecs/raw.bag")[topic])
    assert np.isfinite(expected_m).any()
    plain_png = messages(data / "codecs/compressed.bag")[f"{topic}/compressed"]
    np.testing.assert_array_equal(decode_depth(plain_png), expected_m)
    # This encoder drops what lies beyond 10 m.
    expected_m[expected_m > 10] = np.nan
    (compressed,) = messages(data / "codecs/compressedDepth.bag").values()
    np.testing.assert_array_equal(decode_depth(compressed), expected_m)


@pytest.mark.parametrize("camera", ["frontleft", "hand_color", "hand_mono"])
def test_the_real_encoder_s_colour_decodes_to_its_raw_image(data, camera):
    topic = f"/spot/camera/{camera}/image"
    original = decode_color(messages(data / "codecs/raw.bag")[topic])
    restored = decode_color(messages(data / "codecs/compressed.bag")[f"{topic}/compressed"])
    assert np.abs(restored.astype(int) - original).mean() < 6
    assert restored.mean(axis=(0, 1)) == pytest.approx(original.mean(axis=(0, 1)), abs=1)
