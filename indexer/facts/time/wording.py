"""The word lists of data/wording.toml, which says what each is for."""

import tomllib
from pathlib import Path

from chartsift.core.dates import MONTHS

_LISTS = tomllib.loads((Path(__file__).parent / "data" / "wording.toml").read_text("utf-8"))


def _words(listing: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in listing.split())


TRIGGERS = _words(_LISTS["triggers"]) | MONTHS.keys() | _LISTS["holidays"].keys()
FILLERS = _words(_LISTS["fillers"])
REPORTING = _words(_LISTS["reporting"])
CONTINUING = _words(_LISTS["continuing"])
PAST_VERBS = _words(_LISTS["past_verbs"])
PRESENT_VERBS = _words(_LISTS["present_verbs"])
ORDERS = _words(_LISTS["orders"])
PLANNING = _words(_LISTS["planning"])
OPERATIONS = _words(_LISTS["operations"])
LIFE_EVENTS = _words(_LISTS["life_events"])
SURGICAL_ENDINGS = ("ectomy", "otomy", "ostomy", "plasty", "pexy", "rrhaphy", "desis", "scopy")
JOINTS: dict[str, str] = {
    word: kind for kind, listing in _LISTS["joints"].items() for word in _words(listing)
}
SEASONS: dict[str, list[int]] = _LISTS["seasons"]
HOLIDAYS: dict[str, list[int]] = _LISTS["holidays"]
AGES: dict[str, list[int]] = _LISTS["ages"]
COUNTS: dict[str, list[float]] = _LISTS["counts"]
