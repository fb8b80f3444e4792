"""Units as people write them, and conversion within a dimension."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).parent / "data"
_TABLE = tomllib.loads((DATA / "units.toml").read_text("utf-8"))
_ATOMS = {
    spelling: (dimension, float(size))
    for dimension, sizes in _TABLE["sizes"].items()
    for spellings, size in sizes.items()
    for spelling in spellings.split(", ")
}
_VARIANTS = {
    "u": "µμΜ", "°": "º˚", "x": "×✕", "-": "–—‐‑−", "'": "’′", '"': "”″", "i": "İ", "/": "∕⁄",
    " ": "\xa0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u200b\u202f\u3000",
}  # fmt: skip
_SAME_LENGTH = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹₁₂₃", "0123456789123") | {
    ord(variant): ord(usual) for usual, variants in _VARIANTS.items() for variant in variants
}
_MULTIPLES = {
    "k": 1e3,
    "thou": 1e3,
    "thousand": 1e3,
    "mil": 1e6,
    "mill": 1e6,
    "million": 1e6,
    "m": 1e6,
}
_FREEZING_F = 32


def any_of(spellings: Iterable[str]) -> str:
    """A pattern for any of them. They are grouped by first letter, since the engine tries alternatives one by one."""
    rests: dict[str, list[str]] = {}
    for spelling in sorted(spellings, key=len, reverse=True):
        rests.setdefault(spelling[0], []).append(re.escape(spelling[1:]))
    return "|".join(f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in rests.items())


_ATOM = rf"(?:{any_of(_ATOMS)})(?:(?<=[%°\"])|(?![a-z0-9]))"
_PER = r"(?: ?/ ?| per )"
_DIVISOR = rf"{_PER}(?:(1\.73|\d{{1,3}}) ?-?)?({_ATOM})"
_PAIR = re.compile(rf"{_PER}\d(?!.*(?:hpf|field))")
"""The "/80 mmHg" of a blood pressure is no unit."""
_UNIT = (
    rf"(?P<short>{any_of(_TABLE['short'])})(?![a-z])"
    r"|(?:(?:[x*] ?)?10(?: ?(?:\^|\*\*?|e|\() ?|(?=\d\d? ?(?:/|per |cells|copies|iu)))(?P<power>\d\d?)\)?"
    r"(?: (?=[a-z/]))?"
    r"|x ?(?P<thousand>1000)(?=/)"
    r"|(?P<multiple>k|thou(?:sand)?|mill?(?:ion)?|m(?=/(?:ul|mcl|mm3|cmm)))(?![a-z0-9])(?: (?=cells|copies|iu|u/))?)?"
    rf"(?:(?P<top>{_ATOM})|(?P<other>[a-z]{{2,6}})(?=/[umd]?l\b))?(?: (?:feu|ddu)\b)?"
    rf"(?P<divisors>(?:{_PER}(?:(?:1\.73|\d{{1,3}}) ?-?)?{_ATOM}){{0,3}})"
)


class Unit(NamedTuple):
    """`size` is in the product of the base units of its parts, so only sizes of one dimension compare."""

    dimension: str
    size: float
    spelling: str

    def convert(self, number: float, to: "Unit") -> float:
        if self.dimension == "temperature" and self.size != to.size:
            return (number - _FREEZING_F) * self.size if to.size == 1 else number / to.size + _FREEZING_F
        return number * self.size / to.size


def plain(text: str) -> str:
    """In lower case and without typographic variants, with every offset kept."""
    return text.lower() if text.isascii() else text.translate(_SAME_LENGTH).lower()


@cache
def _unit_pattern() -> re.Pattern[str]:
    """Slow to compile, and most queries have no number."""
    return re.compile(_UNIT)


def unit_at(text: str, at: int, end: int) -> tuple[Unit, int] | None:
    """The unit that starts at an offset of `plain` text, and where it ends."""
    match = _unit_pattern().match(text, at, end)
    if not match or not (spelling := match[0].rstrip()):
        return None
    unit = None if spelling[0] in " /" and _PAIR.match(spelling) else _parsed(spelling)
    return (unit, at + len(spelling)) if unit else None


@lru_cache(maxsize=2000)
def parse_unit(text: str) -> Unit | None:
    unit = _parsed(plain(text.strip()))
    return unit and unit._replace(spelling=text.strip())


def spellings_of(dimension: str) -> list[str]:
    return [spelling for spelling, (its, _) in _ATOMS.items() if its == dimension]


def is_unit(text: str) -> bool:
    return parse_unit(text) is not None


@lru_cache(maxsize=500)
def base_unit(dimension: str) -> Unit:
    names = _TABLE["base"]
    spelling = names.get(dimension) or "/".join(names.get(part, part) for part in dimension.split("/"))
    return parse_unit(spelling) or Unit(dimension, 1, spelling)


def rounded(number: float) -> float:
    """Without the error of a conversion, so that 100.4 °F equals 38 °C."""
    return float(f"{number:.10g}")


@lru_cache(maxsize=2000)
def _parsed(spelling: str) -> Unit | None:
    match = _unit_pattern().fullmatch(spelling)
    if not match or not spelling:
        return None
    if match["short"]:
        return _parsed(_TABLE["short"][match["short"]])
    dimension, size = _ATOMS[match["top"]] if match["top"] else (match["other"] or "count", 1.0)
    size *= (
        10 ** int(match["power"] or 0) * int(match["thousand"] or 1) * _MULTIPLES.get(match["multiple"], 1)
    )
    for count, atom in re.findall(_DIVISOR, match["divisors"]):
        if count != "1.73":  # filtration is always given for that body surface, whether or not it is said
            under, divisor = _ATOMS[atom]
            dimension, size = f"{dimension}/{under}", size / divisor / (int(count or 1) or 1)
    return Unit(dimension, size, spelling)
