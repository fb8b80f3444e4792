"""Place a date on the calendar, from what its note shows: its own date, its date order and the patient's age."""

import re
from datetime import date
from functools import cached_property

from chartsift.core.dates import DateError, DateOrder, parse_date
from chartsift.core.periods import Period, period_of, shifted, window
from chartsift.indexer.facts.time.records import EventDate, Precision

_YEARS_AHEAD = 5
"""A two-digit year up to this far after the note is a plan, and not a century old."""
_NEAR_DAYS, _FAR_DAYS = 31, 120
_NUMERIC = re.compile(r"(?<![\d/.-])(\d\d?)([-/.])(\d\d?)\2(?:\d{4}|\d\d)(?![\d/])")
_AGE = re.compile(
    r"(?<![\d.])(\d{1,3})(?:[- ]?(?:years?|yrs?|y)[- ]old|[- ]?(?:yo|y/o|y\.o\.?)[mf]?(?![a-z])| ?[mf]"
    r"(?= with| w/| p/w| presen))"
    r"|\bage: ?(\d{1,3})\b(?! ?(?:mo|d|w))|\b(?:now|is) (\d\d)(?= years of age)|\bnow (?:aged? )?(\d\d)(?=[,.](?!\d))"
    r"|\b(?:he|she|patient) is (?:now )?(\d\d)(?= and\b|[,.](?!\d))"
)
_RELATIVE = re.compile(
    r"\b(?:mother|father|sister|brother|son|daughter|wife|husband|aunt|uncle|grand\w+)s?\b"
)
_BORN = re.compile(r"\b(?:dob|date of birth|born(?: on| in)?):? ?(?:\[\*\*)?(\d[\d/.-]{2,8}\d)")
_ROUNDING_DAYS = {"day": 0, "week": 3, "month": 14, "year": 91}
_ROUNDING_DAYS_OF_MANY_YEARS = 152
_PRECISIONS = {len("2021"): Precision.YEAR, len("2021-03"): Precision.MONTH}


def dated(iso: str) -> EventDate:
    return EventDate(*period_of(iso), _PRECISIONS.get(len(iso), Precision.DAY))


def on(year: int, month: int | None = None, day: int | None = None) -> EventDate | None:
    """None if there is no such date."""
    try:
        whole = date(year, 1 if month is None else month, 1 if day is None else day).isoformat()
    except ValueError:
        return None
    return dated(whole[: len("2021-03-04" if day else "2021-03" if month else "2021")])


def months_from(year: int, month: int, count: int) -> EventDate | None:
    if not (first := on(year, month)):
        return None
    return EventDate(first.first, shifted(first.first, count, "month") - 1, Precision.SEASON)


def covering(first: EventDate, second: EventDate, precision: Precision) -> EventDate:
    return EventDate(min(first.first, second.first), max(first.last, second.last), precision)


def counted_from(origin: EventDate, least: float, most: float, unit: str) -> EventDate:
    """`least` to `most` units after the origin, widened since people round: "3 weeks" is 18 to 24 days."""
    slack = _ROUNDING_DAYS_OF_MANY_YEARS if unit == "year" and abs(least) >= 3 else _ROUNDING_DAYS[unit]
    first, last = shifted(origin.first, least, unit) - slack, shifted(origin.last, most, unit) + slack
    is_plain = least == most and origin.first == origin.last
    return EventDate(
        max(first, 1),
        min(max(last, 1), date.max.toordinal()),
        Precision(unit) if is_plain else Precision.RANGE,
    )


class NoteCalendar:
    """What one note shows about its dates. `text` is in lower case."""

    def __init__(
        self, text: str, note_date: str | None, order: DateOrder | None, birth_date: str | None
    ) -> None:
        self._text = text
        self._given_order = order
        self._birth_date = birth_date
        self.now = dated(note_date) if note_date else None
        self.today = date.fromordinal(self.now.last) if self.now else None

    @cached_property
    def order(self) -> DateOrder | None:
        """What the note's own dates prove outranks the order of its source."""
        pairs = [(int(match[1]), int(match[3])) for match in _NUMERIC.finditer(self._text)]
        shown = {DateOrder.DAY_FIRST for first, second in pairs if 31 >= first > 12 >= second}
        shown |= {DateOrder.MONTH_FIRST for first, second in pairs if 31 >= second > 12 >= first}
        return shown.pop() if len(shown) == 1 else self._given_order

    def year(self, digits: str) -> int:
        if len(digits) != 2:
            return int(digits)
        latest = self.today.year + _YEARS_AHEAD if self.today else 2068
        return latest - (latest - int(digits)) % 100

    def is_future(self, when: EventDate) -> bool:
        return self.now is not None and when.first > self.now.last

    def numeric(self, first: int, second: int, year: int | None, is_planned: bool) -> EventDate | None:
        """03/04/2021 or 03/04. If nothing tells the day from the month, it covers both readings."""
        orders = {DateOrder.MONTH_FIRST: (first, second), DateOrder.DAY_FIRST: (second, first)}
        readings = {order: on(year, *pair) if year else self.latest(*pair) for order, pair in orders.items()}
        possible = {each for each in readings.values() if each}
        if len(possible) == 2 and self.order:
            return readings[self.order]
        if len(possible) == 2 and self.now and not is_planned:
            # What has happened is not after its note, and one of the last few weeks needs no year.
            nearer, farther = sorted(possible, reverse=True)
            if self.is_future(nearer) and not self.is_future(farther):
                return farther
            if (
                not year
                and self.now.first - nearer.first <= _NEAR_DAYS < _FAR_DAYS < self.now.first - farther.first
            ):
                return nearer
        if len(possible) == 2:
            return covering(possible.pop(), possible.pop(), Precision.AMBIGUOUS)
        return possible.pop() if possible else None

    def latest(self, month: int, day: int | None = None) -> EventDate | None:
        """The last such month or day, up to the note's."""
        if not self.today:
            return None
        return on(self.today.year - ((month, day or 1) > (self.today.month, self.today.day)), month, day)

    def ago(self, least: float, most: float, unit: str) -> EventDate | None:
        if not self.now:
            return None
        when = counted_from(self.now, -most, -least, unit)
        return when._replace(last=min(when.last, self.now.last))

    def at_age(self, least: int, most: int) -> EventDate | None:
        if not self._born or not self.now:
            return None
        first = shifted(self._born.first, least, "year")
        last = min(shifted(self._born.last, most + 1, "year") - 1, self.now.last)
        return EventDate(first, last, Precision.RANGE) if first <= last else None

    @cached_property
    def _born(self) -> Period | None:
        if self._birth_date:
            return period_of(self._birth_date)
        if (stated := _BORN.search(self._text)) and not self.is_of_relative(stated.start(), stated.start()):
            try:
                born = parse_date(stated[1], self.order)
                if self.today and born <= self.today.isoformat():
                    return window(born, born)
            except DateError:
                pass  # the age may be stated too
        for stated in _AGE.finditer(self._text):
            is_then = self._text.endswith(("was ", "at ", "as a "), 0, stated.start())
            if self.now and not is_then and not self.is_of_relative(*stated.span()):
                age = int(stated[stated.lastindex or 0])
                return Period(
                    shifted(self.now.first, -age - 1, "year") + 1, shifted(self.now.last, -age, "year")
                )
        return None

    def is_of_relative(self, start: int, end: int) -> bool:
        before = self._text[max(0, start - 60) : start].rpartition(".")[2]

        return bool(_RELATIVE.search(before) or _RELATIVE.match(self._text, end + 1))
