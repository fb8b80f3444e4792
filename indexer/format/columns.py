"""Columns of small numbers as compressed bytes, with whatever else goes with them as JSON."""

import json
import struct
import zlib
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import Any

Columns = tuple[Sequence[Sequence[int]], Any]
"""The columns, and what goes with them."""

_CODES = {2: "h", 4: "i"}
_LEVEL = 5
_RAW = -13  # no header or checksum, and a window that is quick to set up
_MEMORY_LEVEL = 6
_as_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def pack_columns(columns: Sequence[Sequence[int]], rest: object) -> bytes:
    """All the numbers' low bytes come before their high bytes, which are nearly all zero."""
    numbers = list(chain.from_iterable(columns))
    try:
        width, raw = 2, struct.pack(f"<{len(numbers)}h", *numbers)
    except struct.error:
        width, raw = 4, struct.pack(f"<{len(numbers)}i", *numbers)
    head = _as_json([width, list(map(len, columns)), rest]).encode() + b"\n"
    planes = b"".join([raw[byte::width] for byte in range(width)])
    deflate = zlib.compressobj(_LEVEL, zlib.DEFLATED, _RAW, _MEMORY_LEVEL)
    # Text and numbers each get a block, and so a code, of their own.
    return deflate.compress(head) + deflate.flush(zlib.Z_BLOCK) + deflate.compress(planes) + deflate.flush()


def unpack_columns(packed: bytes) -> Columns:
    head, _, planes = zlib.decompress(packed, _RAW).partition(b"\n")
    width, lengths, rest = json.loads(head.decode())
    count, raw = len(planes) // width, bytearray(len(planes))
    for byte in range(width):
        raw[byte::width] = planes[byte * count : (byte + 1) * count]
    numbers = struct.unpack(f"<{count}{_CODES[width]}", raw)
    return [numbers[start:end] for start, end in pairwise(accumulate(lengths, initial=0))], rest
