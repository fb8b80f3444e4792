"""Find the few places in a note that are worth reading closely, without a regular expression's pass over all of it."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

Entry = TypeVar("Entry")


def offsets_of(parts: Iterable[str], text: str) -> list[int]:
    """Where any of the parts starts, in order."""
    found = []
    for part in parts:
        at = text.find(part)
        while at >= 0:
            found.append(at)
            at = text.find(part, at + 1)
    return sorted(found)


def sentences_with(parts: Iterable[str], text: str, starts: Sequence[int]) -> set[int]:
    """The numbers of the sentences that hold any of the parts. `starts` has each sentence's offset."""
    return {bisect_right(starts, at) - 1 for at in offsets_of(parts, text)} - {-1}


def runs_in(text: str, entries: Mapping[str, Entry]) -> list[tuple[int, Entry]]:
    """The offset and entry of each run of characters between spaces or line breaks, unless its entry is empty."""
    spaced, at, found = f" {text} ".replace("\n", " "), 0, []
    for run in filter(entries.__getitem__, spaced.split(" ")):
        at = spaced.find(f" {run} ", at)
        found.append((at, entries[run]))
        at += len(run) + 1
    return found
