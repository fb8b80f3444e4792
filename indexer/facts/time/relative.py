"""Read times that count from the note, from a birth or from another date: "3 weeks ago", "at age 12", "POD 2"."""

import re
from collections.abc import Callable

from chartsift.core.periods import shifted
from chartsift.indexer.facts.time import wording
from chartsift.indexer.facts.time.absolute import Place
from chartsift.indexer.facts.time.note_calendar import counted_from, on
from chartsift.indexer.facts.time.records import EventDate, Precision, Role
from chartsift.terminology.measurements.quantities import SPELLED_NUMBER, number_at

Timing = tuple[EventDate | None, Role] | None

_NUMBER = rf"(?:\d{{1,3}}(?:\.\d| 1/2)?|{SPELLED_NUMBER})"
_VAGUE = "|".join(sorted(wording.COUNTS, key=len, reverse=True))
_COUNT = rf"(?P<count>{_NUMBER}|(?:{_VAGUE})\b)(?:(?: ?- ?| to | or )(?P<most>{_NUMBER}))?(?P<half> and a half)?\+?"
_UNIT = (
    r"(?P<unit>minutes?|mins?|hours?|hrs?|h|days?|nights?|d|weeks?|wks?|w|months?|mos?|mths?|years?|yrs?"
    r"|y|decades?|/7|/52|/12)\b"
)
SPAN = rf"{_COUNT}[- ]?{_UNIT}(?P<and_half> and a half)?'?"
_ABOUT = (
    r"(?:(?:about|around|approximately|approx\.?|roughly|nearly|almost|over|more than|at least|some) |~ ?)?"
)
_UNITS = {
    "mi": ("day", 1 / 1440),
    "h": ("day", 1 / 24),
    "de": ("year", 10),
    "d": ("day", 1),
    "n": ("day", 1),
    "/7": ("day", 1),
}
_UNITS |= {"w": ("week", 1), "/5": ("week", 1), "m": ("month", 1), "/1": ("month", 1), "y": ("year", 1)}
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_VISIT = r"(?:this |the |his |her )?(?:admission|presentation|arrival|visit|consultation|evaluation|today)"
_AFTER = (
    r"(?:s/p|status[- ]post|post(?:[- ]?(?:op(?:erative(?:ly)?)?|partum))?|out from|out of|after|following|from"
    r"|since)"
)
_IS_NOW = re.compile(
    r"(?:\b(?:is|now|currently|today|presents|returns|seen|here|are|been)\b[^.]{0,16}|[,(] ?)$"
)
_THEN_NOW = re.compile(
    r"[^.,;]{1,50}, (?:he|she|the patient|patient|pt) (?:is|has|reports|presents|returns)\b"
)
_EVENT = re.compile(r" (?!(?:and|but|he|she|they|it|with|when|while|at|in|on|for|that|this|was|had)\b)[a-z]")
_STAY_DAYS = 92
_FARTHEST_ORIGIN = 300
"""How many characters back the date may stand that "at that time" means."""


def span_of(match: re.Match[str]) -> tuple[float, float, str]:
    """The least and greatest number of units."""
    least, most = wording.COUNTS.get(match["count"]) or (_number(match["count"]),) * 2
    most = max(most, _number(match["most"])) if match["most"] else most
    half = 0.5 if match["half"] or match["and_half"] else 0
    unit, size = _UNITS.get(match["unit"][:2]) or _UNITS[match["unit"][0]]
    return (least + half) * size, (most + half) * size, unit


def _number(text: str) -> float:
    found = number_at(text, 0, len(text))
    return found[0] if found else 0


def _ago(place: Place) -> Timing:
    return place.calendar.ago(*span_of(place.match)), Role.DATE


def _before_last_date(place: Place) -> Timing:
    """In a story that has no date yet, "two weeks earlier" counts from the visit."""
    least, most, unit = span_of(place.match)
    if place.after.startswith(" to ") or (place.match[0].endswith("before") and _EVENT.match(place.after)):
        return None  # it counts from another event, in the next clause
    if place.after.startswith(" than "):
        return None, Role.DATE
    return (counted_from(place.last, -most, -least, unit), Role.DATE) if place.last else _ago(place)


def _after_last_date(place: Place) -> Timing:
    least, most, unit = span_of(place.match) if "count" in place.match.groupdict() else (1, 1, "day")
    if place.last is None or place.last == place.calendar.now:
        return None if unit == "day" else (None, Role.DATE)
    when = counted_from(place.last, least, most, unit)
    if place.last.precision is Precision.YEAR and unit == "year" and least == most:
        when = place.last._replace(
            first=shifted(place.last.first, least, unit), last=shifted(place.last.last, most, unit)
        )
    return when, Role.DATE


def _in_story(place: Place) -> Timing:
    """ "Within a week", "six weeks into treatment" and "the year before" count from a date just told."""
    last, said = place.last, place.match[0]
    if not last or place.is_planned or place.match.start() - last.end > _FARTHEST_ORIGIN:
        return None
    if said.startswith("the"):
        step = 1 if said.endswith("after") else -1
        return counted_from(last, step, step, place.match["unit"]), Role.DATE
    if last == place.calendar.now or _IS_NOW.search(place.before):
        return None
    least, most, unit = span_of(place.match)
    when = counted_from(last, 0 if said.startswith("within") else least, most, unit)
    when = when._replace(first=max(when.first, last.first))
    return None if place.calendar.is_future(when) else (when, Role.DATE)


def _afterwards(place: Place) -> Timing:
    last, now = place.last, place.calendar.now
    return (None, Role.DATE) if last and now and last.last < now.first - _STAY_DAYS else None


def _same_as_last_date(place: Place) -> Timing:
    last, unit = place.last, place.match["unit"]
    if last is None or place.match.start() - last.end > _FARTHEST_ORIGIN:
        return None
    if unit == "year" or unit == "month":
        step = {"following": 1, "next": 1, "previous": -1}.get(place.match["which"], 0)
        first = EventDate(
            shifted(last.first, step, unit), shifted(last.last, step, unit), last.precision
        ).period.iso
        if last.precision in (Precision.DAY, Precision.MONTH, Precision.SEASON) and ".." not in first:
            return on(
                int(first[:4]), int(first[5:7]) if unit == "month" and len(first) > 4 else None
            ), Role.DATE
        return EventDate(
            shifted(last.first, step, unit), shifted(last.last, step, unit), last.precision
        ), Role.DATE
    return EventDate(last.first, last.last, last.precision), Role.DATE


def _since_event(place: Place) -> Timing:
    """ "Now 6 weeks s/p ORIF" dates the operation. "Two days after surgery he bled" dates nothing."""
    is_now = _IS_NOW.search(place.before) or _THEN_NOW.match(place.match.string, place.match.end())
    if place.last and place.match.start() - place.last.end in (1, 2):  # "in 2019, a year after"
        is_now = None
    is_status = place.match["after"].startswith(("s/p", "status", "post", "out"))
    if (is_status and not place.before.endswith(("at ", "by "))) or is_now:
        return place.calendar.ago(*span_of(place.match)), Role.SINCE_EVENT
    return None


def _postoperative_day(place: Place) -> Timing:
    days, now, last = _number(place.match["day"]), place.calendar.now, place.last
    if not place.before.endswith(("on ", "by ", "until ", "on the ")):
        return place.calendar.ago(days, days, "day"), Role.SINCE_EVENT
    if last and now and last.first == last.last and last.last + days <= now.last <= last.last + _STAY_DAYS:
        return counted_from(last, days, days, "day"), Role.DATE
    return None


def _duration(place: Place) -> Timing:
    if re.match(r"[- ](?:old|of age|gestation|pregnant|a |per |each )", place.after):
        return None
    when = place.calendar.ago(*span_of(place.match))
    is_to_now = (
        place.match.groupdict().get("past") or "history" in place.match[0] or place.after.startswith(" now")
    )
    return when and when._replace(ongoing=True), Role.DATE if is_to_now else Role.DURATION


def _recent_span(place: Place) -> Timing:
    now = place.calendar.now
    _, most, unit = span_of(place.match) if place.match["count"] else (1, 1, place.match["one"])
    if now is None:
        return None, Role.DATE
    if place.match["lead"] == "for":
        when = (
            place.calendar.ago(most, most, unit)
            if not place.match["count"]
            else place.calendar.ago(*span_of(place.match))
        )
        return when and when._replace(ongoing=True), Role.DATE
    return EventDate(shifted(now.first, -most, unit), now.last, Precision.RANGE), Role.DATE


def _named_day(place: Place) -> Timing:
    days = 2 if "before" in place.match[0] else 1 if place.match[0].startswith(("yesterday", "last")) else 0
    return place.calendar.ago(days, days, "day"), Role.DATE


def _calendar_unit(place: Place) -> Timing:
    today, unit, back = place.calendar.today, place.match["unit"], place.match["which"] == "last"
    if today is None or place.after.startswith(" of "):
        return None if today else (None, Role.DATE)
    if unit == "year":
        when = on(today.year - back)
    elif unit == "month":
        when = on(today.year - (today.month - back == 0), today.month - back or 12)
    elif unit == "weekend":
        sunday = today.toordinal() - (today.weekday() + 1) % 7
        when = EventDate(sunday - 1, sunday, Precision.WEEK)
    else:
        monday = today.toordinal() - today.weekday() - 7 * back
        when = EventDate(monday, monday + 6, Precision.WEEK)
    return when and when._replace(last=min(when.last, today.toordinal())), Role.DATE


def _weekday(place: Place) -> Timing:
    today = place.calendar.today
    if place.is_planned and place.match[0].startswith("on"):
        return None, Role.FUTURE
    if today is None or re.match(
        r"s|,? (?:and |/)?(?:mon|tue|wed|thu|fri|sat|sun)|,? \w{3,9}\.? \d|,? \d", place.after
    ):
        return None
    days = (today.weekday() - _WEEKDAYS.index(place.match["day"])) % 7 or (
        7 if "last" in place.match[0] else 0
    )
    return place.calendar.ago(days, days, "day"), Role.DATE


def _age(place: Place) -> Timing:
    if re.match(r"[- ]?(?:mo|week|wk|day|%|\.\d)", place.after) or place.calendar.is_of_relative(
        *place.match.span()
    ):
        return None, Role.DATE
    age = int(_number(place.match["age"]))
    most = age + 9 if place.match.groupdict().get("decade") else age
    return place.calendar.at_age(age, most), Role.DATE


def _bare_age(place: Place) -> Timing:
    """ "A stroke at 62", but not "stable at 62" or "surgery at 10"."""
    word = place.before.rstrip().rpartition(" ")[2]
    is_event = (
        word in wording.LIFE_EVENTS or word in wording.OPERATIONS or word.endswith(wording.SURGICAL_ENDINGS)
    )
    return _age(place) if is_event and int(place.match["age"]) > 12 else None


def _time_of_life(place: Place) -> Timing:
    return place.calendar.at_age(*wording.AGES[place.match["time"]]), Role.DATE


def _ahead(place: Place) -> Timing:
    return (
        (None, Role.FUTURE) if place.is_planned or not place.match[0].startswith(("in", "within")) else None
    )


_AGE = rf"(?P<age>\d\d?(?!\d)|{SPELLED_NUMBER})"
READERS: list[tuple[str, Callable[[Place], Timing]]] = [
    (
        rf"{SPAN} (?:or so )?(?:ago(?: this (?:week|month)| today)?|back|pta|(?:prior to|before) {_VISIT})\b",
        _ago,
    ),
    (rf"{SPAN} (?:earlier|prior|previously|before)\b", _before_last_date),
    (rf"{SPAN} (?:later|afterwards?|thereafter|after (?:that|this))\b", _after_last_date),
    (r"(?<!in )(?<!over )the (?:next|following) (?:day|morning)\b", _after_last_date),
    (r"(?:afterwards?|thereafter)\b", _afterwards),
    (rf"{SPAN} into (?:the |his |her )?(?:treatment|therapy|course)\b", _in_story),
    (rf"within {SPAN}(?=[,.;]| (?:he|she|the|they)\b)", _in_story),
    (r"the (?P<unit>day|week|month|year) (?:before|prior|after)(?=[,.;]| that\b| (?:he|she)\b)", _in_story),
    (rf"{SPAN}s? (?:history|hx|h/o)\b(?: of\b)?", _duration),
    (rf"{SPAN}s? (?:in )?duration\b", _duration),
    (rf"{SPAN} (?P<after>{_AFTER})\b", _since_event),
    (rf"(?<!after )(?<!to ){SPAN} of\b(?! age| life| gest)", _duration),
    (
        r"(?P<lead>for|in|over|within|during) (?:the (?:last|past|previous|preceding)|past|last(?= \d)) "
        rf"(?:{SPAN}|(?P<one>day|week|month|year)\b)",
        _recent_span,
    ),
    (rf"(?:for |x ?){_ABOUT}{SPAN}", _duration),
    (
        rf"(?:in|within) {_ABOUT}{SPAN}|tomorrow\b|(?<!the )next (?:week|month|year|visit|spring|summer|fall"
        r"|winter|\w+day)\b",
        _ahead,
    ),
    (
        r"(?:pod|post[- ]?op(?:erative)? day|ppd(?= ?#)|postpartum day) ?(?:#|no\.?|number)? ?(?P<day>\d\d?"
        rf"|{SPELLED_NUMBER})",
        _postoperative_day,
    ),
    (r"day ?[+#]?(?P<day>\d{1,3}) (?:post[- ]?op\w*|s/p|post|after|following|from)\b", _postoperative_day),
    (
        r"(?:the )?day before yesterday|yesterday\b|last (?:night|evening)\b|today\b|tonight\b|this "
        r"(?:morning|afternoon|evening|am)\b",
        _named_day,
    ),
    (
        r"(?:that|the|later that|earlier that) (?P<which>same|following|next|previous) (?P<unit>year|month"
        r"|day|time|admission)\b",
        _same_as_last_date,
    ),
    (
        r"(?:at |during |later )?(?P<which>that) (?P<unit>year|month|day|time|admission|hospitalization)\b",
        _same_as_last_date,
    ),
    (r"(?P<which>last|this|over the) (?P<unit>weekend|(?<!the )(?:week|month|year))\b", _calendar_unit),
    (rf"(?:last|on|since|this past) (?P<day>{'|'.join(_WEEKDAYS)})", _weekday),
    (rf"(?:at|since|around|from|by) {_ABOUT}(?:the )?age (?:of )?{_AGE}", _age),
    (
        rf"(?:when|since) (?:he|she|they|the patient|patient|pt) (?:was|were) {_ABOUT}{_AGE}(?: years old)?",
        _age,
    ),
    (rf"(?:at|since) {_AGE}[- ]?(?:(?:years?|yrs?) (?:of age|old)|yo\b|y/o)", _age),
    (rf"(?<=[a-z] |[a-z]\(| \()aged? {_AGE}(?=[).,;]|$)", _age),
    (r"at (?P<age>\d\d)(?=[),;]|\.(?!\d)| and\b|$)", _bare_age),
    (r"in (?:his|her|their) (?:early |mid |mid-|late )?(?P<age>[1-9]0)'?(?P<decade>s)\b", _age),
    (
        rf"(?:as an?|in|during|since|at)(?: his| her| their)?(?: early| late)? (?P<time>{'|'.join(wording.AGES)})\b",
        _time_of_life,
    ),
    (
        r"(?:many |some )?(?:years|months|decades) (?:ago|back)|long ago|in the (?:remote |distant )?past\b",
        lambda _: (None, Role.DATE),
    ),
]
