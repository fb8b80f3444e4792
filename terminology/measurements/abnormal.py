"""Tell from its words alone whether a sentence can hold a value that has a normal range. Few can."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cache

from chartsift.terminology.measurements.catalogue import name_part, names_with_normal
from chartsift.terminology.measurements.units import plain, spellings_of

_BEGINS = 1
_ENDS = 2
_WORDS = re.compile(r"(?<![^\W\d_])(?=((([^\W\d_]{1,40})[^\W_]{0,40})(?:'s)?))")
"""Each way in which a word can be cut from a run, as in "na140", "10e3wbc" and "hba1c"."""


def place_in_name(run: str) -> int:
    """Flags for whether what stands between two spaces can begin such a value's name, and end one."""
    places, found = _places(), 0
    if run.isascii() and run.isalpha():
        return places.get(name_part(run.lower()), 0)
    for words in _WORDS.findall(plain(run)):
        for word in set(words):
            found |= places.get(name_part(word), 0)
    return found


def may_be_abnormal(places: Collection[int]) -> bool:
    """Given the `place_in_name` of each run of a sentence."""
    return _BEGINS | _ENDS in places or (_BEGINS in places and _ENDS in places)


@cache
def _places() -> dict[str, int]:
    places: dict[str, int] = defaultdict(int)
    for parts in names_with_normal():
        places[parts[0]] |= _BEGINS
        places[[part for part in parts if part[0].isalpha()][-1]] |= _ENDS
    places["trough"] |= _ENDS
    # With these, numbers between strokes are a blood gas or a blood pressure.
    for word in ("abg", "gas", "gases", *(unit.split()[-1] for unit in spellings_of("pressure"))):
        places[name_part(word)] = _BEGINS | _ENDS
    return places
