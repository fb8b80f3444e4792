"""The records of a note's summary. They are stored by position, so a change here is a change of index format."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

OPEN_KEY = "~"
"""Starts the key of something that the terminology lacks. The roots of its words follow."""
ANY_ALLERGEN = OPEN_KEY
"""The key of "no known allergies"."""


class Topic(IntEnum):
    PROBLEM = 0
    OPERATION = 1
    DEVICE = 2
    ALLERGY = 3
    MEDICATION = 4


class Status(IntEnum):
    PAST = 0
    """Named as history, which does not undo an earlier ending."""
    PRESENT = 1
    STARTED = 2
    """Started, restarted or put in, which does undo one."""
    ENDED = 3
    DENIED = 4


class Citation(NamedTuple):
    """A sentence, and the words in it that matter."""

    sentence_start: int
    sentence_end: int
    section: str
    start: int
    end: int
    axes: int


class Claim(NamedTuple):
    """What a sentence says of one problem, operation, device, allergen or drug."""

    topic: int
    key: str
    side: str
    status: int
    name: str
    importance: int
    citation: Sequence[Any]
    detail: str = ""
    """A dose or a reaction."""
    event_date: str | None = None
    lasts_days: int | None = None
    """Of a course of a drug, or a device that does not stay."""
    is_lasting: bool = False


class StoredValue(NamedTuple):
    """A value of a listed measurement, in its usual unit. An open end is None."""

    name: str
    low: float | None
    high: float | None
    unit: str
    event_date: str | None
    """None for the note's date. Empty for a value from some time in the past, such as a baseline."""
    citation: Sequence[Any]


class Study(NamedTuple):
    """An imaging study that is recommended (STARTED), done (PRESENT) or called off (ENDED)."""

    status: int
    modalities: Sequence[str]
    """Any of them will do. None is named in "follow-up imaging"."""
    sites: Sequence[str]
    side: str
    name: str
    citation: Sequence[Any]
    days: int | None = None
    """How long after the note it is due."""
    event_date: str | None = None
    reason: Sequence[Any] | None = None
    """The citation of the sentence that gives a recommendation its site."""


class StoredSummary(NamedTuple):
    claims: Sequence[Claim] = ()
    readings: Sequence[StoredValue] = ()
    studies: Sequence[Study] = ()
    medication_list: Sequence[Any] | None = None
    """The citation of its start, if the note lists all that the patient takes."""
