"""A fact: one finding or value of a note, with its context and its date."""

from typing import NamedTuple

from chartsift.indexer.facts.findings.records import FindingWord
from chartsift.indexer.text.tags import Axis

# As plain numbers, since arithmetic on an Axis is many times slower.
NEGATED = int(Axis.NEGATED)
UNCERTAIN = int(Axis.UNCERTAIN)
HISTORICAL = int(Axis.HISTORICAL)
HYPOTHETICAL = int(Axis.HYPOTHETICAL)
OTHER_PERSON = int(Axis.OTHER_PERSON)
ENDED = int(Axis.ENDED)
ALLERGY = int(Axis.ALLERGY)
REACTION = int(Axis.REACTION)
ONGOING = int(Axis.ONGOING)


class StatedDate(NamedTuple):
    """When the text says that something happened, as day numbers, and where it says so."""

    first: int
    last: int
    start: int
    end: int
    is_onset: bool
    """It began then, and goes on: "since 2010"."""


class Quantity(NamedTuple):
    """A number or a range, in its usual unit and as written. An open end is infinite."""

    low: float
    high: float
    written_low: float
    written_high: float
    unit: str | None
    """None if it cannot be told."""
    written_unit: str | None
    name: str
    start: int
    end: int


class Fact(NamedTuple):
    """Its first fields are those of a `Finding`. A value has a quantity, and its name for a head."""

    sentence: int
    start: int
    end: int
    words: tuple[FindingWord, ...]
    keys: frozenset[str]
    axes: int
    side: str = ""
    concept: str | None = None
    lasting: bool = False
    is_undated: bool = False
    """It is past or planned, and the text gives no date."""
    stated_date: StatedDate | None = None
    """Without one, a fact that is not undated has its note's date."""
    quantity: Quantity | None = None
