"""Divide a sentence into clauses, and work out which wording about time governs each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from chartsift.indexer.facts.time import wording
from chartsift.indexer.facts.time.note_calendar import counted_from
from chartsift.indexer.facts.time.records import EventDate, Expression, Precision, Role
from chartsift.indexer.facts.time.relative import SPAN, span_of
from chartsift.terminology.measurements.units import any_of

RECENT_DAYS = 60
_WORD_JOINTS = any_of(word for word in wording.JOINTS if word[0].isalpha())
_JOINT = re.compile(rf"[;&()\n]|,(?!\d{{3}}\b)|\b(?:{_WORD_JOINTS})(?:(?<=/)|\b)")
_WORD = re.compile(r"c/[bo]|[a-z0-9]+|:")
_OPENING = frozenset(
    "a an in on at the around about approximately since as of back early late mid by during for over from".split()
)
_SUBJECTS = frozenset("he she they patient pt".split())
_COMPARING = frozenset("similar same like unlike".split())
_OF_VERBS = wording.PAST_VERBS | wording.PRESENT_VERBS | _SUBJECTS
_BARE = wording.FILLERS | {":"}
_SUBJECT = re.compile(r"\b(?:he|she|they|the patient)\b")
_BEFORE_OR_AFTER = re.compile(r"(?P<before>before|prior to)|after|following")
_SPAN_AT_END = re.compile(rf"\b{SPAN} $")
_LISTING = frozenset(("start", "comma", "and", "(", ")", "soft", "verb"))


@dataclass(slots=True)
class Clause:
    """`joint` is the kind of word that opens it. `time` is its own wording, or what reaches it from another clause."""

    start: int
    end: int
    joint: str
    words: list[str]
    time: Expression | None = None
    is_borrowed: bool = False
    """Its time came from a later clause, so it does not date a lasting condition."""
    leads: bool = False
    """Its time governs the clauses after it."""
    is_past: bool = False

    @property
    def is_bare(self) -> bool:
        return _BARE.issuperset(self.words)


def clauses_of(
    text: str,
    span: tuple[int, int],
    expressions: list[Expression],
    cuts: Sequence[int],
    heading: Expression | None,
    today: int | None,
) -> list[Clause]:
    """`cuts` are more offsets at which to divide, and `heading` is a date that stands over the sentence."""
    clauses = _divided(text, span, expressions, cuts)
    if expressions:
        _place_counts_from_events(text, clauses)
        _share_respectively(clauses)
    _drop_plans(clauses)
    _count_between_events(text, clauses)
    _hand_back_bare_dates(clauses)
    _spread_back(clauses, today)
    _date_complications(text, clauses)
    _spread_forward(clauses, heading, today)
    return clauses


def is_old(when: EventDate | None, today: int | None) -> bool:
    return when is None or today is None or when.first < today - RECENT_DAYS


def _divided(
    text: str, span: tuple[int, int], expressions: list[Expression], cuts: Sequence[int]
) -> list[Clause]:
    start, end = span
    joints = {start: "start"}
    inside = {at for each in expressions for at in range(each.start, each.end)}
    for match in _JOINT.finditer(text, start, end):
        if match.start() not in inside and not (match[0] == "\n" and _is_wrapped(text, match.start())):
            joints[match.start()] = wording.JOINTS.get(match[0]) or ("wall" if match[0] == "\n" else match[0])
            if text.endswith("compared ", start, match.start()):
                joints[match.start()] = "comma"  # "55% compared with 30% in 2019"
    if joints[start] == "sequence" and (subject := _SUBJECT.search(text, start, end)):
        joints.setdefault(subject.start(), "wall")  # "Since her transplant in 2016 she has been well."
    for earlier, later in pairwise(expressions):
        if not any(at in joints for at in range(earlier.end, later.start + 1)) and Role.DURATION not in (
            earlier.role,
            later.role,
        ):
            is_prefix = _OPENING.issuperset(_WORD.findall(text, start, expressions[0].start))
            joints[later.start if is_prefix else earlier.end] = "comma"
    for previous, cut in pairwise((start, *cuts)):
        if previous > start and not any(at in joints for at in range(previous, cut + 1)):
            joints[cut] = "comma"
    clauses = [Clause(opens, closes, joints[opens], []) for opens, closes in pairwise([*sorted(joints), end])]
    waiting = expressions[::-1]
    for clause in clauses:
        own = []
        while waiting and waiting[-1].start < clause.end:
            own.append(waiting.pop())
        _take(text, clause, own)
    return clauses


def _is_wrapped(text: str, at: int) -> bool:
    line = text[max(0, at - 45) : at]
    return len(line) == 45 and "\n" not in line


def _take(text: str, clause: Clause, own: list[Expression]) -> None:
    joint = _JOINT.match(text, clause.start, clause.end)
    opens = joint.end() if joint and not (own and own[0].start == clause.start) else clause.start
    if not own:
        clause.words = _WORD.findall(text, opens, clause.end)
        return
    clause.time = time = next((each for each in own if each.role is not Role.DURATION), own[0])
    before, after = _WORD.findall(text, opens, time.start), _WORD.findall(text, time.end, clause.end)
    clause.words = before + after
    if time.role is Role.DURATION and not _goes_on(clause.words):
        clause.time = None
    is_reported = (
        not wording.REPORTING.isdisjoint(after[:3])
        or text.startswith("):", time.end)
        or text.endswith(" of", 0, time.end)
    )
    clause.leads = _OPENING.issuperset(before) or is_reported or (before[-1:] == [":"] and bool(after))


def _goes_on(words: list[str]) -> bool:
    """Not "took it for 6 months", nor "take for 7 days"."""
    if not {"has", "have", "been"}.isdisjoint(words):
        return True
    return wording.PAST_VERBS.isdisjoint(
        set(words) - {"had", "presented", "admitted"}
    ) and wording.ORDERS.isdisjoint(words)


def _place_counts_from_events(text: str, clauses: list[Clause]) -> None:
    """ "POD 2" dates the operation beside it, and nothing else."""
    for at, clause in [
        (at, each) for at, each in enumerate(clauses) if each.time and each.time.role is Role.SINCE_EVENT
    ]:
        time, clause.time, clause.leads = clause.time, None, False
        if time is None:
            continue
        names_event = text.endswith(("s/p", "post", "from", "after", "following", "since", "of"), 0, time.end)
        rest = _WORD.findall(text, time.end, clause.end)
        following = [each for each in clauses[at + 1 : at + 3] if each.words][:1]
        if rest and (names_event or rest[0] in ("from", "of", "for") or _is_operation(rest)):
            if time.start > clause.start:  # what stands before it is not the event
                clauses.insert(
                    clauses.index(clause), Clause(clause.start, time.start, clause.joint, clause.words)
                )
            clause.start, clause.words, target = time.start, rest, clause
        elif following and (following[0].joint in ("past", "sequence") or _is_operation(following[0].words)):
            target = following[0]
        else:
            nearby = reversed(clauses[max(0, at - 3) : at + 1])
            target = next(
                (each for each in nearby if each.joint == "past" or _is_operation(each.words)), clause
            )
            if target is clause and not (clause.joint == "past" or _is_operation(clause.words)):
                continue
        target.time = target.time or time


def _count_between_events(text: str, clauses: list[Clause]) -> None:
    """In "an MI 2 months before his CABG in 2015" the date of either event gives that of the other."""
    for at, (left, right) in enumerate(pairwise(clauses)):
        link = right.joint == "sequence" and _BEFORE_OR_AFTER.match(text, right.start)
        span = link and _SPAN_AT_END.search(text, max(left.start, right.start - 40), right.start)
        if not (link and span) or (left.time and left.time.end > span.start()):
            continue
        least, most, unit = span_of(span)
        if link["before"]:
            least, most = -most, -least
        if not left.time and at and wording.FILLERS.issuperset(_WORD.findall(text, left.start, span.start())):
            left = clauses[at - 1]
        elif not left.time and not text[left.start : span.start()].strip() and at + 2 < len(clauses):
            left = clauses[at + 2]  # "Two days after surgery on 3 May, he bled."
        earlier, later = left.time and left.time.date, right.time and right.time.date
        if later and not left.time:
            left.time = _counted(later, least, most, unit)
            right.time = None if right.is_bare else right.time
        elif earlier and not right.time:
            right.time = _counted(earlier, -most, -least, unit)
        elif link["before"] and not left.time:
            left.time = Expression(span.start(), span.end(), None)


def _counted(origin: EventDate, least: float, most: float, unit: str) -> Expression:
    when = counted_from(origin, least, most, unit)._replace(start=origin.start, end=origin.end)
    return Expression(origin.start, origin.end, when)


def _share_respectively(clauses: list[Clause]) -> None:
    """As in "A and B in 2008 and 2016, respectively"."""
    if not any("respectively" in clause.words for clause in clauses):
        return
    for at, clause in enumerate(clauses):
        if clause.time and (when := clause.time.date) and 0 < len(when.others) <= at:
            periods = (when.period, *when.others)
            for each, period in zip(clauses[at + 1 - len(periods) : at + 1], periods, strict=True):
                each.time = Expression(
                    when.start, when.end, when._replace(first=period.first, last=period.last, others=())
                )


def _drop_plans(clauses: list[Clause]) -> None:
    """What "was planned for 2020" is not said to have happened then."""
    for before, clause in pairwise(clauses):
        if clause.joint == "future" and clause.is_bare and not before.time:
            before.time = clause.time = Expression(clause.start, clause.end, None, Role.FUTURE)


def _is_operation(words: list[str]) -> bool:
    return not wording.OPERATIONS.isdisjoint(words) or any(
        word.endswith(wording.SURGICAL_ENDINGS) for word in words
    )


def _hand_back_bare_dates(clauses: list[Clause]) -> None:
    """In "MI (2009)" and "MI, diagnosed in 2009" the date is that of the clause before."""
    owner: Clause | None = None
    for at, clause in enumerate(clauses):
        if not clause.is_bare:
            owner = clause
        elif clause.joint in ("wall", "present", "future") and not clause.words:
            owner = None
        elif clause.time and owner:
            following = clauses[at + 1].words[:1] if at + 1 < len(clauses) else []
            if (
                following
                and clauses[at - 1].joint == "and"
                and not (clauses[at - 1].words or clauses[at - 1].time)
            ):
                continue  # "and, in 2022, a stroke"
            if (
                clause.joint in ("and", "sequence")
                and (not clause.words or _SUBJECTS.intersection(following))
                and following
            ):
                continue
            mine, its = clause.time.date, owner.time and owner.time.date
            if owner.time is None:
                owner.time = clause.time
                if (
                    at > 1
                    and clause.words[:1] in (["was"], ["were"])
                    and clause.joint == owner.joint == "comma"
                ):
                    clauses[at - 2].time = (
                        clauses[at - 2].time or clause.time
                    )  # "Surgery, right eye, was on..."
            elif mine and its and mine.period != its.period:
                owner.time = owner.time._replace(date=its._replace(others=(*its.others, mine.period)))
            is_label = at + 1 < len(clauses) and not wording.REPORTING.isdisjoint(following)
            clause.leads = is_label or not wording.REPORTING.isdisjoint(clause.words[-1:])
            if clause.joint == "(":  # "breast cancer (2012, lumpectomy and radiation)"
                for inside in takewhile(
                    lambda each: each.joint in ("comma", "and") and not each.time, clauses[at + 1 : at + 6]
                ):
                    inside.time, inside.is_borrowed = clause.time, True


def _spread_back(clauses: list[Clause], today: int | None) -> None:
    """ "Fever, cough and dyspnea for 3 days" dates all three. In a list of past events each has its own date."""
    for at, clause in enumerate(clauses):
        time = clause.time
        if (
            time is None
            or clause.is_borrowed
            or clause.is_bare
            or time.role is Role.SINCE_EVENT
            or clause.leads
        ):
            continue
        is_recent = not is_old(time.date, today) and time.date is not None and time.date.ongoing
        has_and = False
        for back in range(at, 0, -1):
            right, left = clauses[back], clauses[back - 1]
            has_and = has_and or right.joint == "and"
            has_verb = not _OF_VERBS.isdisjoint(right.words[:2])
            is_listed = left.joint in ("wall", "comma", "past") and wording.PAST_VERBS.isdisjoint(left.words)
            if right.joint == "and":
                crosses = is_recent or not is_listed or "both" in clause.words
            else:
                crosses = right.joint in ("soft", "(", ")") or (
                    right.joint == "comma" and is_recent and has_and
                )
            is_compared = right.joint == "(" and (
                (_has_number(left) and _has_number(right)) or not _COMPARING.isdisjoint(right.words[:1])
            )
            if left.time or has_verb or is_compared or not crosses:
                break
            left.time, left.is_borrowed = time, True


def _date_complications(text: str, clauses: list[Clause]) -> None:
    """In "an embolism after surgery in 2018" both were in that year, unless the sentence speaks of the present."""
    for left, right in pairwise(clauses):
        if left.joint == "present" or not wording.PRESENT_VERBS.isdisjoint(left.words):
            return
        when = right.time.date if right.time and right.time.role is Role.DATE else None
        is_coarse = when and when.precision in (Precision.YEAR, Precision.MONTH) and not when.ongoing
        if is_coarse and not left.time and text.startswith(("after ", "following "), right.start):
            left.time, left.is_borrowed = right.time, True


def _has_number(clause: Clause) -> bool:
    return any(word.isdigit() for word in clause.words)


def _spread_forward(clauses: list[Clause], heading: Expression | None, today: int | None) -> None:
    """A date that opens a sentence governs what follows. Any other reaches only more about the same event."""
    leading, previous, has_old_date = heading, None, False
    for clause in clauses:
        is_present = clause.joint != "start" and not wording.PRESENT_VERBS.isdisjoint(clause.words[:3])
        if is_present or clause.joint not in _LISTING:
            previous = None
        if clause.joint not in _LISTING or (is_present and leading and is_old(leading.date, today)):
            leading = None
        if clause.time is None and clause.joint == "future":
            clause.time = Expression(clause.start, clause.end, None, Role.FUTURE)
        if clause.time is None:
            clause.time = leading or (previous if previous and _is_same_event(clause, previous) else None)
            if not wording.REPORTING.isdisjoint(set(clause.words[:1]) - {":"}):
                leading = clause.time
            is_told_as_past = clause.joint == "sequence" or not wording.PAST_VERBS.isdisjoint(
                clause.words[:3]
            )
            clause.is_past = clause.joint == "past" or (has_old_date and is_told_as_past and not is_present)
        elif not clause.is_borrowed:
            if clause.leads or (clause.time.role is Role.DATE and leading is not heading):
                leading = clause.time if clause.leads else None
            has_old_date = has_old_date or is_old(clause.time.date, today)
        has_old_date = has_old_date and clause.joint != "present"
        previous = clause.time


def _is_same_event(clause: Clause, previous: Expression) -> bool:
    if previous.role is Role.SINCE_EVENT:
        return clause.joint == "and" and _is_operation(clause.words)
    goes_on = clause.joint in ("soft", "(") or not wording.CONTINUING.isdisjoint(clause.words[:2])
    return previous.role is not Role.FUTURE and (goes_on or not clause.words)
