"""Turning the errors that bag libraries raise on damaged data into one DamagedDataError.

Those errors include built-in ones such as KeyError, which a bug of ours could raise too. So only
a library's own calls may run under `library_call` or `library_items`.
"""

import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import zstandard
from mcap.exceptions import McapError
from rosbags import rosbag1, rosbag2
from rosbags.serde import SerdeError

from s_agent_ros.sensors.codecs.zstd import zstd

Item = TypeVar("Item")

_LIBRARY_ERRORS = (
    # The libraries raise these for damage that they detect.
    rosbag1.ReaderError,
    rosbag2.ReaderError,
    SerdeError,
    McapError,
    # Their decompressors raise these. lz4 raises RuntimeError, and bz2 raises OSError.
    zstd.ZstdError,
    zstandard.ZstdError,
    RuntimeError,
    OSError,
    # A damaged length or offset is unpacked, allocated or sought without a check.
    struct.error,
    MemoryError,
    OverflowError,
    # A damaged id, name or text is looked up or decoded without a check.
    LookupError,
    ValueError,
    # rosbags checks a ROS 1 index with assertions, calls ord() on the empty read at a file's end,
    # and assumes the types of the values in a topic's QoS profile.
    AssertionError,
    TypeError,
    AttributeError,
)


class DamagedDataError(Exception):
    """A bag's file or one of its messages cannot be parsed."""


@contextmanager
def library_call() -> Iterator[None]:
    """Raise DamagedDataError if the enclosed call to a library fails on its input."""
    try:
        yield
    except _LIBRARY_ERRORS as error:
        raise DamagedDataError(repr(error)) from error


def library_items(items: Iterable[Item]) -> Iterator[Item]:
    """Iterate over a library's generator. Errors in the body of the caller's loop pass through."""
    with library_call():
        yield from items
