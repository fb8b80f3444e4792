"""The word lists of data/wording.toml, which says what each is for."""

import tomllib
from typing import Final

from chartsift.terminology.measurements.units import DATA

_LISTS: Final = tomllib.loads((DATA / "wording.toml").read_text("utf-8"))


def _words(name: str) -> frozenset[str]:
    return frozenset(_LISTS[name].split())


LINKS: Final = _words("links")
NEUTRAL: Final = _words("neutral")
SIZES: Final = _words("sizes")
EXTENTS: Final = _words("extents")
POSITIONS: Final = _words("positions")
GRADES: Final = _words("grades")
PREPOSITIONS: Final = _words("prepositions")
STOPS: Final = _words("stops")
PRONOUNS: Final = _words("pronouns")
SPECIMENS: Final = _words("specimens")
QUALIFIERS: Final = _words("qualifiers")
QUALIFIED: Final = frozenset(_LISTS["qualified"])
REFERENCES: Final = _words("references")
GENERAL: Final = _words("general")
SIDES: Final = _words("sides")
GOALS: Final = _words("goals")
INSTRUCTIONS: Final = _words("instructions")
CHANGES: Final = _words("changes")
CHANGE_VERBS: Final = _words("change_verbs")
COMPARATIVES: Final = _words("comparatives")
EARLIER: Final = _words("earlier")
DISTANCES: Final = _words("distances")
DOSING: Final = _words("dosing")
COUNTED: Final = _words("counted")
LABELS: Final = _words("labels")
RATED: Final = _words("rated")
EXCRETED: Final = _words("excreted")
LESIONS: Final = _words("lesions")
NOT_NAMES: Final = LINKS | PREPOSITIONS | STOPS | GOALS | INSTRUCTIONS | CHANGE_VERBS - CHANGES

NOT_NUMBERED: Final = NOT_NAMES | LABELS | GRADES | NEUTRAL

NUMBER_WORDS: Final = {word: n for n, word in enumerate(_LISTS["numbers"]["words"].split())} | {
    word: n * 10 for n, word in enumerate(_LISTS["numbers"]["tens"].split(), 2)
}
BOUNDS_BEFORE: Final = {phrase: op for op, phrases in _LISTS["before"].items() for phrase in phrases}
BOUNDS_AFTER: Final = {phrase: op for op, phrases in _LISTS["after"].items() for phrase in phrases}
