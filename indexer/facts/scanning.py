"""Find the few places in a note that are worth reading closely, without a regular expression's pass over all of it."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence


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


def matches_at(pattern: re.Pattern[str], text: str, openings: Iterable[str]) -> list[re.Match[str]]:
    """As `finditer`, for a pattern whose matches all start with one of the openings."""
    found: list[re.Match[str]] = []
    for at in offsets_of(openings, text):
        if (not found or at >= found[-1].end()) and (match := pattern.match(text, at)):
            found.append(match)
    return found
