"""Find the wording about time in a sentence."""

import re
from collections.abc import Callable
from functools import cache, partial

from chartsift.core.dates import MONTHS
from chartsift.indexer.facts.time import absolute, relative, wording
from chartsift.indexer.facts.time.absolute import Place
from chartsift.indexer.facts.time.note_calendar import NoteCalendar, covering
from chartsift.indexer.facts.time.records import EventDate, Expression, Precision, Role
from chartsift.indexer.facts.time.relative import SPAN, Timing
from chartsift.terminology.measurements.units import any_of
from chartsift.terminology.measurements.wording import NUMBER_WORDS

_OPENERS = frozenset(
    """a an half couple few several that later earlier at during last this over on since around from by when in
    within for x tomorrow next pod post postop postoperative ppd postpartum day yesterday today tonight age aged as
    many some years months decades long early mid late afterward afterwards thereafter""".split()
).union(MONTHS, NUMBER_WORDS, wording.SEASONS, wording.HOLIDAYS)
_THE = r"the(?= (?:next|following|same|previous|day|week|month|year))"
"""The commonest opener, with all that can follow it."""
_START = re.compile(
    rf"(?<![a-z])(?:(?:{any_of(_OPENERS)}|{_THE})(?![a-z])|(?<![\d/#$])(?<!\d[.,])(?:\d|'(?=\d\d)))"
)
_SINCE = re.compile(
    r"\b(?:since|dating back to|dates back to) (?:the |about |around |approximately |at least |early "
    r"|late |mid-?|\[\*\*)*$"
)
_UP_TO = re.compile(r"[*\]]{0,3} ?(?:-|to|through|thru|until) ?[\[*]{0,3}")
_ALSO = re.compile(r",? ?(?:and |& |then |, ?)(?:then )?(?:again |once )?(?:in |on )?")
_SCHEDULED = re.compile(
    r"\b(?:will|scheduled|planned|booked|upcoming|due(?! to)|next|rtc|return|follow[- ]?up (?:on|in)|appointment)\b"
)
_ORDERED = re.compile(
    r"\b(?:f/u|follow[- ]?up|see|recheck|repeat|resume|restart|start|stop|remove|to (?:be|have|go|undergo)|plan)\b"
    r"|^\W*(?:[a-z]+ )?clinic $"
)
"""Before "on Thursday", these mean the Thursday to come."""
_HAPPENED = re.compile(
    r"\b(?:was|were|had|missed|came|went|presented|(?<!be )seen|(?<!be )(?:start|stopp)ed)\b"
)


def expressions_in(
    text: str,
    start: int,
    end: int,
    calendar: NoteCalendar,
    last: EventDate | None,
    taken: list[tuple[int, int]],
) -> list[Expression]:
    """`text` is in lower case, `last` is the date last read before it, and `taken` holds the spans of values."""
    found: list[Expression] = []
    scanner, readers = _readers()
    done = start
    for opening in _START.finditer(text, start, end):
        at = opening.start()
        if at < done or not (first := scanner.match(text, at, end)):
            continue
        for pattern, read in readers[int((first.lastgroup or "")[1:]) :]:
            match = pattern.match(text, at, end)
            if not match or _is_value(match, taken):
                continue
            place = Place(match, calendar, _is_planned(text, start, match), last)
            if timing := read(place):
                expression = _expression(place, *timing)
                _add(found, expression, text)
                done = match.end()
                if is_origin(expression, text):
                    last = expression.date
                break
    return found


def is_origin(expression: Expression, text: str) -> bool:
    """Whether later wording can count from it. Postoperative days all count from the operation."""
    is_counted = text.startswith(("pod", "post"), expression.start) and expression.role is Role.DATE
    return expression.date is not None and expression.role is not Role.DURATION and not is_counted


def _is_value(match: re.Match[str], taken: list[tuple[int, int]]) -> bool:
    return any(start < match.end() and match.start() < end for start, end in taken)


def _is_planned(text: str, start: int, match: re.Match[str]) -> bool:
    clause = re.split(r"[;,]| and ", text[max(start, match.start() - 80) : match.start()])[-1]
    if match[0].startswith(("in ", "within ")):
        words = set(re.findall("[a-z/]+", clause))
        return not wording.PLANNING.isdisjoint(words) or (not words and match.start() > start)
    is_order = match[0].startswith("on ") and _ORDERED.search(clause)
    return bool(is_order or _SCHEDULED.search(clause)) and not _HAPPENED.search(clause)


def _expression(place: Place, when: EventDate | None, role: Role) -> Expression:
    start, end = place.match.span()
    since = _SINCE.search(place.before)
    start -= len(since[0]) if since else 0
    has_year = bool(place.match.groupdict().get("year"))
    is_ahead = place.is_planned and role is Role.DATE and not has_year and not place.match[0].endswith("ago")
    if is_ahead or (when and place.calendar.is_future(when)):
        return Expression(start, end, None, Role.FUTURE)
    if when:
        is_onset = when.ongoing or bool(since) or place.match[0].startswith("since")
        when = when._replace(start=start, end=end, ongoing=is_onset)
    return Expression(start, end, when, role)


def _add(found: list[Expression], expression: Expression, text: str) -> None:
    """Two dates make one expression in "2009-2011", and in "2009 and 2015"."""
    previous = found[-1] if found else None
    if previous and previous.date and expression.date and previous.role is expression.role is Role.DATE:
        between = text[previous.end : expression.start]
        is_range = _UP_TO.fullmatch(between) or (
            between == " and " and text.endswith("between ", 0, previous.start)
        )
        opens_item = re.match(
            r" ?[:-]| (?:he|she|the|they|patient|pt|a|an|it|was)\b|, (?:he|she|the)\b",
            text[expression.end : expression.end + 9],
        )
        if is_range and previous.date.first <= expression.date.first:
            whole = covering(previous.date, expression.date, Precision.RANGE)
            found[-1] = Expression(
                previous.start, expression.end, whole._replace(start=previous.start, end=expression.end)
            )
            return
        if (
            _ALSO.fullmatch(between)
            and not opens_item
            and re.match(r"[.,;)]|\s*$| and\b|\n", text[expression.end : expression.end + 5])
        ):
            others = (*previous.date.others, expression.date.period)
            found[-1] = Expression(
                previous.start, expression.end, previous.date._replace(end=expression.end, others=others)
            )
            return
    found.append(expression)


def _as_timing(read: Callable[[Place], EventDate | None], place: Place) -> Timing:
    when = read(place)
    return (when, Role.DATE) if when else None


@cache
def _readers() -> tuple[re.Pattern[str], list[tuple[re.Pattern[str], Callable[[Place], Timing]]]]:
    """Each pattern with its reader, and one pattern whose last group has the number of the first that can match."""
    readers: list[tuple[str, Callable[[Place], Timing]]] = [
        *relative.READERS,
        *((pattern, partial(_as_timing, read)) for pattern, read in absolute.READERS),
    ]
    # All that start with a length of time are tested for at once.
    openings: dict[str, int] = {}
    for number, (pattern, _) in enumerate(readers):
        opening = SPAN if pattern.startswith(SPAN) else pattern
        openings.setdefault(re.sub(r"\(\?P<\w+>", "(?:", opening).replace("(?P=mark)", "[-/.]"), number)
    scanner = "|".join(f"(?:{opening})(?P<_{number}>)" for opening, number in openings.items())
    return re.compile(scanner), [(re.compile(pattern), read) for pattern, read in readers]
