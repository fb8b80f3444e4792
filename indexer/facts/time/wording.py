"""The word lists of data/wording.toml, which says what each is for."""

import tomllib
from pathlib import Path
from typing import Final

from chartsift.core.dates import MONTHS

_LISTS: Final = tomllib.loads((Path(__file__).parent / "data" / "wording.toml").read_text("utf-8"))


def _words(listing: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in listing.split())


TRIGGERS: Final = _words(_LISTS["triggers"]) | MONTHS.keys() | _LISTS["holidays"].keys()
FILLERS: Final = _words(_LISTS["fillers"])
REPORTING: Final = _words(_LISTS["reporting"])
CONTINUING: Final = _words(_LISTS["continuing"])
PAST_VERBS: Final = _words(_LISTS["past_verbs"])
PRESENT_VERBS: Final = _words(_LISTS["present_verbs"])
ORDERS: Final = _words(_LISTS["orders"])
PLANNING: Final = _words(_LISTS["planning"])
OPERATIONS: Final = _words(_LISTS["operations"])
LIFE_EVENTS: Final = _words(_LISTS["life_events"])
SURGICAL_ENDINGS: Final = ("ectomy", "otomy", "ostomy", "plasty", "pexy", "rrhaphy", "desis", "scopy")
JOINTS: dict[str, str] = {
    word: kind for kind, listing in _LISTS["joints"].items() for word in _words(listing)
}
SEASONS: dict[str, list[int]] = _LISTS["seasons"]
HOLIDAYS: dict[str, list[int]] = _LISTS["holidays"]
AGES: dict[str, list[int]] = _LISTS["ages"]
COUNTS: dict[str, list[float]] = _LISTS["counts"]
