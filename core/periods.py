"""Date arithmetic, on spans of calendar days. An answer is None where a date is missing or too coarse to decide it."""

import calendar
import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

_YEAR, _MONTH, _DAY = len("2021"), len("2021-03"), len("2021-03-04")
_LAST_DAY = date.max.toordinal()
_DAYS_IN = {"day": 1, "week": 7}
_MONTHS_IN = {"month": 1, "year": 12}
_RECENT = re.compile(r"(?:the )?(?:last|past) (?:(\d{1,4}) ?)?(day|week|month|year)s?")


class Period(NamedTuple):
    """The first and last day on which something can have happened, as `date.toordinal` counts them."""

    first: int
    last: int

    def within(self, window: "Period") -> bool | None:
        """True if all of it lies in the window, and False if none of it does."""
        return _decided(self.first, self.last, window.first, window.last)

    @property
    def iso(self) -> str:
        """The shortest text that gives its days: "2021", "2021-03", "2021-03-04" or "2021-03..2022"."""
        opens, closes = (date.fromordinal(day).isoformat() for day in self)
        for length in (_YEAR, _MONTH):
            if window(opens[:length], closes[:length]) == self:
                opens, closes = opens[:length], closes[:length]
                break
        return opens if opens == closes else f"{opens}..{closes}"


@lru_cache(maxsize=10_000)
def days_of(iso: str) -> tuple[date, date]:
    """The first and last day that a date can stand for."""
    first = date.fromisoformat((iso + "-01-01")[:_DAY] if len(iso) == _YEAR else (iso + "-01")[:_DAY])
    if len(iso) == _YEAR:
        return first, first.replace(month=12, day=31)
    if len(iso) == _MONTH:
        return first, first.replace(day=calendar.monthrange(first.year, first.month)[1])
    return first, first


def period_of(iso: str) -> Period:
    first, last = days_of(iso[:_DAY])
    return Period(first.toordinal(), last.toordinal())


def window(start: str | None, end: str | None) -> Period:
    """Both ends count, each with all its days. A missing end is open."""
    return Period(period_of(start).first if start else 1, period_of(end).last if end else _LAST_DAY)


def recent_window(wording: str, today: date) -> Period | None:
    """The days meant by "last 6 months" or "the past year", up to and with `today`. None for other wording."""
    match = _RECENT.fullmatch(" ".join(wording.lower().split()))
    if not match:
        return None
    return Period(shifted(today.toordinal(), -int(match[1] or 1), match[2]), today.toordinal())


def shifted(day: int, count: float, unit: str) -> int:
    """`count` days, weeks, months or years later. A month after January 31 is the last of February."""
    if unit in _DAYS_IN:
        return min(max(day + round(count * _DAYS_IN[unit]), 1), _LAST_DAY)
    start = date.fromordinal(day)
    months, part = divmod(count * _MONTHS_IN[unit], 1)
    year, month = divmod(start.year * 12 + start.month - 1 + int(months), 12)
    if not date.min.year <= year <= date.max.year:
        return 1 if count < 0 else _LAST_DAY
    moved = date(year, month + 1, min(start.day, calendar.monthrange(year, month + 1)[1]))
    return shifted(moved.toordinal(), part * 30, "day")


def gap_within(start: Period, end: Period, low: int | None, high: int | None) -> bool | None:
    """Whether `end` is from `low` to `high` days after `start`, whichever of their days each fell on."""
    least, most = end.first - start.last, end.last - start.first
    return _decided(least, most, -_LAST_DAY if low is None else low, _LAST_DAY if high is None else high)


def day_number(iso: str | None) -> int | None:
    return period_of(iso).first if iso and len(iso) >= _DAY else None


def falls_within(iso: str | None, start: str | None, end: str | None) -> bool | None:
    """Both ends count, each with all its days."""
    return None if iso is None else period_of(iso).within(window(start, end))


def is_aged(born: str | None, on: str | None, low: int | None, high: int | None) -> bool | None:
    """In completed years, with both ends counting."""
    if born is None or on is None:
        return None
    (first_birth, last_birth), (first_day, last_day) = days_of(born), days_of(on[:_DAY])
    youngest, oldest = _years(last_birth, first_day), _years(first_birth, last_day)
    if oldest < 0:
        return None
    return _decided(max(youngest, 0), oldest, low or 0, oldest if high is None else high)


def _years(born: date, day: date) -> int:
    return day.year - born.year - ((day.month, day.day) < (born.month, born.day))


def _decided(least: int, most: int, low: int, high: int) -> bool | None:
    if low <= least and most <= high:
        return True
    return False if most < low or high < least else None
