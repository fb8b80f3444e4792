"""Sorted, tab-separated text files that are searched in place, so that opening one costs nothing.

Unlike a database connection, a mapped file is safe to share between threads and forked processes.
"""

import mmap
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

_BLOCK_BYTES = 512


class SortedTable:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._bytes = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.read(1) else b""

    def row(self, key: str) -> list[str] | None:
        """The row whose first field is `key`."""
        start = self._find(key.encode(errors="replace") + b"\t")
        return (
            self._bytes[start : self._bytes.find(b"\n", start)].decode().split("\t") if start >= 0 else None
        )

    def has(self, prefix: str) -> bool:
        return self._find(prefix.encode(errors="replace")) >= 0

    def rows(self, prefix: str = "") -> Iterator[list[str]]:
        data, wanted = self._bytes, prefix.encode(errors="replace")
        start = self._find(wanted) if wanted else 0
        while (
            start >= 0
            and data[start : start + len(wanted)] == wanted
            and (end := data.find(b"\n", start)) >= 0
        ):
            yield data[start:end].decode().split("\t")
            start = end + 1

    def _find(self, wanted: bytes) -> int:
        """Where the first line with this beginning starts, or -1."""
        lines, starts = self._blocks
        block = bisect_left(lines, wanted)
        if not block:
            return 0 if lines and lines[0].startswith(wanted) else -1
        before = self._bytes.find(b"\n" + wanted, starts[block - 1], starts[block] + len(wanted))
        return before + 1 if before >= 0 else -1

    @cached_property
    def _blocks(self) -> tuple[list[bytes], list[int]]:
        """A line every so often, and where those lines start, with the file's end last."""
        data, lines, starts, start = self._bytes, [], [], 0
        while start < len(data):
            lines.append(data[start : data.find(b"\n", start)])
            starts.append(start)
            start = data.find(b"\n", start + _BLOCK_BYTES) + 1 or len(data)
        return lines, [*starts, len(data)]


def write_table(path: Path, rows: Iterable[Sequence[str]]) -> None:
    with path.open("wb") as file:
        file.writelines(sorted("\t".join(row).encode() + b"\n" for row in rows))
