"""Give a repeated mention, such as "the stroke", the date of the mention that it refers to."""

import re
from collections.abc import Sequence

from chartsift.indexer.facts.findings.records import Finding
from chartsift.indexer.facts.time import wording
from chartsift.indexer.facts.time.records import EventDate
from chartsift.indexer.text.sentences import Sentence
from chartsift.indexer.text.tags import Axis

_NOT_AN_EVENT = int(Axis.NEGATED | Axis.HYPOTHETICAL | Axis.OTHER_PERSON | Axis.ALLERGY | Axis.ONGOING)
_DEFINITE = re.compile(r"\b(?:the|his|her|their|that) (?:(?:prior|previous|initial|original|first|same) )?$")
_ANOTHER = re.compile(
    r"\b(?:new|acute|another|second|current|present|latest|recurrent|repeat|redo|revision|completion|planned|today's)\b"
)
_NEXT_WORD = re.compile(r" ([a-z]+)")
_REMOVAL = re.compile(r"(?:append|cholecyst|hyster|splen|tonsill|prostat|laryng|vas)ectomy")
"""These cannot be done twice, so every mention means the same operation."""
_SECTIONS_OF_TODAY = ("procedure", "findings", "plan", "instructions", "medications")
_REACH = 40


def with_earlier_dates(
    text: str,
    sentences: Sequence[Sentence],
    findings: Sequence[Finding],
    dates: list[EventDate | None],
    now: EventDate | None,
) -> list[EventDate | None]:
    """Only a mention with no date of its own changes. `text` is in lower case."""
    latest: dict[str, tuple[Finding, EventDate | None]] = {}  # unless it had the note's date
    found = list(dates)
    for at, finding in enumerate(findings):
        when = dates[at]
        if (when is now and not latest) or finding.axes & _NOT_AN_EVENT or finding.lasting:
            continue
        name = finding.concept or text[finding.start : finding.end]
        if when is now:
            earlier = latest.pop(name, None)
            if (
                not earlier
                or sentences[finding.sentence].section in _SECTIONS_OF_TODAY
                or not _refers_to(text, finding, *earlier)
            ):
                continue
            when = found[at] = earlier[1]
        latest[name] = finding, when
    return found


def _refers_to(text: str, finding: Finding, earlier: Finding, its_date: EventDate | None) -> bool:
    before = text[max(0, finding.start - _REACH) : finding.start].rpartition(".")[2]
    if (its_date and its_date.ongoing) or finding.side not in ("", earlier.side) or _ANOTHER.search(before):
        return False
    if not its_date and not earlier.axes & Axis.HISTORICAL:  # it was only planned
        return False
    if _REMOVAL.fullmatch(text, finding.start, finding.end):
        return True
    following = _NEXT_WORD.match(text, finding.end)
    goes_on = following and following[1] in wording.PRESENT_VERBS
    is_examined = not wording.PRESENT_VERBS.isdisjoint(before.split())
    opens = finding.start
    for word in sorted(finding.words, reverse=True):
        opens = word.start if word.start < opens <= word.end + 1 else opens
    is_definite = _DEFINITE.search(text, max(0, opens - _REACH), opens)
    is_event = its_date or text[finding.start : finding.end].rpartition(" ")[2] in wording.LIFE_EVENTS
    return bool(is_event and is_definite) and not goes_on and not is_examined
