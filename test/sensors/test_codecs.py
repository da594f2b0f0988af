import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from s_agent_ros.errors import InputError
from s_agent_ros.sensors.codecs import decode_color, decode_depth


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
        (SimpleNamespace(format="16UC1; compressedDepth rvl", data=b"\0" * 30), "RVL"),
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


def test_the_real_encoder_s_depth_decodes_to_its_raw_image(data):
    def messages(name):
        with AnyReader([data / "codecs" / name]) as bag:
            return [bag.deserialize(raw, link.msgtype) for link, _, raw in bag.messages()]

    (original,) = (it for it in messages("raw.bag") if it.encoding == "16UC1")
    (compressed,) = messages("compressedDepth.bag")
    expected_m = decode_depth(original)
    # The encoder drops what lies beyond 10 m.
    expected_m[expected_m > 10] = np.nan
    assert np.isfinite(expected_m).any()
    np.testing.assert_array_equal(decode_depth(compressed), expected_m)
