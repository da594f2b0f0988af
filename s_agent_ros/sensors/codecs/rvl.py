"""RVL, the run-length and difference coding that compressedDepth offers beside PNG."""

import struct

import numpy as np
from numpy.typing import NDArray

from s_agent_ros.errors import InputError
from s_agent_ros.limits import check_image_size

_SIZE = struct.Struct("<II")
# Ten nibbles hold thirty bits, which is enough for any run within the limit on pixels.
_MAX_NIBBLES_PER_NUMBER = 10
_PADDING_NUMBERS = 16
_DAMAGED = "An RVL depth image is damaged or cut short."


def decode_rvl(data: bytes) -> NDArray[np.uint16]:
    """Decode depth counts from `data`, which holds the width, the height and the code words."""
    if len(data) < _SIZE.size:
        raise InputError(_DAMAGED)
    width, height = _SIZE.unpack_from(data)
    check_image_size(width, height)
    numbers = _decode_numbers(data[_SIZE.size :], 2 * width * height + _PADDING_NUMBERS)
    runs = _run_lengths(numbers, width * height)
    # The numbers come in groups: a count of holes, a count of readings, and the readings.
    groups = np.column_stack([np.full(len(runs), 2), runs[:, 1]])
    is_reading = _alternating_mask(groups)
    codes = numbers[: is_reading.size][is_reading].astype(np.int32)
    counts = np.zeros(width * height, np.uint16)
    counts[_alternating_mask(runs)] = np.cumsum((codes >> 1) ^ -(codes & 1), dtype=np.uint16)
    return counts.reshape(height, width)


def _decode_numbers(words: bytes, max_count: int) -> NDArray[np.uint32]:
    """Decode the variable-length numbers.

    Each nibble holds three bits, lowest first. Its top bit says that another nibble follows.
    """
    octets = np.frombuffer(words, "<u4", len(words) // 4).byteswap().view(np.uint8)
    nibbles = np.column_stack([octets >> 4, octets & 15]).ravel()
    is_last = nibbles < 8
    if not 0 < np.count_nonzero(is_last) <= max_count:
        raise InputError(_DAMAGED)
    lasts = np.flatnonzero(is_last).astype(np.int32)
    lengths = np.diff(lasts, prepend=np.int32(-1))
    if lengths.max() > _MAX_NIBBLES_PER_NUMBER:
        raise InputError(_DAMAGED)
    numbers = nibbles[lasts].astype(np.uint32)
    for back in range(1, lengths.max()):
        longer = lengths > back
        numbers[longer] = numbers[longer] << 3 | nibbles[lasts[longer] - back] & 7
    return numbers


def _run_lengths(numbers: NDArray[np.uint32], pixel_count: int) -> NDArray[np.int64]:
    """Return a row for each run, with its number of holes and its number of readings."""
    stream, starts = numbers.data, np.empty(len(numbers) // 2, np.int32)
    position = filled = count = 0
    while filled < pixel_count and position + 1 < len(stream):
        starts[count] = position
        filled += stream[position] + stream[position + 1]
        position += 2 + stream[position + 1]
        count += 1
    if filled != pixel_count or position > len(stream):
        raise InputError(_DAMAGED)
    return numbers[starts[:count, None] + (0, 1)].astype(np.int64)


def _alternating_mask(lengths: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Expand each row (a, b) to a False values followed by b True values."""
    return np.repeat(np.tile([False, True], len(lengths)), lengths.ravel())
