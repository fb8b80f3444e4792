"""Find a note's values, and give each the keys and context of what it measures."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from chartsift.indexer.facts.findings.records import Finding
from chartsift.indexer.facts.records import HISTORICAL, NEGATED, OTHER_PERSON
from chartsift.indexer.facts.scanning import sentences_with
from chartsift.indexer.facts.values.keys import OF_LESION, is_site, measurement_key, unit_key, word_keys
from chartsift.indexer.facts.values.tables import find_tables
from chartsift.indexer.text.sentences import Sentence
from chartsift.indexer.text.tags import Scope
from chartsift.terminology.concepts import ConceptType
from chartsift.terminology.measurements.reader import BESIDE_SPELLED, Reading, readings_in, with_notations
from chartsift.terminology.measurements.tokens import words_of
from chartsift.terminology.measurements.units import plain
from chartsift.terminology.measurements.wording import LESIONS
from chartsift.terminology.terminology import Terminology

NO_DATE_OF_ITS_OWN = -1
EARLIER = -2
_STRENGTHS = (None, "%", "mL", "g", "U/U")
_EXTENTS = ("mm", "mL", None)
_DENIES_BOUND = re.compile(r"\b(?:no|without)(?: [a-z-]+){0,2} $")
"""As in "no nodule larger than 6 mm", where there may be smaller ones."""
_DIGIT = re.compile(r"\d")
_SENTENCE = attrgetter("sentence")
_LEVEL = re.compile("level|trough|concentration|serum|plasma")
_OF_A_RESULT = HISTORICAL | OTHER_PERSON
"""A stated result is not undone by a denial or a doubt about something else in its sentence."""


class Value(NamedTuple):
    """A measurement's value, with its number and unit at `start`. One end of a bound is infinite."""

    sentence: int
    start: int
    end: int
    name_start: int
    name_end: int
    name: str
    keys: frozenset[str]
    axes: int
    low: float
    high: float
    unit: str | None
    """The unit of `low` and `high`: None where it cannot be told, and empty for a plain number."""
    written_low: float
    written_high: float
    written_unit: str
    listed: bool
    finding: int | None
    """The index of the finding that it measures."""
    date_at: int = NO_DATE_OF_ITS_OWN
    """Where the date of its row or column starts, or EARLIER for a baseline or the start of a trend."""


def find_values(
    text: str,
    sentences: Sequence[Sentence],
    scopes: Sequence[Scope],
    findings: Sequence[Finding],
    terminology: Terminology | None = None,
) -> list[Value]:
    """With a terminology, the strength or amount of a drug is known for a dose and left out."""
    lowered = plain(text)
    dates = dict(_readings(lowered, sentences))
    readings = [(each, dates.get(each, NO_DATE_OF_ITS_OWN)) for each in with_notations(lowered, list(dates))]
    if not readings:
        return []
    starts = [sentence.start for sentence in sentences]
    owners = _Owners(text, findings)
    axes = _axes_at([reading.start for reading, _ in readings], scopes)
    values = []
    for (reading, date_at), around in zip(readings, axes, strict=True):
        number = bisect_right(starts, reading.start) - 1
        listed = reading.measurement
        if not listed and _is_dose(lowered, reading, sentences[number].section, terminology):
            continue
        owner = None if listed else owners.of(reading, number)
        keys = word_keys(reading.words) | {unit_key(reading.unit)}
        name = " ".join(text[reading.name_start : reading.name_end].split())
        if listed:
            keys, name = keys | {measurement_key(listed.name)}, listed.name
        if owner is not None:
            finding = findings[owner]
            keys |= finding.keys
            if not reading.words:
                name = text[finding.start : finding.end]
        if not listed and reading.unit in _EXTENTS and _is_of_lesion(lowered, reading, findings, owner):
            keys |= {OF_LESION}
        if owner is not None and (reading.unit in ("mm", "", "%") or reading.low != reading.high):
            around = findings[owner].axes
        elif math.isfinite(reading.high - reading.low):
            around &= _OF_A_RESULT
        if not math.isfinite(reading.high - reading.low) and _DENIES_BOUND.search(
            lowered, max(starts[number], reading.name_start - 40), reading.name_start
        ):
            around |= NEGATED
        values.append(
            Value(
                number,
                reading.start,
                reading.end,
                reading.name_start,
                reading.name_end,
                name,
                keys,
                around,
                reading.low,
                reading.high,
                reading.unit,
                reading.written_low,
                reading.written_high,
                reading.written_unit,
                bool(listed),
                owner,
                date_at,
            )
        )
    return values


def _is_of_lesion(text: str, reading: Reading, findings: Sequence[Finding], owner: int | None) -> bool:
    """Whether it is the size of something in an organ. A node is an organ, and an aneurysm is its vessel's width."""
    head = (words_of(text[reading.head : reading.head + 30]) or [""])[0]
    if head.startswith(("node", "aneurysm")) or head.endswith("megaly"):
        return False
    if head in LESIONS or not reading.words:
        return True
    if owner is None or findings[owner].concept is None:
        return False
    word = next(word for word in findings[owner].words if word.start <= reading.head < word.end)
    return word.start <= findings[owner].start < word.end and not any(map(is_site, word.keys))


def _is_dose(text: str, reading: Reading, section: str, terminology: Terminology | None) -> bool:
    """As in "Demerol 25" and "0.5% Marcaine", but not "phenytoin level 18" or "digoxin 2.4 ng/mL"."""
    is_strength = reading.unit in _STRENGTHS or reading.written_unit in ("mg/ml", "units/ml", "unt/ml")
    if not is_strength or _LEVEL.search(text, max(0, reading.name_start - 12), reading.start):
        return False
    if section == "medications" or terminology is None:
        return section == "medications"
    is_drug = any(_is_drug(word, terminology) for word in reading.words)
    return is_drug and (reading.unit is not None or section != "results")


@lru_cache(maxsize=10_000)
def _is_drug(word: str, terminology: Terminology) -> bool:
    concept = terminology.lookup(word)
    return concept is not None and concept.type is ConceptType.DRUG


def _readings(text: str, sentences: Sequence[Sentence]) -> Iterator[tuple[Reading, int]]:
    tables = list(find_tables(text))
    edges = [edge for table in tables for edge in table[:2]]
    for table in tables:
        yield from table.readings
    previous, label = None, None
    worth_reading = sentences_with(BESIDE_SPELLED, text, [sentence.start for sentence in sentences])
    for number, (start, end, _) in enumerate(sentences):
        if label is not None and text[start] in "0123456789<>":
            start = label
        is_read = start == label or number in worth_reading or _DIGIT.search(text, start, end)
        readings = readings_in(text, start, end, previous) if is_read else []
        for reading in readings:
            if bisect_right(edges, reading.start) % 2 == 0:
                yield reading, EARLIER if reading.is_earlier else NO_DATE_OF_ITS_OWN
        previous = readings[-1] if readings else None
        # A form puts the value on the line below its label.
        label = start if text[end - 1] == ":" and not readings and end - start < 40 else None


def _axes_at(offsets: list[int], scopes: Sequence[Scope]) -> list[int]:
    axes = [0] * len(offsets)
    for scope in scopes:
        for at in range(bisect_right(offsets, scope.start - 1), bisect_right(offsets, scope.end - 1)):
            axes[at] |= scope.axis
    return axes


class _Owners:
    """Which finding a value measures. The findings are in the order of their sentences."""

    def __init__(self, text: str, findings: Sequence[Finding]) -> None:
        self._text = text
        self._findings = findings

    def of(self, reading: Reading, sentence: int) -> int | None:
        if not reading.words:  # "It measures 8 mm."
            before = self._in_sentence(sentence - 1)
            lesions = [at for at in before if not LESIONS.isdisjoint(self._head(at))]
            return lesions[-1] if lesions else None
        holding = [at for at in self._in_sentence(sentence) if self._holds(at, reading.head)]
        # Where findings share a head, as in "a left 4 mm and a right 6 mm nodule", it is the one with the number.
        return next((at for at in holding if self._holds(at, reading.start)), holding[0] if holding else None)

    def _in_sentence(self, number: int) -> range:
        findings = self._findings
        return range(
            bisect_left(findings, number, key=_SENTENCE), bisect_right(findings, number, key=_SENTENCE)
        )

    def _holds(self, index: int, offset: int) -> bool:
        return any(word.start <= offset < word.end for word in self._findings[index].words)

    def _head(self, index: int) -> list[str]:
        finding = self._findings[index]
        return self._text[finding.start : finding.end].lower().split()
