"""Read the measurements of one sentence."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from chartsift.terminology.measurements import exclusions, wording
from chartsift.terminology.measurements.catalogue import (
    Measurement,
    measurements,
    name_at,
)
from chartsift.terminology.measurements.conversion import listed_amount, unlisted_amount
from chartsift.terminology.measurements.exclusions import text_at
from chartsift.terminology.measurements.notations import noted_values
from chartsift.terminology.measurements.phrases import (
    ATTRIBUTES,
    FARTHEST_NAME,
    Phrase,
    Subject,
    is_earlier_aside,
    phrases_before,
)
from chartsift.terminology.measurements.quantities import Quantity, ends_of
from chartsift.terminology.measurements.subjects import Subjects, fits_shape
from chartsift.terminology.measurements.tokens import Kind, Token, tokens_of, words_of
from chartsift.terminology.measurements.units import Unit, plain

_LIST_NUMBER = re.compile(r"\d\d?[.)] ")
_DIGIT = re.compile(r"\d(?<![\s(/-][a-z]\d)(?<!\d\d)|\d(?:\.\d|\d\d)")
"""Not that of a label such as "L4" or "S1"."""
_ANY_DIGIT = re.compile(r"\d")
_NO_VALUE = re.compile(
    r"\d(?<!was \d)(?<!of \d)(?<!is \d)(?<![\d.]\d)[\d.]{0,6}+"
    r"(?:[- ]?(?:(?:mg|mcg)(?![a-z/%]| ?(?:/|per|%|:|\d))|(?:year|month|day|hour|french|gauge)s?\b)"
    r"|/\d\d?/\d{2,4}|-0(?![\d.]))|\b(?:in|since) (?:19|20)\d\d\b"
)
_TIMED_OR_EXCRETED = wording.EXCRETED | exclusions.TIMED | {"pack", "ratio"}
_SPELLED = frozenset(
    (*wording.NUMBER_WORDS, *"i ii iii iv v ia ib ic iia iib iic iiia iiib iiic iva ivb".split())
)
BESIDE_SPELLED = (
    *"stage grade class score status nyha ecog killip asa rads mallampati percent meter metre pack".split(),
    " cm",
    " mm",
)
"""A sentence with no digit is read only if it holds one of these."""
_MEASURED = re.compile("|".join(BESIDE_SPELLED))
_JOINTS = frozenset(("/", ",", "and", "&"))
_FEET_AND_INCHES = re.compile(r"[4-7] ?(?:'|ft|feet|foot)")
_REFERRING = wording.PRONOUNS | {"repeat", "recheck"}
_AFTER_FIRST_OF_LIST = _JOINTS | {"("}
_LEVELS = frozenset(("trough", "level"))
_MOST_LISTED = 8
_LONGEST_NAME = 50


class Reading(NamedTuple):
    """One value of one measurement. `low` and `high` differ for a range, and one is infinite for a bound."""

    start: int
    end: int
    name_start: int
    name_end: int
    head: int
    """Where the word for what is measured starts."""
    words: tuple[str, ...]
    measurement: Measurement | None
    low: float
    high: float
    unit: str | None
    """None where it cannot be told, and empty for a plain number."""
    written_low: float
    written_high: float
    written_unit: str
    is_earlier: bool = False
    """It is where a trend began, or a baseline."""


def read_measurements(sentence: str) -> list[Reading]:
    text = plain(sentence)
    return with_notations(text, readings_in(text, 0, len(text)))


def with_notations(text: str, readings: list[Reading]) -> list[Reading]:
    """Adds the values of notations such as "T2N1M0", in place of whatever else was made of their numbers."""
    noted = noted_values(text)
    starts = [each.start for each in noted]
    kept = [
        each
        for each in readings
        if not (at := bisect_right(starts, each.start)) or noted[at - 1].end <= each.start
    ]
    for name, low, high, start, end in noted:
        listed = measurements()[name]
        unit = listed.unit.spelling
        kept.append(Reading(start, end, start, end, start, (), listed, low, high, unit, low, high, unit))
    return sorted(kept, key=lambda each: each.start)


def abnormality(reading: Reading) -> str | None:
    """What a clinician calls a value outside an adult's normal range, such as "anemia"."""
    listed = reading.measurement
    if not listed or not listed.normal or reading.unit != listed.unit.spelling:
        return None
    if reading.low > listed.normal[1] and listed.high_word:
        return listed.high_word
    return listed.low_word if reading.high < listed.normal[0] and listed.low_word else None


def readings_in(text: str, start: int, end: int, previous: Reading | None = None) -> list[Reading]:
    """For a sentence of `plain` text. `previous` is the last reading of the one before, which "it" may mean."""
    if numbered := _LIST_NUMBER.match(text, start, end):
        start = numbered.end()
    if not _may_hold_value(text[start:end]):
        return []
    return list(_Sentence(text, tokens_of(text, start, end), previous).readings())


def _may_hold_value(sentence: str) -> bool:
    """Most sentences have no number, or only doses, ages and dates, and reading them would take most of the time."""
    words = words_of(sentence)
    if not _SPELLED.isdisjoint(words) and _MEASURED.search(sentence):
        return True
    if not _ANY_DIGIT.search(sentence):
        return False
    return bool(
        _DIGIT.search(_NO_VALUE.sub("", sentence) if _TIMED_OR_EXCRETED.isdisjoint(words) else sentence)
    )


class _Sentence:
    def __init__(self, text: str, tokens: list[Token], previous: Reading | None) -> None:
        self._text = text
        self._tokens = tokens
        self._previous = previous
        self._quantities = [(at, token.quantity) for at, token in enumerate(tokens) if token.quantity]
        self._passed = {
            at for at, quantity in self._quantities if exclusions.is_no_measure(tokens, at, quantity)
        }
        self._clauses = {at: exclusions.clause_before(tokens, at) for at, _ in self._quantities}
        self._found: dict[int, Subject] = {}
        self._subjects = Subjects(tokens, self._passed, self._found)
        self._in_goal = False

    def readings(self) -> Iterator[Reading]:
        values: list[tuple[int, Quantity, Subject]] = []
        for index, quantity in self._quantities:
            if index in self._passed or index in self._found:
                continue
            before = phrases_before(self._tokens, index, self._passed)
            if self._is_excluded(index, quantity, before[0]):
                self._passed.add(index)
            elif paired := self._paired(index, quantity, before[0]):
                values += paired
                self._found.update((at, subject) for at, _, subject in paired)
            elif subject := self._subject(index, quantity, before):
                values.append((index, quantity, subject))
                self._found[index] = subject
            elif text_at(self._tokens, index - 1) in wording.PREPOSITIONS:
                self._passed.add(index)
        for place, (index, quantity, subject) in enumerate(values):
            unit = quantity.unit or self._unit_nearby(values, place)
            yield from self._readings(index, quantity, subject, unit)

    def _is_excluded(self, index: int, quantity: Quantity, nearest: Phrase) -> bool:
        tokens = self._tokens
        clause = self._clauses[index]
        is_next_goal = (
            self._in_goal and not quantity.is_exact and text_at(tokens, index - len(clause) - 1) != ";"
        )
        self._in_goal = is_next_goal or exclusions.is_goal(tokens, index, quantity, clause)
        if self._in_goal or exclusions.is_change(tokens, index, quantity):
            return True
        if nearest.words and nearest.words[-1].text in wording.CHANGES and "to" not in nearest.between:
            is_named = len(nearest.words) > 1 and nearest.words[-1].text in ("loss", "gain", "elevation")
            return not is_named and "from" not in nearest.between
        return exclusions.is_reference(quantity, clause, not nearest.words and nearest.last in self._found)

    def _subject(self, index: int, quantity: Quantity, before: list[Phrase]) -> Subject | None:
        unit = quantity.unit
        token = self._tokens[index]
        if unit and unit.dimension == "smoking":
            return Subject(token, [], (measurements()["pack-years"],))
        subject = self._subjects.of(index, quantity, before)
        if not (subject and subject.measurements) and (implied := self._implied(index, quantity)):
            return implied
        if subject and (
            subject.measurements or not ATTRIBUTES.issuperset(word.text for word in subject.words)
        ):
            return subject
        if quantity.over and unit and unit.dimension == "pressure" and quantity.low > 60:
            return Subject(
                token, [], tuple(measurements()[f"{each}stolic blood pressure"] for each in ("sy", "dia"))
            )
        return self._referred_to(index, quantity, before[-1]) or subject

    def _implied(self, index: int, quantity: Quantity) -> Subject | None:
        """Feet and inches are a height, and a bare "trough" or "level" is that of the drug named before it."""
        tokens = self._tokens
        is_in_feet = _FEET_AND_INCHES.match(self._text, quantity.start) and 48 <= quantity.low <= 89
        if is_in_feet or (quantity.unit and text_at(tokens, index + 1) == "tall"):
            amount = listed_amount(height := measurements()["height"], quantity, quantity.unit)
            return Subject(tokens[index], [], (height,)) if amount and amount.is_plausible else None
        clause = self._clauses[index]
        if _LEVELS.isdisjoint(clause) or any(
            word.isalpha() for word in set(clause) - wording.NOT_NAMES - _LEVELS
        ):
            return None
        for token in reversed(tokens[max(0, index - FARTHEST_NAME) : index]):
            level = f"{token.text} level"
            found = token.kind == Kind.WORD and name_at(level, token.text, len(token.text), len(level))
            if found and (listed := found[0][0].measurements[0]).name.endswith(" level"):
                amount = listed_amount(listed, quantity, quantity.unit)
                return Subject(token, [token], (listed,)) if amount and amount.is_plausible else None
        return None

    def _referred_to(self, index: int, quantity: Quantity, farthest: Phrase) -> Subject | None:
        """As in "It measures 8 mm" and "Repeat was 1.3", where the name is in the sentence before."""
        if farthest.last >= 0 or _REFERRING.isdisjoint(
            [token.text for token in self._tokens[: min(index, 3)]]
        ):
            return None
        first = self._tokens[0]
        if self._previous and (listed := self._previous.measurement):
            amount = listed_amount(listed, quantity, quantity.unit)
            if amount and amount.is_plausible and fits_shape((listed,), quantity):
                return Subject(first, [], (listed,))
        return Subject(first, []) if quantity.unit and quantity.unit.dimension == "length" else None

    def _paired(self, index: int, quantity: Quantity, phrase: Phrase) -> list[tuple[int, Quantity, Subject]]:
        """Several names, then as many numbers: "QT/QTc 400/440", "AST and ALT were 45 and 60"."""
        tokens = self._tokens
        if not quantity.over and text_at(tokens, index + 1) not in _AFTER_FIRST_OF_LIST:
            return []
        is_said = any(token.text == "respectively" for token in tokens[index : index + 5 * _MOST_LISTED])
        by_strokes = quantity.over is not None and not (is_said and text_at(tokens, index + 1) in _JOINTS)
        numbers = self._numbers_from(index, quantity, by_strokes)
        if len(numbers) < 2 or not phrase.words or "," in phrase.between:
            return []
        pair = phrase.words[-1].names
        if pair and len(pair[0].measurements) == 2:
            if quantity.over or len(numbers) != 2 or "stolic" in pair[0].measurements[0].name:
                return []
            subjects = [Subject(phrase.words[-1], [], (each,)) for each in pair[0].measurements]
        else:
            subjects = self._names_until(phrase.last, len(numbers), by_strokes)
        if len(subjects) != len(numbers):
            return []

        if by_strokes and any(
            len(subject.measurements) == 2 or fits_shape(subject.measurements, quantity)
            for subject in subjects
            if subject.measurements
        ):
            return []  # "pulse and BP 120/80"
        if not is_said and not all(subject.measurements for subject in subjects):
            return []
        return [(at, number, subject) for (at, number), subject in zip(numbers, subjects, strict=True)]

    def _numbers_from(self, index: int, quantity: Quantity, by_strokes: bool) -> list[tuple[int, Quantity]]:
        numbers: list[tuple[int, Quantity]] = []
        if by_strokes:
            part: Quantity | None = quantity
            while part:
                numbers.append((index, replace(part, over=None, unit=None if part.over else part.unit)))
                part = part.over
            return numbers
        depth = 0
        for at in range(index, min(len(self._tokens), index + 5 * _MOST_LISTED)):
            token = self._tokens[at]
            depth += (token.text == "(") - (token.text == ")")
            if depth > 0 or (depth == 0 and token.text == ")"):  # a normal range
                continue
            if token.quantity and at not in self._passed:
                numbers.append((at, token.quantity))
            elif token.text not in _JOINTS:
                break
        return numbers

    def _names_until(self, last: int, count: int, by_strokes: bool) -> list[Subject]:
        tokens, subjects = self._tokens, list[Subject]()
        while len(subjects) < count and last >= 0:
            first = last + 1
            while (
                first > 0
                and last - first < 5
                and (tokens[first - 1].is_name_word or tokens[first - 1].text in "()")
            ):
                if tokens[first - 1].quantity:
                    break
                first -= 1
            words = [token for token in tokens[first : last + 1] if token.is_name_word]
            nouns = [word for word in words if word.text not in wording.NEUTRAL]
            if not nouns:
                break
            name = nouns[-1]
            subjects.append(
                self._subjects.listed(name, words, name.names[0]) if name.names else Subject(name, words)
            )
            last = first - 1
            if text_at(tokens, last) not in (("/", "and", "&") if by_strokes else _JOINTS):
                break
            while text_at(tokens, last) in _JOINTS:
                last -= 1
        return subjects[::-1]

    def _unit_nearby(self, values: list[tuple[int, Quantity, Subject]], place: int) -> Unit | None:
        """The unit in the label, of the rest of a trend or list, or of the normal range that follows."""
        index, quantity, subject = values[place]
        if quantity.is_grade:
            return None
        units = [
            token.unit
            for token in self._tokens[max(0, index - 4) : index]
            if token.start > subject.head.start
        ]
        for at, other, its in values[place + 1 : place + _MOST_LISTED]:
            is_listed = (
                all(t.quantity or t.text in _JOINTS for t in self._tokens[index : at + 1])
                and its.head.start < quantity.start
            )
            if not (its.head is subject.head or is_listed) or text_at(self._tokens, at - 1) == "(":
                break
            units.append(other.unit)
        for at in range(index + 1, min(len(self._tokens), index + 7)):
            token = self._tokens[at]
            if token.kind == Kind.NAME or at in self._found or len(token.text) > 9:
                break
            units.append(
                token.unit
                or (token.quantity.unit if token.quantity and not token.quantity.is_exact else None)
            )
        if subject.continues and place and not subject.measurements:
            units.append(values[place - 1][1].unit)
        for unit in filter(None, units):
            if not subject.measurements:
                return unit
            amount = listed_amount(subject.measurements[0], quantity, unit)
            if amount and amount.unit is not None and subject.measurements[0].unit_for(unit):
                return unit
        if (
            subject.continues
            and place
            and subject.measurements
            and len(subject.measurements[0].units_allowing(quantity.low)) > 1
        ):
            return values[place - 1][1].unit
        return None

    def _readings(
        self, index: int, quantity: Quantity, subject: Subject, unit: Unit | None
    ) -> Iterator[Reading]:
        words = [word for word in subject.words if abs(word.start - subject.head.start) < _LONGEST_NAME] or [
            subject.head
        ]
        clause = self._clauses[index]
        is_earlier = quantity.is_exact and (
            (not wording.EARLIER.isdisjoint(clause[-4:]) and "to" not in clause[-1:])
            or (subject.continues and is_earlier_aside(self._tokens, index))
        )
        parts = (quantity, quantity.over) if len(subject.measurements) == 2 else (quantity,)
        for listed, part in zip(subject.measurements or (None,), parts, strict=False):
            if part is None:
                continue
            amount = listed_amount(listed, part, unit) if listed else unlisted_amount(part, unit)
            if amount is None:
                continue
            written = (abs(part.low), abs(part.high)) if part.low < 0 < amount.low else (part.low, part.high)
            yield Reading(
                quantity.start,
                quantity.end,
                min(word.start for word in words),
                max(word.end for word in words),
                subject.head.start,
                tuple(dict.fromkeys(word.text for word in subject.words)),
                listed,
                *ends_of(quantity.op, amount.low, amount.high),
                amount.unit,
                *ends_of(quantity.op, *written),
                unit.spelling if unit else "",
                is_earlier,
            )
