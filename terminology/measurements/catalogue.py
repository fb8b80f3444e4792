"""The listed measurements: their names, units, and plausible and normal ranges."""

import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from chartsift.core.memo import Memo
from chartsift.core.stems import stem
from chartsift.core.words import fold
from chartsift.terminology.measurements.units import DATA, Unit, parse_unit, plain, rounded

_NAME_PART = re.compile(r",?[a-z][a-z0-9]*|\d+")
_NEXT_PART = re.compile(r"(?:(,) ?|\s{1,2}|[-/&]| [&/] )([a-z][a-z0-9]*+|\d++)(?![.,]\d)")
_SLACK = 5
"""A value with a written unit is believed up to this many times beyond the plausible range."""


class ListedUnit(NamedTuple):
    """A unit that a measurement is reported in. A number in it, times `factor` plus `offset`, is in `stored`."""

    unit: Unit
    plausible: tuple[float, float] | None
    stored: Unit
    factor: float = 1
    offset: float = 0
    is_whole: bool = False

    def allows(self, number: float) -> bool:
        if self.plausible is None or (self.is_whole and number % 1):
            return False
        return self.plausible[0] <= number <= self.plausible[1]

    def convert(self, number: float, written: Unit | None = None) -> float:
        if self.unit.dimension == self.stored.dimension:
            return rounded((written or self.unit).convert(number, self.stored))
        return rounded((written or self.unit).convert(number, self.unit) * self.factor + self.offset)


@dataclass(frozen=True, eq=False)
class Measurement:
    """A listed laboratory test, vital sign or score. The first of `units` is its usual one."""

    name: str
    units: tuple[ListedUnit, ...]
    is_grade: bool
    normal: tuple[float, float] | None
    low_word: str
    high_word: str

    @property
    def unit(self) -> Unit:
        return self.units[0].unit

    @property
    def plausible(self) -> tuple[float, float]:
        return self.units[0].plausible or (0, 0)

    def unit_for(self, written: Unit) -> ListedUnit | None:
        """How to convert from a written unit, if this can be measured in it."""
        for each in self.units:
            if each.unit.dimension == written.dimension:
                return each
        return None

    def units_allowing(self, *numbers: float) -> list[ListedUnit]:
        return [each for each in self.units if all(map(each.allows, numbers))]

    def is_credible(self, number: float, stored: Unit) -> bool:
        low, high = self.plausible
        return stored != self.unit or min(low * _SLACK, low / _SLACK) <= number <= high * _SLACK


class Name(NamedTuple):
    """What a name can mean: one measurement, or a pair. `doubt` is 1 or 2 if the name has other meanings."""

    measurements: tuple[Measurement, ...]
    doubt: int


class _Catalogue(NamedTuple):
    measurements: dict[str, Measurement]
    names: dict[tuple[str, ...], list[Name]]
    beginnings: frozenset[tuple[str, ...]]


def measurements() -> dict[str, Measurement]:
    return _catalogue().measurements


def begins_name(word: str) -> bool:
    return (_PARTS[word],) in _catalogue().beginnings


def names_with_normal() -> list[tuple[str, ...]]:
    """The names of the measurements that have a normal range, each as its `name_part`s."""
    return [
        parts
        for parts, meanings in _catalogue().names.items()
        if any(each.normal for meaning in meanings for each in meaning.measurements)
    ]


def name_at(text: str, word: str, after: int, end: int) -> tuple[list[Name], int] | None:
    """The meanings and the end of the longest listed name that starts with `word`, which ends at `after`."""
    _, names, beginnings = _catalogue()
    parts: tuple[str, ...] = (_PARTS[word],)
    found = None
    while parts in beginnings:
        if parts in names:
            found = names[parts], after
        if not (following := _NEXT_PART.match(text, after, end)):
            break
        parts, after = (*parts, (following[1] or "") + _PARTS[following[2]]), following.end()
    return found


def name_part(word: str) -> str:
    """Plurals and British spellings are one, but "rated" is not "rate"."""
    return word if word.endswith(("ed", "ing")) or word[0] == "," else stem(fold(word))


_PARTS = Memo(name_part, 12_000)


@cache
def _catalogue() -> _Catalogue:
    listed: dict[str, Measurement] = {}
    names: dict[tuple[str, ...], list[Name]] = {}
    for line in (DATA / "measurements.txt").read_text("utf-8").splitlines():
        if not line or line.startswith("#"):
            continue
        name, others, *rest = (cell.strip() for cell in line.split("|"))
        spellings = others.split(", ") if others else []
        if rest:
            listed[name] = _measurement(name, *rest)
            spellings.append(name)
        meant = tuple(listed[each] for each in name.split(" + "))
        for spelling in spellings:
            meanings = names.setdefault(
                tuple(map(_PARTS.__getitem__, _NAME_PART.findall(plain(spelling)))), []
            )
            if all(each.measurements != meant for each in meanings):
                meanings.append(Name(meant, spelling.count("?")))
                meanings.sort(key=lambda each: each.doubt)
    beginnings = frozenset(parts[:n] for parts in names for n in range(1, len(parts) + 1))
    return _Catalogue(listed, names, beginnings)


def _measurement(name: str, units: str, normal: str = "", words: str = ";") -> Measurement:
    listed: list[ListedUnit] = []
    for entry in units.split("; "):
        spelling, *marks = entry.split()
        unit = _unit(spelling)
        signs = {mark[0]: float(mark[1:]) for mark in marks if mark[0] in "*/+"}
        if signs:
            stored = listed[0].unit
        else:
            stored = next((each.stored for each in listed if each.unit.dimension == unit.dimension), unit)
        plausible = next((_range(mark) for mark in marks if ".." in mark), None)
        factor = signs.get("*", 1) / signs.get("/", 1)
        listed.append(ListedUnit(unit, plausible, stored, factor, signs.get("+", 0), "whole" in marks))
    low, high = (word.strip() for word in words.split(";"))
    return Measurement(
        name, tuple(listed), units.startswith("grade"), _range(normal) if normal else None, low, high
    )


def _unit(spelling: str) -> Unit:
    if spelling in ("-", "grade", "fraction"):
        return Unit("fraction" if spelling == "fraction" else "none", 1, "")
    if unit := parse_unit(spelling):
        return unit
    raise ValueError(f"measurements.txt has a unit that units.toml lacks: {spelling}")


def _range(text: str) -> tuple[float, float]:
    low, high = text.split("..")
    return float(low), float(high)
