"""Give each finding and value of a note its date."""

import itertools
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

from chartsift.core.dates import DateOrder
from chartsift.indexer.facts.findings.records import Finding
from chartsift.indexer.facts.records import ENDED, HISTORICAL, HYPOTHETICAL, ONGOING, REACTION
from chartsift.indexer.facts.scanning import matches_at, sentences_with
from chartsift.indexer.facts.time import wording
from chartsift.indexer.facts.time.clauses import Clause, clauses_of, is_old
from chartsift.indexer.facts.time.expressions import expressions_in, is_origin
from chartsift.indexer.facts.time.note_calendar import NoteCalendar
from chartsift.indexer.facts.time.records import EventDate, Expression, Role
from chartsift.indexer.facts.time.repeats import with_earlier_dates
from chartsift.indexer.facts.values.reader import EARLIER, Value
from chartsift.indexer.text.sentences import Sentence
from chartsift.terminology.measurements.tokens import words_of
from chartsift.terminology.measurements.units import plain

_PAST = HISTORICAL | REACTION
_DIGIT = re.compile(r"\d(?![.)] )")
_NOT_A_HEADING = re.compile(r"birth|dob|admi|discharge|sign|dictat|transcri|compar|print|lmp|edd|due|next")
_HEADING_END = re.compile(r"[*\])]{0,4}(?: \d\d?:?\d\d ?(?:[ap]m)?)? ?(?::|-(?= )|$)")
_STORY = re.compile(
    r"(?:(?:he|she|they|the patient|patient|this|it) (?:then |subsequently |later |also )?"
    r"(?:underwent|received|required|was (?:then |subsequently )?(?:treated|complicated|followed))"
    r"|subsequently|(?:final )?(?:pathology|biopsy|biopsies|histology|it|this) (?:showed|revealed|confirmed))\b"
)
_RESULTS = (
    "final",
    "pathology",
    "biops",
    "histology",
    "it showed",
    "it revealed",
    "this showed",
    "this revealed",
)
_TOLD_AS_PAST = re.compile(
    r"(?:history of|hx of|h/o|since h(?:is|er)|after h(?:is|er))"
    r"((?: (?!(?:with|w|and|who|now|is|was|he|she|the|present\w*|admitted)\b)[a-z-]{1,30}){1,4})"
    r"|post-?([a-z]{3,20}(?:ectomy|otomy|plasty)|transplant)"
    r"|post[- ](mi|stroke|cva|infarct\w*)\b"
    r"|(infarct\w*|fractures?)[ ,(]{1,3}(?:of )?(?:age [ui]ndetermin|[ui]ndetermin\w+ age)"
)
"""What these name happened before the note, even where its context says nothing of that."""
_OPENS_PAST = ("history of", "hx of", "h/o", "since h", "after h", "post", "infarct", "fracture")
_DATE_OF_OPERATION = re.compile(r"date of (?:procedure|surgery|operation): {0,8}")
_NEW_PARAGRAPH = re.compile(r"\n[ \t\r]*\n")
_DIVIDING = frozenset(("s", "post", "will", "scheduled"))
"""With one of these, a clause can be past or planned though its sentence has no date."""
_EARLIER = re.compile(r"(?:hour|day|week|month|year)s? (?:prior|before)")
_LONGEST_HEADING = 50
_SECTIONS_OF_ORDERS = ("plan", "instructions", "medications")

Dates = list[EventDate | None]


def date_facts(
    text: str,
    sentences: Sequence[Sentence],
    findings: Sequence[Finding],
    values: Sequence[Value],
    note_date: str | None,
    order: DateOrder | None = None,
    birth_date: str | None = None,
) -> tuple[Dates, Dates]:
    """The dates of the findings, and of the values. None is for what is past with no date, or only planned."""
    text = plain(text)
    calendar = NoteCalendar(text, note_date, order, birth_date)
    timed = dict(_timed_sentences(text, sentences, values, calendar))
    now = calendar.now
    past = [
        edge
        for match in matches_at(_TOLD_AS_PAST, text, _OPENS_PAST)
        for edge in match.span(match.lastindex or 0)
    ]

    def date_of(sentence: int, offset: int, axes: int, lasting: bool = False) -> EventDate | None:
        if axes & HYPOTHETICAL:
            return None
        is_past = axes & _PAST or bisect_right(past, offset) % 2
        default = None if is_past and not axes & ONGOING else now
        if sentence not in timed:
            return default
        starts, clauses = timed[sentence]
        return _in_clause(clauses[max(bisect_right(starts, offset) - 1, 0)], axes, lasting, default)

    def date_of_value(value: Value) -> EventDate | None:
        if value.date_at >= 0:
            cell = "on " + text[value.date_at : value.date_at + 20]
            found = expressions_in(cell, 0, len(cell), calendar, None, [])
            when = found[0].date if found else None
            return when and when._replace(start=value.date_at, end=value.date_at + when.end - len("on "))
        when = date_of(value.sentence, value.start, value.axes & ~ONGOING)
        if when and when.ongoing and value.listed:  # "cough for a week with a temperature of 39"
            when = now
        if value.date_at == EARLIER and when:
            starts, clauses = timed.get(value.sentence, ([], []))
            clause = clauses[bisect_right(starts, value.start) - 1] if clauses else None
            return when if clause and value.end <= when.start < clause.end + 4 else None
        return when

    dates = [date_of(each.sentence, each.start, each.axes, each.lasting) for each in findings]
    if operated := _day_of_operation(text, calendar):
        in_report = (sentences[each.sentence].section == "procedure" for each in findings)
        dates = [
            operated if is_in and when is now else when for when, is_in in zip(dates, in_report, strict=True)
        ]
    return with_earlier_dates(text, sentences, findings, dates, now), list(map(date_of_value, values))


def _day_of_operation(text: str, calendar: NoteCalendar) -> EventDate | None:
    if not (label := _DATE_OF_OPERATION.search(text)):
        return None
    found = expressions_in(text, label.end(), label.end() + 24, calendar, None, [])
    return found[0].date if found and found[0].start == label.end() else None


def _in_clause(clause: Clause, axes: int, lasting: bool, default: EventDate | None) -> EventDate | None:
    time = clause.time
    if time is None or (
        lasting
        and (
            time.role is Role.FUTURE
            or (clause.is_borrowed and time.role is Role.DATE and not (time.date and time.date.ongoing))
        )
    ):
        return None if clause.is_past and not axes & ONGOING else default
    if time.role is Role.DURATION and axes & ENDED:
        return default
    return time.date


def _timed_sentences(
    text: str, sentences: Sequence[Sentence], values: Sequence[Value], calendar: NoteCalendar
) -> Iterator[tuple[int, tuple[list[int], list[Clause]]]]:
    """The clauses of each sentence that any wording about time reaches."""
    values_in = defaultdict(list)
    for value in values:
        values_in[value.sentence].append(value)
    starts = [sentence.start for sentence in sentences]
    counting_back = {
        number
        for number in sentences_with((" prior", " before"), text, starts)
        if _EARLIER.search(text, starts[number], sentences[number].end)
    }
    today = calendar.now.last if calendar.now else None
    last: EventDate | None = None
    heading: Expression | None = None
    heads_lines = follows_old_date = False
    previous = Sentence(0, 0, "")
    for number, sentence in enumerate(sentences):
        start, end, section = sentence
        if heading or last:
            gap = text[previous.end : start]
            if section != previous.section or _NEW_PARAGRAPH.search(gap):
                heading, last, follows_old_date = None, None, False
            elif "\n" in gap and not (heads_lines and not _opens_topic(text, sentence)):
                heading = None
        previous = sentence
        is_story = follows_old_date and bool(_STORY.match(text, start, end))
        words = words_of(text[start:end])
        if (
            not heading
            and not is_story
            and wording.TRIGGERS.isdisjoint(words)
            and not _DIGIT.search(text, start, end)
        ):
            follows_old_date = False
            continue
        own = values_in.get(number, [])
        taken = [
            (each.start, each.end) for each in own if each.listed or each.written_unit or each.unit == ""
        ]
        expressions = expressions_in(text, start, end, calendar, last, taken)
        if section in _SECTIONS_OF_ORDERS:
            expressions = [each for each in expressions if each.role is not Role.DURATION]
        is_divided = not _DIVIDING.isdisjoint(words) or number in counting_back
        if expressions or heading or is_story or is_divided:
            its_result = last if text.startswith(_RESULTS, start) else None
            over = Expression(start, start, its_result) if is_story and not expressions else heading
            clauses = clauses_of(text, (start, end), expressions, _trend_cuts(text, own), over, today)
            yield number, ([clause.start for clause in clauses], clauses)
        origins = [each for each in expressions if is_origin(each, text)]
        last = origins[-1].date if origins else last
        follows_old_date = is_old(last, today) if origins else is_story
        if origins and _is_heading(text, sentence, origins[0]):
            heading, heads_lines = (
                origins[0],
                len(text[origins[0].end : end].strip("*]): -0123456789apm")) < 3,
            )


def _trend_cuts(text: str, values: list[Value]) -> list[int]:
    """In "25% in 2019 to 50%" each value has a clause of its own."""
    cuts: list[int] = []
    for earlier, later in itertools.pairwise(values):
        if earlier.name_start == later.name_start and earlier.end < later.start:
            cuts += [each for each in (earlier.start, later.start) if not cuts or each > cuts[-1]]
    return cuts


def _is_heading(text: str, sentence: Sentence, time: Expression) -> bool:
    """As in "Echo 3/2021:" or a date alone on its line, under which what follows happened."""
    before = text[sentence.start : time.start]
    ending = _HEADING_END.match(text, time.end, sentence.end)
    if not ending or len(before) > _LONGEST_HEADING or ":" in before or _NOT_A_HEADING.search(before):
        return False
    return ending[0].endswith(":") or not before.strip("[*-•( ")


def _opens_topic(text: str, sentence: Sentence) -> bool:
    return text[sentence.end - 1] == ":" or text.startswith(("today", "now", "current"), sentence.start)
