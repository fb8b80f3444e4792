"""Decide the unit of a quantity, and convert it to the one in which it is stored."""

from typing import NamedTuple

from chartsift.terminology.measurements.catalogue import ListedUnit, Measurement
from chartsift.terminology.measurements.quantities import Quantity
from chartsift.terminology.measurements.units import Unit, base_unit, parse_unit, rounded

_FLAGS = frozenset("lhm")
"""After a laboratory value these mean low, high and the like."""
_DOSES = frozenset(
    ("mass", "activity", "charge", "amount", "mass/mass", "mass/area", "mass/time", "activity/time")
)
_DOSES |= {"mass/mass/time", "activity/mass", "activity/mass/time", "mass/area/time", "charge/time"}
_BODY_MASSES = frozenset("g gm gms gram grams kg kgs kilograms lb lbs pound pounds oz ounces".split())


class Amount(NamedTuple):
    """A quantity in its stored unit. `unit` is None where it cannot be told, and empty for a plain number."""

    low: float
    high: float
    unit: str | None
    is_plausible: bool = True


def is_dose_unit(unit: Unit) -> bool:
    return unit.dimension in _DOSES and unit.spelling.lower() not in _BODY_MASSES


def unlisted_amount(quantity: Quantity, unit: Unit | None) -> Amount:
    if unit is None:
        is_plain = quantity.is_grade or quantity.has_plus or quantity.over is not None
        return Amount(quantity.low, quantity.high, "" if is_plain else None)
    base = base_unit(unit.dimension)
    low = rounded(unit.convert(quantity.low, base))
    high = low if quantity.high == quantity.low else rounded(unit.convert(quantity.high, base))
    return Amount(low, high, base.spelling)


def listed_amount(measurement: Measurement, quantity: Quantity, unit: Unit | None) -> Amount | None:
    """None if it cannot be a value of this measurement, such as a dose or a duration."""
    low, high = quantity.low, quantity.high
    if measurement.plausible[0] >= 0 > low:  # the dash was punctuation
        low, high = abs(low), abs(high)
    unit = unit and completed(measurement, unit)
    if unit and (listed := measurement.unit_for(unit)):
        amount = _converted(listed, low, high, unit)
        if measurement.is_credible(amount.high, listed.stored) or quantity.op:
            return amount
        return Amount(low, high, None, False) if "/" in unit.dimension else None
    if unit and _is_cut_short(measurement, unit, low):
        return _converted(measurement.units[0], low, high)
    if unit and not _says_nothing(measurement, unit):
        is_result = unit.dimension.endswith("/volume") or unit.dimension == "percent"
        return Amount(low, high, None, False) if is_result else None
    possible = measurement.units_allowing(low, high)
    if len(possible) == 1:
        return _converted(possible[0], low, high)
    return Amount(low, high, None, bool(possible))


def completed(measurement: Measurement, unit: Unit) -> Unit:
    """A count needs no more than "250K" or "x10^9", and G/L is then 10^9/L."""
    counted = [each.unit for each in measurement.units if each.unit.dimension.startswith("count/")]
    if not counted:
        return unit
    if unit.spelling.lower() == "g/l":
        return parse_unit("10^9/L") or unit
    if unit.dimension != "count":
        return unit
    per = parse_unit("/L" if unit.size >= 1e9 else "/" + counted[-1].spelling.partition("/")[2]) or unit
    return Unit(per.dimension, unit.size * per.size, unit.spelling)


def _converted(listed: ListedUnit, low: float, high: float, written: Unit | None = None) -> Amount:
    least = listed.convert(low, written)
    return Amount(least, least if high == low else listed.convert(high, written), listed.stored.spelling)


def _is_cut_short(measurement: Measurement, unit: Unit, number: float) -> bool:
    """Dictation drops the end of a unit: "hemoglobin 10 grams", "pressure 120 mm"."""
    usual = measurement.unit.spelling.lower()
    if unit.dimension == "charge" and usual == "mmol/l" and measurement.normal:
        return measurement.normal[0] * 0.75 <= number <= measurement.normal[1] * 1.25 and number != 20
    beginning = parse_unit(usual.partition("/")[0] if "/" in usual else usual[:2])
    return beginning is not None and beginning[:2] == unit[:2] and measurement.units[0].allows(number)


def _says_nothing(measurement: Measurement, unit: Unit) -> bool:
    if unit.dimension == "angle":
        return measurement.unit.dimension == "temperature"
    return unit.spelling in _FLAGS and measurement.unit.dimension.endswith("/volume")
