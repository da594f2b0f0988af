"""Decoding sensor_msgs Image and CompressedImage into RGB pixels and metres."""

import struct
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Floats, Mask, Pixels
from s_agent_ros.sensors.frame import Message

MILLIMETRES_PER_M = 1000.0

_COLOR_ENCODINGS: dict[str, tuple[int, int | None]] = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
}
_DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_COMPRESSED_DEPTH_HEADER = struct.Struct("<iff")
_SATURATED_COUNT = 65535


def decode_color(message: Message) -> Pixels:
    if hasattr(message, "format"):
        return decode_color_file(bytes(message.data))
    if message.encoding not in _COLOR_ENCODINGS:
        raise _unknown_encoding("colour", message.encoding, list(_COLOR_ENCODINGS))
    channels, conversion = _COLOR_ENCODINGS[message.encoding]
    pixels = _raw_pixels(message, "u1", channels)
    return pixels if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion), np.uint8)


def decode_depth(message: Message, counts_per_m: float = MILLIMETRES_PER_M) -> Floats:
    """Metres, with NaN for every kind of missing reading."""
    if not hasattr(message, "format"):
        if message.encoding not in _DEPTH_ENCODINGS:
            raise _unknown_encoding("depth", message.encoding, list(_DEPTH_ENCODINGS))
        values = _raw_pixels(message, _DEPTH_ENCODINGS[message.encoding], 1)[..., 0]
        return _metres(values, counts_per_m)
    if "compressedDepth" in message.format:
        return _decode_compressed_depth(message.format, bytes(message.data), counts_per_m)
    return decode_depth_file(bytes(message.data), counts_per_m)


def decode_color_file(data: bytes) -> Pixels:
    bgr = _decode_file(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)


def decode_depth_file(data: bytes, counts_per_m: float = MILLIMETRES_PER_M) -> Floats:
    return _metres(_decode_counts(data), counts_per_m)


def encode_jpeg(color: Pixels, quality: int = 90) -> bytes:
    bgr = cv2.cvtColor(color, cv2.COLOR_RGB2BGR)
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return cv2.imencode(".jpg", bgr, options)[1].tobytes()


def encode_png(color: Pixels) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(color, cv2.COLOR_RGB2BGR))[1].tobytes()


def encode_depth_png(depth_m: Floats) -> bytes:
    """16-bit millimetres, 0 where there is no reading or it does not fit."""
    counts = np.rint(depth_m * MILLIMETRES_PER_M)
    counts = np.where((counts > 0) & (counts < _SATURATED_COUNT), counts, 0)
    return cv2.imencode(".png", counts.astype(np.uint16), [cv2.IMWRITE_PNG_COMPRESSION, 6])[
        1
    ].tobytes()


def encode_mask_png(mask: Mask) -> bytes:
    return cv2.imencode(".png", mask.astype(np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])[1].tobytes()


def decode_mask_png(data: bytes) -> Mask:
    return _decode_file(data, cv2.IMREAD_GRAYSCALE) > 0


def _raw_pixels(message: Message, item_type: str, channels: int) -> NDArray[Any]:
    dtype = np.dtype((">" if message.is_bigendian else "<") + item_type)
    height, width, step = int(message.height), int(message.width), int(message.step)
    row_bytes = width * channels * dtype.itemsize
    data = np.frombuffer(message.data, np.uint8)
    if not 0 < row_bytes <= step or not 0 < height * step <= data.size:
        raise InputError(
            f"A {width} x {height} {message.encoding} image with step {step} "
            f"does not fit its {data.size} bytes."
        )
    rows = data[: height * step].reshape(height, step)[:, :row_bytes]
    return np.ascontiguousarray(rows).view(dtype).reshape(height, width, channels)


def _decode_compressed_depth(image_format: str, data: bytes, counts_per_m: float) -> Floats:
    if "rvl" in image_format:
        raise InputError("compressedDepth in RVL is not supported. Set its format to png.")
    counts = _decode_counts(data[_COMPRESSED_DEPTH_HEADER.size :])
    # For 16-bit depth the encoder leaves the header uninitialised, so only the format tells.
    if not image_format.startswith("32FC1"):
        return _metres(counts, counts_per_m)
    _, scale, offset = _COMPRESSED_DEPTH_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return _metres(np.where(counts > 0, scale / (counts - offset), np.nan), counts_per_m)


def _decode_counts(data: bytes) -> NDArray[Any]:
    counts = _decode_file(data, cv2.IMREAD_UNCHANGED)
    if counts.dtype != np.uint16 or counts.ndim != 2:
        raise InputError(
            "The depth images are not 16-bit grey, so their distances are lost. "
            "Record the raw or the compressedDepth topic."
        )
    return counts


def _decode_file(data: bytes, flags: int) -> NDArray[Any]:
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        image = None
    if image is None:
        raise InputError("A compressed image is damaged, or is neither JPEG nor PNG.")
    return image


def _metres(values: NDArray[Any], counts_per_m: float) -> Floats:
    if values.dtype.kind == "u":
        values = np.where(values < _SATURATED_COUNT, values / counts_per_m, np.nan)
    return np.where(np.isfinite(values) & (values > 0), values, np.nan).astype(np.float32)


def _unknown_encoding(kind: str, encoding: str, known: list[str]) -> InputError:
    return InputError(f"The {kind} encoding '{encoding}' is not one of {', '.join(known)}.")
