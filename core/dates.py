"""Dates as people write them, kept as ISO 8601 text of the same precision ("2021", "2021-03", "2021-03-04T09:30")."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from enum import StrEnum
from functools import lru_cache

from chartsift.core.errors import ChartsiftError
from chartsift.core.periods import period_of


class DateOrder(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"

    @classmethod
    def named(cls, name: str | None) -> "DateOrder | None":
        try:
            return None if name is None else cls(name.lower())
        except ValueError:
            raise DateError("The date order must be dmy or mdy.") from None


class DateError(ChartsiftError):
    code = "DateError"


class AmbiguousDateError(DateError):
    code = "AmbiguousDateError"


_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:length]: n for n, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, 9)}
_LONGEST_DATE = 60
_FIRST_YEAR = 1800
_TWO_DIGIT_PIVOT = 69

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_NAMED_MONTH = r"(?P<month>[a-z]{3,9})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = r"(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,:]\d+)?)?|(?= ?[ap]m))"
_ZONE = r" ?(?:(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)|[a-z]{1,3}t)?"
"""A name such as CST stands for several zones, so its time is kept without one."""
_TIME = rf"(?:(?:t|,? (?:at )?|:){_CLOCK} ?(?P<half>[ap]m)?{_ZONE}|z)?"
_NUMERIC = re.compile(rf"(?P<first>\d\d?)(?:[-/ ]|\. ?)(?P<next>\d\d?)(?:[-/ ]|\. ?){_YEAR}{_TIME}")
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<year>\d{{4}})(?:[-/. ](?P<month>\d\d?|[a-z]{{3,9}})(?:[-/. ](?P<day>\d\d?){_TIME})?)?",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?:t?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?"
        r"(?:\.\d+)?(?P<zone>z|[+-]\d{4})?)?",
        rf"(?P<year>\d{{4}})(?P<month>\d\d)(?P<day>\d\d)(?:\.0|{_TIME})",
        rf"{_WEEKDAY}{_NAMED_MONTH} {_DAY} {_CLOCK}{_ZONE} (?P<year>\d{{4}})",
        rf"{_WEEKDAY}{_DAY}(?:[-/ ]|\. ?| of )?{_NAMED_MONTH},?[-/ ]?{_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_NAMED_MONTH}[- ]{_DAY},?[- ]{_YEAR}{_TIME}",
        rf"{_NAMED_MONTH},?[- ](?P<year>\d{{4}})",
        r"(?P<month>\d\d?)/(?P<year>\d{4})",
    )
]


@lru_cache(10_000)
def parse_date(text: str, order: DateOrder | None = None) -> str:
    """`text` as ISO 8601. Day and month are never told apart by guess."""
    written = _tidy(text)
    if numeric := _NUMERIC.fullmatch(written):
        return _iso(numeric.groupdict() | _day_and_month(numeric, order))
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(written):
            return _iso(match.groupdict())
    if re.fullmatch(r"\d{5}(?:[.,]\d+)?", written):
        raise DateError(
            "the date is a spreadsheet's serial number; format its column as a date and save again"
        )
    if re.fullmatch(r"-?\d{9,13}", written):
        raise DateError("the date seems to count seconds from 1970; export it like 2021-03-04T09:30")
    raise DateError("the date is in no known form; write it like 2021-03-04 or 2021-03-04T09:30")


def has_short_year(text: str) -> bool:
    matches = (spelling.fullmatch(_tidy(text)) for spelling in (_NUMERIC, *_SPELLINGS))
    match = next(filter(None, matches), None)
    return match is not None and len(match["year"]) == 2


def order_shown_by(dates: Iterable[str]) -> DateOrder | None:
    """The order that a column proves (25/03/2021), unless it proves neither or both."""
    matches = (_NUMERIC.fullmatch(_tidy(text)) for text in dates)
    shown = {_evident_order(match) for match in matches if match} - {None}
    return shown.pop() if len(shown) == 1 else None


def earliest(iso: str) -> datetime:
    """The first moment that a date can stand for."""
    return datetime.fromisoformat(iso + "-01-01"[len(iso) - len("2021") :])


def is_before(iso: str | None, cutoff: str) -> bool:
    """Whether all the time that a date can stand for lies before `cutoff`. No date is not before anything."""
    if iso is None:
        return False
    end, limit = _same_clock(earliest(iso) + _length(iso), earliest(cutoff))
    return end <= limit


def _same_clock(first: datetime, second: datetime) -> tuple[datetime, datetime]:
    if first.tzinfo and second.tzinfo:
        return first, second
    return first.replace(tzinfo=None), second.replace(tzinfo=None)


def _length(iso: str) -> timedelta:
    if len(iso) <= len("2021-03-04"):
        first, last = period_of(iso)
        return timedelta(days=last - first + 1)
    has_seconds = iso[len("2021-03-04T09:30") :].startswith(":")
    return timedelta(seconds=1 if has_seconds else 60)


def _tidy(text: str) -> str:
    return re.sub(r"(?<=[ap])\.m\.?", "m", " ".join(text.lower().split())[:_LONGEST_DATE])


def _evident_order(match: re.Match[str]) -> DateOrder | None:
    first, following = int(match["first"]), int(match["next"])
    if first > 12 >= following:
        # 21/03/04 could as well start with its year.
        return DateOrder.DAY_FIRST if int(match["year"]) > 31 else None
    return DateOrder.MONTH_FIRST if following > 12 >= first else None


def _day_and_month(match: re.Match[str], order: DateOrder | None) -> dict[str, str]:
    first, following = match["first"], match["next"]
    order = order or _evident_order(match)
    if order is None and (int(first) != int(following) or len(match["year"]) == 2):
        raise AmbiguousDateError("the date does not show which part is the day; write it like 2021-03-04")
    if order is DateOrder.DAY_FIRST:
        return {"day": first, "month": following}
    return {"day": following, "month": first}


def _iso(parts: dict[str, str]) -> str:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= _TWO_DIGIT_PIVOT else 2000
    month, day = parts["month"], parts.get("day")
    try:
        if not _FIRST_YEAR <= year < date.max.year:
            raise ValueError
        whole = date(year, MONTHS.get(month) or int(month or 1), int(day or 1)).isoformat()
        if parts.get("hour"):
            return _with_time(whole, parts)
    except ValueError:
        raise DateError("the date does not exist; write it like 2021-03-04") from None
    return whole[: len("2021-03-04" if day else "2021-03" if month else "2021")]


def _with_time(day: str, parts: dict[str, str]) -> str:
    hour = int(parts["hour"])
    if parts.get("half") and hour <= 12:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    zone = "Z" if (parts["zone"] or "").isalpha() else parts["zone"] or ""
    moment = datetime.fromisoformat(
        f"{day}T{hour:02}:{parts['minute'] or '00'}:{parts['second'] or '00'}{zone}"
    )
    return moment.isoformat(timespec="seconds" if parts["second"] else "minutes")


def now() -> str:
    """The time in UTC, to the second."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
