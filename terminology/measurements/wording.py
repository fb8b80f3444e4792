"""The word lists of data/wording.toml, which says what each is for."""

import tomllib

from chartsift.terminology.measurements.units import DATA

_LISTS = tomllib.loads((DATA / "wording.toml").read_text("utf-8"))


def _words(name: str) -> frozenset[str]:
    return frozenset(_LISTS[name].split())


LINKS = _words("links")
NEUTRAL = _words("neutral")
SIZES = _words("sizes")
EXTENTS = _words("extents")
POSITIONS = _words("positions")
GRADES = _words("grades")
PREPOSITIONS = _words("prepositions")
STOPS = _words("stops")
PRONOUNS = _words("pronouns")
SPECIMENS = _words("specimens")
QUALIFIERS = _words("qualifiers")
QUALIFIED = frozenset(_LISTS["qualified"])
REFERENCES = _words("references")
GENERAL = _words("general")
SIDES = _words("sides")
GOALS = _words("goals")
INSTRUCTIONS = _words("instructions")
CHANGES = _words("changes")
CHANGE_VERBS = _words("change_verbs")
COMPARATIVES = _words("comparatives")
EARLIER = _words("earlier")
DISTANCES = _words("distances")
DOSING = _words("dosing")
COUNTED = _words("counted")
LABELS = _words("labels")
RATED = _words("rated")
EXCRETED = _words("excreted")
LESIONS = _words("lesions")
NOT_NAMES = LINKS | PREPOSITIONS | STOPS | GOALS | INSTRUCTIONS | CHANGE_VERBS - CHANGES

NOT_NUMBERED = NOT_NAMES | LABELS | GRADES | NEUTRAL

NUMBER_WORDS = {word: n for n, word in enumerate(_LISTS["numbers"]["words"].split())} | {
    word: n * 10 for n, word in enumerate(_LISTS["numbers"]["tens"].split(), 2)
}
BOUNDS_BEFORE = {phrase: op for op, phrases in _LISTS["before"].items() for phrase in phrases}
BOUNDS_AFTER = {phrase: op for op, phrases in _LISTS["after"].items() for phrase in phrases}
