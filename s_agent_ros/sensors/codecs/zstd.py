"""Decompressing zstd, with a limit on the decompressed size."""

import sys

from s_agent_ros.errors import InputError
from s_agent_ros.limits import MAX_PAYLOAD_BYTES, check_payload

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["ZSTD_MAGIC", "unpack_zstd", "zstd"]

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def unpack_zstd(data: bytes) -> bytes:
    try:
        unpacked = zstd.ZstdDecompressor().decompress(data, MAX_PAYLOAD_BYTES + 1)
    except zstd.ZstdError as error:
        raise InputError("A zstd message is damaged.") from error
    check_payload(len(unpacked))
    return unpacked
