"""The keys of a value. They are stored, so a change here is a change of index format."""

import re
from collections.abc import Iterable
from functools import lru_cache

from chartsift.core.stems import stem
from chartsift.core.words import WORD, fold
from chartsift.indexer.facts.findings.words.keys import site
from chartsift.terminology.measurements.wording import NEUTRAL, NOT_NAMES, SIZES

UNKNOWN_UNIT = "vu__unknown"
OF_LESION = "vx_lesion"
"""Marks a size that is not its organ's own: that of a mass in the liver, and not of the liver."""
_UNSAID = NEUTRAL | SIZES | NOT_NAMES - {"peak", "maximum", "high", "low", "lower"}
_SAME = {
    "thick": "thickness",
    "long": "length",
    "wide": "width",
    "deep": "depth",
    "urinary": "urine",
    "urinalysis": "urine",
    "ua": "urine",
}


def measurement_key(name: str) -> str:
    return "vm_" + _safe(name)


def is_site(key: str) -> bool:
    return key.startswith(site(()))


def unit_key(unit: str | None) -> str:
    return UNKNOWN_UNIT if unit is None else "vu_" + _safe(unit)


def word_keys(words: Iterable[str]) -> frozenset[str]:
    """For the words of a name, but for those that say nothing, such as "serum" and "level"."""
    return frozenset(key for word in words for key in _keys_of(word))


@lru_cache(maxsize=10_000)
def _keys_of(text: str) -> tuple[str, ...]:
    words = [fold(word) for word in WORD.findall(text.removesuffix("'s"))]
    return tuple("vw_" + _safe(stem(_SAME.get(word, word))) for word in words if word not in _UNSAID)


@lru_cache(maxsize=10_000)
def _safe(text: str) -> str:
    return re.sub("[^a-z0-9]", lambda match: f"_{ord(match[0]):x}", text.lower())
