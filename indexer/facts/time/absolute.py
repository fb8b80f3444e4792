"""Read dates that name a place on the calendar: "3/4/21", "March 2021", "'98", "last spring"."""

import re
from collections.abc import Callable
from datetime import date

from chartsift.core.dates import MONTHS
from chartsift.indexer.facts.time import wording
from chartsift.indexer.facts.time.note_calendar import NoteCalendar, covering, months_from, on
from chartsift.indexer.facts.time.records import EventDate, Precision
from chartsift.terminology.measurements.units import unit_at

_MONTH = rf"(?P<month>{'|'.join(sorted(MONTHS, key=len, reverse=True))})\b\.?"
_YEAR = r"(?:19|2[012])\d\d"
_ORDINAL = r"(?P<day>\d\d?)(?:st|nd|rd|th)?(?![\d%:]|\.\d)"
_YEAR_AFTER = rf"(?:,? (?:of |in )?(?P<year>{_YEAR}|'\d\d)(?!\d)|,? (?:of )?(?P<which>this|last) year)"
_END_OF_RANGE = re.compile(rf"(?: ?- ?| to | through | and ){_MONTH},? (?:of )?(?P<year>{_YEAR})")
_PARTS = {"early": (1, 5), "mid": (4, 6), "late": (8, 5)}
_YEARS_AHEAD = 10
_LEADS_TO_DATE = re.compile(
    r"\b(on|in|since|from|dated|until|through|of|by|early|late|mid|during|around)[ -]$"
)
_NOT_BEFORE_YEAR = re.compile(r"(?:\bat|[@#$=<>x]|\bno\.?|\broom|\bext\.?) ?$")
_FRACTIONS = (2, 3, 4, 5, 6, 10)
_RECENT_DAYS = 92


class Place:
    """A match, with what a reader needs around it."""

    def __init__(
        self, match: re.Match[str], calendar: NoteCalendar, is_planned: bool, last: EventDate | None
    ) -> None:
        self.match = match
        self.calendar = calendar
        self.is_planned = is_planned
        self.last = last
        """The date last read in the note, from which "the next day" counts."""
        self.before = match.string[max(0, match.start() - 24) : match.start()]
        self.after = match.string[match.end() : match.end() + 28]

    @property
    def preposition(self) -> str:
        found = _LEADS_TO_DATE.search(self.before)
        return found[1] if found else ""

    def year(self) -> int | None:
        parts = self.match.groupdict()
        if parts.get("which") and self.calendar.today:
            return self.calendar.today.year - (parts["which"] == "last")
        return self.calendar.year(parts["year"].lstrip("'")) if parts.get("year") else None


def _year_first(place: Place) -> EventDate | None:
    match = place.match
    return on(int(match["year"]), int(match["month"]), int(match["day"]) if match["day"] else None)


def _numeric(place: Place) -> EventDate | None:
    return place.calendar.numeric(
        int(place.match["first"]), int(place.match["second"]), place.year(), place.is_planned
    )


def _shifted_day(place: Place) -> EventDate | None:
    return place.calendar.latest(int(place.match["month"]), int(place.match["day"]))


def _month_and_year(place: Place) -> EventDate | None:
    return on(place.year() or 0, int(place.match["month"]))


def _two_numbers(place: Place) -> EventDate | None:
    """3/19 may be a day, a month of 2019, a score or a fraction."""
    calendar, digits, preposition = place.calendar, place.match["second"], place.preposition
    first, second = int(place.match["first"]), int(digits)
    if unit_at(place.after.lstrip(), 0, len(place.after)) and not place.after.startswith(
        (" in ", " s/p", " c/")
    ):
        return None
    is_marked = preposition in ("on", "in", "since", "from", "dated", "until", "through")
    is_label = place.after.startswith(":") or (place.before.endswith("(") and place.after.startswith(")"))
    is_fraction = first <= second and second in _FRACTIONS and not digits.startswith("0")
    if (is_fraction and not is_label and preposition not in ("on", "since", "dated")) or (
        first == second and not is_marked
    ):
        return None
    month = on(calendar.year(digits), first) if len(digits) == 2 else None
    month = None if month and calendar.is_future(month) and not place.is_planned else month
    day = calendar.numeric(first, second, None, place.is_planned)
    if (
        month and digits.startswith("0") and len(place.match["first"]) == 1
    ):  # a day would be written 3/4 or 03/04
        return month
    if not month or not day:
        return day if day and (is_marked or first <= 12) else month
    if preposition in ("on", "in"):
        return day if preposition == "on" else month
    is_recent = calendar.now is not None and calendar.now.first - day.first <= _RECENT_DAYS
    return day if is_recent else covering(month, day, Precision.AMBIGUOUS)


def _named_month(place: Place) -> EventDate | None:
    parts, calendar = place.match.groupdict(), place.calendar
    month, day, year = MONTHS[parts["month"]], int(parts["day"]) if parts.get("day") else None, place.year()
    if year:
        return on(year, month, day)
    is_verb = parts["month"] == "may" and parts.get("lead") and not re.match(r"[.,;)]|$| and\b", place.after)
    if is_verb and parts["lead"] == "that":
        return None
    if year := _year_nearby(place, month):
        return on(year, month, day)
    if day and day > 31:
        return on(calendar.year(parts["day"]), month)
    is_word = parts["month"] in ("may", "mar", "dec", "march", "sep", "aug")
    has_day = day and (not is_word or parts["month"] == "march" or place.after[:1] in ",.:)")
    if not (place.preposition or parts.get("lead") or has_day or len(parts["month"]) > 5):
        return None
    if (
        parts["month"] == "may"
        and not day
        and (parts.get("lead") == "this" or re.match(r" (?:be|have|not|need|represent)\b", place.after))
    ):
        return None
    when = calendar.latest(month, day)
    if when and calendar.today and parts.get("lead") == "last" and month == calendar.today.month:
        return on(calendar.today.year - 1, month, day)
    return when


def _year_nearby(place: Place, month: int) -> int | None:
    """From the end of a range, as in "Jan-Mar 2023", or from the date before, as in "that May"."""
    if end := _END_OF_RANGE.match(place.after):
        return int(end["year"]) - (month > MONTHS[end["month"]])
    last, lead = place.last, place.match.groupdict().get("lead")
    if not last or not last.end or lead not in (None, "that"):
        return None
    told = date.fromordinal(last.first)
    between = place.match.string[last.end : place.match.start()]
    goes_on = (
        last.precision in (Precision.DAY, Precision.MONTH) and month >= told.month and "." not in between
    )
    return (
        told.year if lead or (goes_on and place.preposition in ("in", "on") and len(between) < 100) else None
    )


def _season(place: Place) -> EventDate | None:
    season, lead, year, today = place.match["season"], place.match["lead"], place.year(), place.calendar.today
    month, count = wording.SEASONS[season]
    if (
        season == "fall"
        and not re.search(r"\b(?:in|since|during|of|until) (?:the )?(?:early |late )?$|\($", place.before)
        and (
            year
            or re.search(r"\b(?:his|her|the|a|their|after|from) $", place.before)
            or place.after.startswith(" was")
        )
    ):
        return None
    if year:  # the winter of a year may be at either end of it
        return months_from(year - 1, month, 13) if season == "winter" else months_from(year, month, count)
    if not today or not (
        lead or (place.before.endswith(("in the ", "over the ", "since the ")) and season != "fall")
    ):
        return None
    seasons = filter(None, (months_from(today.year - back, month, count) for back in range(3)))
    is_over = lead in ("last", "this past")
    return next(each for each in seasons if (each.last if is_over else each.first) <= today.toordinal())


def _holiday(place: Place) -> EventDate | None:
    month, *day = wording.HOLIDAYS[place.match["holiday"]]
    number = day[0] if day and place.match["exact"] else None
    return on(year, month, number) if (year := place.year()) else place.calendar.latest(month, number)


def _decade(place: Place) -> EventDate | None:
    decade = place.match["decade"].lstrip("'")
    first, last = on(place.calendar.year(decade)), on(place.calendar.year(decade) + 9)
    is_marked = len(decade) == 4 or place.match["decade"].startswith("'")
    return covering(first, last, Precision.RANGE) if first and last and is_marked else None


def _year(place: Place) -> EventDate | None:
    year, today = place.year() or 0, place.calendar.today
    after = place.after.lstrip(" -")
    unit = unit_at(after, 0, len(after))
    has_unit = unit and len(unit[0].spelling) > 1 and unit[0].spelling not in ("in", "second", "foot", "cp")
    if (
        (has_unit and place.preposition != "in")
        or after.startswith(("%", "g ", "cal", "hrs"))
        or _NOT_BEFORE_YEAR.search(place.before)
    ):
        return None
    if year > (today.year if today else 2100) + _YEARS_AHEAD:
        return None
    if part := place.match.groupdict().get("part"):
        return months_from(year, *_PARTS[part])
    return on(year)


_END = r"(?![\d/%]|[.,]\d|[a-su-z])"
READERS: list[tuple[str, Callable[[Place], EventDate | None]]] = [
    (
        rf"(?P<year>{_YEAR})[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?)|(?<=-0\d)|(?<=-1[012])){_END}",
        _year_first,
    ),
    (rf"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>{_YEAR}|\d\d){_END}", _numeric),
    (r"(?<=\[\*\*)(?P<month>\d\d?)-(?P<day>\d\d?)(?=\*\*)", _shifted_day),
    (rf"(?P<month>\d\d?)(?:-?/|[-.])(?P<year>{_YEAR}){_END}", _month_and_year),
    (rf"(?P<first>\d\d?)/(?P<second>\d\d?){_END}", _two_numbers),
    (rf"{_ORDINAL}[-/ ]?{_MONTH}[-/]?(?P<year>{_YEAR}|\d\d){_END}", _named_month),
    (rf"{_ORDINAL}(?: of |[- ]){_MONTH}{_YEAR_AFTER}?(?! \d)", _named_month),
    (rf"{_MONTH}[-/](?P<year>{_YEAR}|\d\d){_END}", _named_month),
    (
        rf"(?:(?P<lead>last|this past|this|that) )?{_MONTH}(?: (?:the )?(?:{_ORDINAL}))?{_YEAR_AFTER}?",
        _named_month,
    ),
    (rf"(?:(?P<lead>last|this past|this) )?(?P<season>{'|'.join(wording.SEASONS)})\b{_YEAR_AFTER}?", _season),
    (
        rf"(?:last )?(?P<holiday>{'|'.join(wording.HOLIDAYS)})\b(?! disease| factor)(?P<exact> day)?{_YEAR_AFTER}?",
        _holiday,
    ),
    (r"(?P<decade>(?:19|20|')\d0)'?s\b", _decade),
    (rf"(?:(?P<part>early|mid|late)(?: in |[- ]))?(?P<year>{_YEAR}|'\d\d)(?![\d/%\"']|[.,]\d|[a-z])", _year),
    (r"(?<=\bin )(?P<year>[5-9]\d|0\d)(?=[,.;)](?!\d)|$)", _year),
]
