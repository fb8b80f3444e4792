"""Read one quantity: a number with its unit, or a range, a bound, a size in several dimensions or a pair."""

import math
import re
from dataclasses import dataclass

from chartsift.terminology.measurements.catalogue import name_at
from chartsift.terminology.measurements.units import Unit, parse_unit, rounded, unit_at
from chartsift.terminology.measurements.wording import BOUNDS_AFTER, NUMBER_WORDS

_ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5, "vi": 6}
_SMALL = "|".join(word for word, n in NUMBER_WORDS.items() if 0 < n < 10)
_SPELLED = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
SPELLED_NUMBER = rf"(?:(?:{_SPELLED})(?:(?<=ty)[- ](?:{_SMALL}))?)\b"
_NUMBER = re.compile(
    r"(?P<thousands>[1-9]\d{0,2}(?:(?:,\d{3}){1,4}| 000(?: 000)?)(?:\.\d{1,6})?)(?!\d)"
    r"|(?P<whole>\d{1,3})[- ](?P<part>1/2|1/4|3/4)(?![\d/])"
    r"|(?P<digits>\d{1,12}(?:[.·]\d{1,12}|(?<!\d,\d),\d{1,4}(?!\d|[,./]\d))?|\.\d{1,12}(?!\.\d))(?!\d)"
    rf"|(?P<spelled>{SPELLED_NUMBER})(?: point (?P<tenths>{_SMALL})\b)?"
)
_GRADE = re.compile(r"(iv|vi|v|i{1,3}|\d)(?:[a-d]\d?)?(?![a-z0-9]|[.,]\d)")
_GRADE_RANGE = re.compile(r" ?(?:-|/|to|or) ?")
_RANGE = re.compile(r" ?(?:-{1,2}|~|\.\.) ?| to |-to-| or ")
_AND = re.compile(r" and ")
_TIMES = re.compile(r" ?(?:\([a-z]{2,12}\) )?(?:x|by|\*) ?|-by-")
_OVER = re.compile(r" ?/ ?| over | out of ")
_SUM = re.compile(r" ?\+ ?(\d)(?!\d|\.\d)(?: ?= ?\d\d?(?:/10)?)?")
_SPREAD = re.compile(r" ?(?:±|\+/?-) ?\d[\d.]{0,8}")
_DECADE = re.compile(r"'?s\b")
_FEET = re.compile(
    r"(\d) ?(?:'|ft\.?|feet|foot),? ?(\d\d?(?:\.\d)?)(?![\d.]\d)(?: ?(?:\"|''|inches|inch|in\b))?"
)
_POUNDS = re.compile(r"(\d\d?) ?(?:lbs?\.?|pounds?),? ?(?:and )?(\d\d?(?:\.\d)?) ?(?:oz|ounces?)\b")
_BOUND_AFTER = re.compile(rf" ({'|'.join(BOUNDS_AFTER)})\b(?! than)")
_GOES_ON = re.compile(
    "|".join([r" ?\+", *(each.pattern for each in (_RANGE, _AND, _TIMES, _OVER, _BOUND_AFTER))])
)
"""Whatever can join more to a single number."""
_BEFORE_UNIT = re.compile(r"-| {1,12}|\r?\n")
_WORD = re.compile(r"[a-z][a-z0-9]*")
_NUMBER_FOLLOWS = re.compile(r"(?:[ :=-]{1,3}| of | is | was )[<>]?\.?\d")
_AFTER_HOURS = re.compile(r" (?:after|later|ago|prior|before|of|post|urine)")
_WORD_FOLLOWS = re.compile(r" ?[a-z0-9\[]|[/-][a-z]")


@dataclass(slots=True)
class Quantity:
    """`low` and `high` are equal for a plain number. `op` is set for a bound, such as "<0.01"."""

    start: int
    end: int
    low: float
    high: float
    unit: Unit | None = None
    op: str = ""
    over: "Quantity | None" = None
    """The part after the stroke, in 120/80 or 3/6."""
    is_spelled: bool = False
    is_grade: bool = False
    has_plus: bool = False

    @property
    def is_exact(self) -> bool:
        return self.low == self.high and not self.op


def ends_of(op: str, low: float, high: float) -> tuple[float, float]:
    """A bound as a closed range. A strict one ends at the nearest number that it takes in."""
    if op.startswith("<"):
        return -math.inf, high if op == "<=" else math.nextafter(high, -math.inf)
    if op.startswith(">"):
        return low if op == ">=" else math.nextafter(low, math.inf), math.inf
    return low, high


def number_at(text: str, at: int, end: int) -> tuple[float, int] | None:
    """The number that starts at an offset of `plain` text, and where it ends."""
    match = _NUMBER.match(text, at, end)
    if not match:
        return None
    if match["digits"]:
        number = float(match["digits"].replace(",", ".").replace("·", "."))
    elif match["thousands"]:
        number = float(match["thousands"].replace(",", "").replace(" ", ""))
    elif match["whole"]:
        number = int(match["whole"]) + int(match["part"][0]) / int(match["part"][2])
    else:
        number = sum(NUMBER_WORDS[word] for word in re.split("[- ]", match["spelled"]))
        number += NUMBER_WORDS.get(match["tenths"], 0) / 10
    return float(number), match.end()


def grade_at(text: str, at: int, end: int) -> Quantity | None:
    """A stage, grade or class: "IIIb" is 3, "II-III" a range, and "III/VI" 3 out of 6."""
    if not (first := _GRADE.match(text, at, end)):
        return None
    low = high = _ROMAN.get(first[1]) or int(first[1])
    after = first.end()
    while (joint := _GRADE_RANGE.match(text, after, end)) and (
        second := _GRADE.match(text, joint.end(), end)
    ):
        number, after = _ROMAN.get(second[1]) or int(second[1]), second.end()
        if "/" in joint[0] and (number != high + 1 or number > 4 or not second[1].isalpha()):
            break
        high = max(high, number)
    return _with_bound_after(Quantity(at, after, low, high, is_grade=True), text, end)


def quantity_at(text: str, at: int, end: int, before: str = "") -> Quantity | None:
    """`before` is the word before it: "from 8 to 9" is two numbers, and "between 8 and 9" is one range."""
    if match := _FEET.match(text, at, end) or _POUNDS.match(text, at, end):
        parts, unit = (12, "in") if match.re is _FEET else (16, "oz")
        total = int(match[1]) * parts + float(match[2])
        return Quantity(at, match.end(), total, total, parse_unit(unit))
    quantity = _single_at(text, at, end)
    if quantity is None or not _GOES_ON.match(text, quantity.end, end):
        return quantity
    _take_range(quantity, text, end, before)
    if quantity.unit is None or quantity.unit.dimension == "length":
        _take_dimensions(quantity, text, end)
    if quantity.unit is None:
        _take_rest(quantity, text, end)
    return _with_bound_after(quantity, text, end)


def _with_bound_after(quantity: Quantity, text: str, end: int) -> Quantity:
    if bound := _BOUND_AFTER.match(text, quantity.end, end):
        quantity.op, quantity.end = BOUNDS_AFTER[bound[1]], bound.end()
    return quantity


def _single_at(text: str, at: int, end: int) -> Quantity | None:
    if not (found := number_at(text, at, end)):
        return None
    number, after = found
    quantity = Quantity(at, after, number, number, is_spelled=text[at].isalpha())
    is_round = (number >= 20 and number % 10 == 0) or text.endswith("in the ", 0, at)
    if is_round and (decade := _DECADE.match(text, after, end)):  # in the 8s, 130s or 200s
        width = 0.9 if number < 20 else 99 if number >= 200 and number % 100 == 0 else 9
        quantity.high, quantity.end = number + width, decade.end()
        after = decade.end()
    if spread := _SPREAD.match(text, after, end):
        after = spread.end()
    gap = len(spaces[0]) if (spaces := _BEFORE_UNIT.match(text, after, end)) else 0
    if (unit := unit_at(text, after + gap, end)) and not _is_no_unit(text, after + gap, unit[1], end):
        quantity.unit, quantity.end = unit
    return quantity


def _is_no_unit(text: str, start: int, after: int, end: int) -> bool:
    """In "Ca 9.1 Mg 2.0" the second name is no unit, and "in" is seldom an inch."""
    written = text[start:after]
    if written == "h" and text[start - 1] == " ":  # a laboratory's flag
        return not _AFTER_HOURS.match(text, after, end)
    if written in ("s", "c", "h", "d", "y") and text.startswith("/", after):  # s/p, c/w, h/o
        return True
    if written in ("in", "second", "foot", "nl", "cell", "cp", "mo") or (
        len(written) == 1 and written in "dsyc"
    ):
        return written == "nl" or (written not in "sc" and bool(_WORD_FOLLOWS.match(text, after, end)))
    word = _WORD.match(text, start, end)
    if not word or word.end() != after or not (name := name_at(text, word[0], after, end)):
        return False
    return bool(_NUMBER_FOLLOWS.match(text, name[1], end)) and text[start - 1].isspace()


def _take_range(first: Quantity, text: str, end: int, before: str) -> None:
    joint = (_AND if before == "between" else _RANGE).match(text, first.end, end)
    if not joint or (before in ("from", "by") and "to" in joint[0]):
        return
    second = _single_at(text, joint.end(), end)
    if second and second.high > first.low and (not first.unit or first.unit[:2] == (second.unit or ())[:2]):
        first.high, first.end, first.unit = second.high, second.end, second.unit


def _take_dimensions(quantity: Quantity, text: str, end: int) -> None:
    """A size is its largest dimension."""
    sides = [quantity]
    while len(sides) < 4 and (times := _TIMES.match(text, sides[-1].end, end)):
        side = _single_at(text, times.end(), end)
        if not side or (side.unit and side.unit.dimension != "length" and side.unit.spelling[-1] not in "23"):
            break
        sides.append(side)
    unit = next((side.unit for side in reversed(sides) if side.unit), None)
    if len(sides) > 1:
        if unit and unit.dimension != "length":  # "3 x 2 cm2" gives two lengths
            unit = sides[-1].unit = parse_unit(unit.spelling[:2])
        lengths = (side.unit.convert(side.high, unit) if side.unit and unit else side.high for side in sides)
        quantity.low = quantity.high = rounded(max(lengths))
        quantity.unit, quantity.end = unit, sides[-1].end


def _take_rest(quantity: Quantity, text: str, end: int) -> None:
    """What can follow a number without a unit: "/80", the "+4" of a Gleason score, or the plus of "2+"."""
    if (added := _SUM.match(text, quantity.end, end)) and quantity.high <= 5:
        quantity.low = quantity.high = quantity.high + int(added[1])
        quantity.end = added.end()
        return
    if added:  # weeks and days of gestation
        quantity.end = added.end()
    elif text.startswith("+", quantity.end):
        quantity.has_plus, quantity.end = True, quantity.end + 1
    last = quantity
    for _ in range(3):
        stroke = _OVER.match(text, last.end, end)
        if not stroke or last.unit or not (under := _single_at(text, stroke.end(), end)):
            break
        _take_range(under, text, end, "from")
        last.over, last = under, under
        quantity.end, quantity.unit = under.end, under.unit
