"""From facts to their notes and sentences, by arrays, since a row lookup for each match is most of a query's time."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

_START = np.dtype("<u2")


class _Block(NamedTuple):
    starts: NDArray[np.uint16]
    """The first fact of each run, counted from the block's first. The first run starts at 0."""
    first_values: NDArray[Any]
    second_values: NDArray[Any]


_EMPTY = _Block(*[np.zeros(1, _START)] * 3)


class FactRuns:
    """Two numbers for each run of consecutive fact ids. Both are 0 for a fact that was removed.

    A row holds the runs of one block of ids, and a run that crosses into the next block is in both.
    """

    def __init__(self, connection: sqlite3.Connection, table: str, columns: str, block_size: int) -> None:
        self._connection, self._table, self._columns, self._size = connection, table, columns, block_size
        self._blocks: dict[int, _Block] = {}

    def of(self, facts: Integers) -> tuple[Integers, Integers]:
        """Of facts that are in order."""
        firsts, seconds = np.empty_like(facts), np.empty_like(facts)
        if not len(facts):
            return firsts, seconds
        numbers, offsets = facts // self._size, (facts & self._size - 1).astype(_START)
        edges = [0, *(np.flatnonzero(numbers[1:] != numbers[:-1]) + 1).tolist(), len(facts)]
        for block, (start, end) in zip(
            self._read(numbers[edges[:-1]].tolist()), pairwise(edges), strict=True
        ):
            runs = block.starts[1:].searchsorted(offsets[start:end], "right")
            firsts[start:end], seconds[start:end] = block.first_values[runs], block.second_values[runs]
        return firsts, seconds

    def add(self, runs: Integers) -> None:
        """Each is its first fact, the one after its last, and its two numbers. They follow all that are stored."""
        runs = runs.reshape(-1, 4)
        starts, ends, *values = runs[runs[:, 0] < runs[:, 1]].T
        for number in self._reached(int(starts[0]), int(ends[-1])) if len(starts) else ():
            base = number * self._size
            own = slice(ends.searchsorted(base, "right"), starts.searchsorted(base + self._size))
            added = np.maximum(starts[own] - base, 0), *(column[own] for column in values)
            (block,) = self._read([number])
            self._write(
                number, *(np.concatenate(pair, dtype=np.int64) for pair in zip(block, added, strict=True))
            )

    def clear(self, removed: Iterable[range]) -> None:
        by_block = defaultdict(list)
        for facts in filter(None, removed):
            for number in self._reached(facts.start, facts.stop):
                by_block[number].append(facts)
        for number, ranges in by_block.items():
            (block,) = self._read([number])
            starts, kept = block.starts.astype(np.int64) + number * self._size, np.ones_like(block.starts)
            for facts in ranges:
                kept[starts.searchsorted(facts.start) : starts.searchsorted(facts.stop)] = 0
            self._write(number, block.starts, block.first_values * kept, block.second_values * kept)

    def _reached(self, start: int, end: int) -> range:
        return range(start // self._size, (end - 1) // self._size + 1)

    def _read(self, numbers: list[int]) -> list[_Block]:
        if unread := [number for number in numbers if number not in self._blocks]:
            rows = self._connection.execute(
                f"SELECT block, starts, {self._columns} FROM json_each(?) CROSS JOIN {self._table} ON block = value",
                (json.dumps(unread),),
            )
            for number, packed, first, second in rows:
                starts = np.frombuffer(packed, _START)
                self._blocks[number] = _Block(
                    starts, _unpacked(first, len(starts)), _unpacked(second, len(starts))
                )
        return [self._blocks.get(number, _EMPTY) for number in numbers]

    def _write(self, number: int, starts: NDArray[Any], *values: NDArray[Any]) -> None:
        self._blocks.pop(number, None)
        if any(column.any() for column in values):
            self._connection.execute(
                f"REPLACE INTO {self._table} (block, starts, {self._columns}) VALUES (?, ?, ?, ?)",
                (number, starts.astype(_START).tobytes(), *map(_packed, values)),
            )
        else:
            self._connection.execute(f"DELETE FROM {self._table} WHERE block = ?", (number,))


def note_runs(connection: sqlite3.Connection) -> FactRuns:
    """The row ids of a fact's note and patient."""
    return FactRuns(connection, "note_runs", "notes, patients", 1 << 16)


def sentence_runs(connection: sqlite3.Connection) -> FactRuns:
    """The number of a fact's sentence within its note, and that sentence's count of words."""
    return FactRuns(connection, "sentence_runs", "sentences, word_counts", 1 << 14)


def clear_runs(connection: sqlite3.Connection, removed: Sequence[range]) -> None:
    note_runs(connection).clear(removed)
    sentence_runs(connection).clear(removed)


def integers(listed: str | None) -> Integers:
    """Of what `group_concat` gives."""
    return np.fromstring(listed or "", np.int64, sep=",")


def _packed(values: NDArray[Any]) -> bytes:
    """In as few bytes each as the largest needs."""
    return values.astype(np.min_scalar_type(values.max()).newbyteorder("<")).tobytes()


def _unpacked(packed: bytes, count: int) -> NDArray[Any]:
    return np.frombuffer(packed, f"<u{len(packed) // count}")
