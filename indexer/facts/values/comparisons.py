"""Read a typed comparison, such as `EF < 40`, into the keys and the range to ask for."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from chartsift.core.errors import ChartsiftError
from chartsift.indexer.facts.findings.records import Alternative
from chartsift.indexer.facts.findings.words.keys import SIDE_KEYS
from chartsift.indexer.facts.values.keys import (
    OF_LESION,
    UNKNOWN_UNIT,
    is_site,
    measurement_key,
    unit_key,
    word_keys,
)
from chartsift.terminology.measurements import wording
from chartsift.terminology.measurements.catalogue import ListedUnit, Measurement
from chartsift.terminology.measurements.conversion import completed, is_dose_unit
from chartsift.terminology.measurements.phrases import ATTRIBUTES
from chartsift.terminology.measurements.quantities import ends_of
from chartsift.terminology.measurements.subjects import is_altered
from chartsift.terminology.measurements.tokens import Kind, Token, tokens_of
from chartsift.terminology.measurements.units import Unit, base_unit, parse_unit, plain, rounded


class ComparisonError(ChartsiftError):
    code = "ComparisonError"


@dataclass(frozen=True)
class Comparison:
    """A value matches if its keys satisfy an alternative and all of it lies from `low` to `high`."""

    name: str
    low: float
    high: float
    unit: str | None
    """The unit of `low` and `high`, or None where numbers are compared as they were written."""
    description: str
    required: frozenset[str]
    words: frozenset[str] = frozenset()
    term: str | None = None
    """What is measured, if it is not listed. A value of a finding that this term matches needs no `words`."""

    @property
    def as_written(self) -> bool:
        return self.unit is None

    def alternatives(self, of_term: Sequence[Alternative] = ()) -> tuple[Alternative, ...]:
        return self._with(set() if self.unit is None else {unit_key(self.unit)}, of_term)

    def unknown_unit(self, of_term: Sequence[Alternative] = ()) -> tuple[Alternative, ...]:
        """The values of this name that cannot be compared, since their unit cannot be told."""
        return () if self.unit is None else self._with({UNKNOWN_UNIT}, of_term)

    def _with(self, keys: set[str], of_term: Sequence[Alternative]) -> tuple[Alternative, ...]:
        shared = tuple(frozenset([key]) for key in sorted(self.required | keys))
        absent = frozenset([OF_LESION] if any(map(_is_body_part, of_term)) else [])
        own = Alternative(shared + tuple(frozenset([key]) for key in sorted(self.words)), absent)
        return (own, *(Alternative(shared + each.clauses, each.absent | absent) for each in of_term))


def _is_body_part(alternative: Alternative) -> bool:
    named = [clause for clause in alternative.clauses if clause.isdisjoint(SIDE_KEYS["bilateral"])]
    return bool(named) and all(any(map(is_site, clause)) for clause in named)


def pair_error(op: str, systolic: float, diastolic: float) -> ComparisonError:
    return ComparisonError(
        f"Compare one number at a time. Type: systolic blood pressure {op} {systolic:g} "
        f"{'OR' if op[0] == '>' else 'AND'} diastolic blood pressure {op} {diastolic:g}"
    )


def read_comparison(name: str, op: str, numbers: Sequence[float], unit: str | None = None) -> Comparison:
    """`op` is <, <=, >, >= or = with one number, or .. with two."""
    typed = _Typed(" ".join(name.split()), op, float(numbers[0]), float(numbers[-1]))
    if typed.low > typed.high:
        raise ComparisonError(
            f"The range runs backwards. Type: {_Typed(typed.name, op, typed.high, typed.low).text(unit)}"
        )
    if unit and (stroke := re.fullmatch(r"/ ?(\d+)(?: ?mmhg)?", unit.lower())):
        if int(stroke[1]) < typed.low:
            raise pair_error(op, typed.low, int(stroke[1]))
        unit = None  # the top of a scale, as in 7/10
    parsed = parse_unit(unit) if unit else None
    if unit and not parsed:
        raise ComparisonError(
            f"{unit} is no known unit. Leave it out, or write it like mg/dL, mmol/L, mm or %."
        )
    tokens = _words(name)
    if listed := _listed(tokens, parsed):
        return _of_listed(typed, listed, word_keys(token.text for token in tokens[:-1]), parsed)
    return _of_unlisted(typed, parsed)


@dataclass(frozen=True)
class _Typed:
    name: str
    op: str
    low: float
    high: float

    def text(self, unit: str | None) -> str:
        numbers = f"{self.low:.10g}..{self.high:.10g}" if self.op == ".." else f"{self.op} {self.low:.10g}"
        return f"{self.name} {numbers} {unit or ''}".rstrip()

    def echo(self, name: str, unit: str, low: float, high: float, stored: str) -> str:
        said = _Typed(name, self.op, self.low, self.high).text(unit)
        if (low, high) == (self.low, self.high):
            return said
        return (
            f"{said} ({_Typed('', self.op, float(f'{low:.4g}'), float(f'{high:.4g}')).text(stored).strip()})"
        )


def _words(name: str) -> list[Token]:
    """Without the words that say nothing, and with an abbreviation in brackets taken as its name."""
    tokens = tokens_of(plain(name), 0, len(name))
    words = [token for token in tokens if token.kind != Kind.MARK and token.text not in wording.NEUTRAL]
    if len(words) > 1 and name.rstrip().endswith(")") and words[-2].names:
        return words[:-1]
    return words


def _listed(tokens: list[Token], unit: Unit | None) -> Measurement | None:
    if not tokens or not tokens[-1].names:
        return None
    others = {token.text for token in tokens[:-1]}
    for meaning in tokens[-1].names:
        measurement = meaning.measurements[0]
        if is_altered(meaning, others) or (meaning.doubt > 1 and others):
            continue
        has_other_sense = meaning.doubt > 1 or len(tokens[-1].names) > 1 or tokens[-1].text == "pr"
        if not (unit and has_other_sense and not measurement.unit_for(completed(measurement, unit))):
            return measurement
    return None


def _of_listed(
    typed: _Typed, measurement: Measurement, qualifiers: frozenset[str], unit: Unit | None
) -> Comparison:
    if unit and unit.dimension == "angle" and measurement.unit.dimension == "temperature":
        unit = None
    unit = unit and completed(measurement, unit)
    listed = measurement.unit_for(unit) if unit else _usual_unit(typed, measurement)
    if listed is None:
        spellings = [each.unit.spelling for each in measurement.units if each.unit.spelling]
        can = f"It is measured in {' or '.join(spellings)}" if spellings else "It has no unit"
        advice = typed.text(measurement.unit.spelling)
        raise ComparisonError(
            f"{measurement.name} cannot be in {unit and unit.spelling}. {can}. Type: {advice}"
        )
    low, high = listed.convert(typed.low, unit), listed.convert(typed.high, unit)
    stored = listed.stored.spelling
    name = f"{measurement.name} ({typed.name})" if qualifiers else measurement.name
    description = typed.echo(name, unit.spelling if unit else stored, low, high, stored)
    low, high = ends_of(typed.op, low, high)
    if low <= 0 <= measurement.plausible[0] and typed.op != "=":
        low = -math.inf  # so that 0..0.04 takes in "<0.01"
    return Comparison(
        measurement.name, low, high, stored, description, qualifiers | {measurement_key(measurement.name)}
    )


def _usual_unit(typed: _Typed, measurement: Measurement) -> ListedUnit:
    usual = measurement.units[0]
    numbers = [number for number in (typed.low, typed.high) if number]
    if any(map(usual.allows, numbers)) or not numbers:
        return usual
    others = [each.unit.spelling for each in measurement.units_allowing(*numbers)]
    if "" in others:
        percent = _Typed(typed.name, typed.op, rounded(typed.low * 100), rounded(typed.high * 100))
        raise ComparisonError(
            f"{measurement.name} is compared in {usual.unit.spelling}. Type: {percent.text(usual.unit.spelling)}"
        )
    if others:
        raise ComparisonError(
            f"{measurement.name} is compared in {usual.unit.spelling}, where that number is not plausible. "
            f"Type: {' or '.join(map(typed.text, others))}"
        )
    return usual


def _of_unlisted(typed: _Typed, unit: Unit | None) -> Comparison:
    words = plain(typed.name).split()
    if (
        unit
        and is_dose_unit(unit)
        and wording.EXCRETED.isdisjoint(words)
        and not unit.spelling.endswith("/g")
    ):
        raise ComparisonError(
            f"Doses are not read as values. To find the drug at any dose, type: {typed.name}"
        )
    attributes = [word for word in words if word in ATTRIBUTES]
    nouns = " ".join(word for word in typed.name.split() if plain(word) not in ATTRIBUTES).removeprefix("of ")
    required, own = word_keys(attributes), word_keys(nouns.split())
    if not required and not own:
        if wording.SIZES.isdisjoint(words):
            raise ComparisonError(
                f"Say what is measured, as in: {_Typed('pain score', typed.op, typed.low, typed.high).text(None)}"
            )
        required = frozenset([unit_key("mm")])  # the size of anything
    if unit is None:
        low, high = ends_of(typed.op, typed.low, typed.high)
        return Comparison(
            typed.name,
            low,
            high,
            None,
            f"{typed.text(None)}, in whatever unit is written",
            required,
            own,
            nouns or None,
        )
    base = base_unit(unit.dimension)
    low, high = (rounded(unit.convert(number, base)) for number in (typed.low, typed.high))
    low, high = ends_of(typed.op, low, high)
    if low == 0 and unit.dimension == "length":
        low = -math.inf
    return Comparison(
        typed.name, low, high, base.spelling, typed.text(unit.spelling), required, own, nouns or None
    )
