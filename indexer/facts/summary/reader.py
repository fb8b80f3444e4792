"""A note's summary, from its facts."""

import re
from collections.abc import Callable, Iterator, Sequence
from math import isfinite

from chartsift.core.periods import Period, day_number
from chartsift.indexer.facts.records import (
    ALLERGY,
    ENDED,
    NEGATED,
    OTHER_PERSON,
    Fact,
)
from chartsift.indexer.facts.scanning import sentences_with
from chartsift.indexer.facts.summary.allergies import allergy_claims
from chartsift.indexer.facts.summary.devices import device_claims
from chartsift.indexer.facts.summary.imaging import find_studies
from chartsift.indexer.facts.summary.medications import medication_claims
from chartsift.indexer.facts.summary.operations import operation_claims
from chartsift.indexer.facts.summary.phrases import NOT_A_FACT, Line, Phrase, named
from chartsift.indexer.facts.summary.problems import problem_claims
from chartsift.indexer.facts.summary.records import (
    ANY_ALLERGEN,
    Citation,
    Claim,
    Status,
    StoredSummary,
    StoredValue,
    Topic,
)
from chartsift.indexer.facts.summary.wording import (
    CONCEPT,
    CONDITION,
    DEVICE,
    DRUG,
    HINTS,
    LISTS,
    OPERATION,
    OPERATION_ENDINGS,
    PATTERNS,
    PROBLEM,
    ROOTS,
    STUDY,
    ConceptClasses,
    classes_of,
    heading_of,
    lowered,
)
from chartsift.indexer.text.sentences import Sentence
from chartsift.terminology.measurements.catalogue import measurements
from chartsift.terminology.terminology import Terminology

_HEADING = re.compile(r"([A-Za-z][\w /&'()-]{0,50}):\s*")
_BULLET = re.compile(r"[-*•]|\d{1,2}[.)] ")
_STORY = ("procedure", "findings", "other")
_HEADS = ROOTS["operations"] | ROOTS["devices"] | ROOTS["lesions"]
_SHORTEST_LIST = 2

_Reader = Callable[[Line, Fact, list[Phrase]], Iterator[Claim]]


def summarize(
    text: str,
    sentences: Sequence[Sentence],
    facts: Sequence[Fact],
    terminology: Terminology,
    note_date: str | None = None,
    note_type: str | None = None,
) -> StoredSummary:
    classes, small = classes_of(terminology), lowered(text)
    lines = _lines(text, sentences, facts, day_number(note_date), classes)
    starts = [line.start for line in lines]
    on_allergies = sentences_with(HINTS["allergies"], small, starts)
    with_endings = sentences_with(OPERATION_ENDINGS, small, starts)
    with_studies = sentences_with(LISTS["modality_letters"], text, starts)
    claims: list[Claim] = []
    listed: list[tuple[Line, Claim]] = []
    for number, line in enumerate(lines):
        own: list[Claim] = []
        also = OPERATION if number in with_endings or (line.is_item and line.heading.of_operations) else 0
        also |= PROBLEM if line.heading.of_problems else 0
        for fact in line.facts:
            leads = classes.leads(fact.keys) | also
            if leads & STUDY:
                with_studies.add(number)
            if fact.words and not fact.quantity and not fact.axes & NOT_A_FACT and fact.start >= line.body:
                own += _claims(line, fact, leads, number in on_allergies)
        if number in on_allergies:
            own += _no_allergies(line, small)
        if own:
            own = list({claim[:4]: claim for claim in own}.values())
            claims += own
            listed += _taken(line, own)
    studies = find_studies(
        lines, with_studies, sentences_with(HINTS["follow_up"], small, starts), note_type or ""
    )
    return StoredSummary(_without_steps(claims, lines), _readings(lines), studies, _list_start(listed))


def _lines(
    text: str, sentences: Sequence[Sentence], facts: Sequence[Fact], day: int | None, classes: ConceptClasses
) -> list[Line]:
    lines: list[Line] = []
    heading, last_section, follows_heading = heading_of(""), "", True
    for start, end, section in sentences:
        body = start
        own = _HEADING.match(text, start, end) if text.find(":", start, end) > 0 else None
        if own and (section != last_section or own.end() == end or PATTERNS["any_heading"].search(own[1])):
            heading, body = heading_of(own[1]), own.end()
        elif section != last_section:
            written = text[start:end]
            heading, body = (heading_of(written), end) if len(written.split()) < 6 else (heading_of(""), body)
        is_item = (
            body > start
            or follows_heading
            or section == "past_history"
            or _BULLET.match(text, body) is not None
        )
        lines.append(Line(text, start, end, section, [], heading, body, is_item, day, classes))
        last_section, follows_heading = section, body >= end
    for fact in facts:
        lines[fact.sentence].facts.append(fact)
    return lines


def _claims(line: Line, fact: Fact, leads: int, is_on_allergies: bool) -> list[Claim]:
    """Asks only the readers that its keys or its place can lead to, which for most findings is none."""
    axes = fact.axes
    readers: list[_Reader] = []
    if leads & PROBLEM or (leads & CONDITION and axes & ENDED):
        readers.append(problem_claims)
    if leads & OPERATION:
        readers.append(operation_claims)
    if leads & DEVICE:
        readers.append(device_claims)
    if axes & ALLERGY or (leads & DRUG and is_on_allergies):
        readers.append(allergy_claims)
    if leads & DRUG or line.section == "medications" or line.note[fact.end + 1 : fact.end + 2].isdigit():
        readers.append(medication_claims)
    claims: list[Claim] = []
    if readers:
        phrases = named(line, fact) if leads & CONCEPT else []
        if phrases or line.is_item or _may_name_unlisted(line, fact):
            for read in readers:
                claims += read(line, fact, phrases)
    return claims


def _no_allergies(line: Line, small: str) -> list[Claim]:
    none = PATTERNS["no_allergies"].pattern.search(small, line.start, line.end)
    if not none or any(fact.axes & OTHER_PERSON for fact in line.facts):
        return []
    written, citation = line.note[none.start() : none.end()], line.cite(*none.span(), NEGATED)
    return [Claim(Topic.ALLERGY, ANY_ALLERGEN, "", Status.DENIED, written, 0, citation)]


def _taken(line: Line, claims: list[Claim]) -> list[tuple[Line, Claim]]:
    if not line.is_medication_list:
        return []
    return [
        (line, each) for each in claims if each.topic == Topic.MEDICATION and each.status <= Status.STARTED
    ]


def _may_name_unlisted(line: Line, fact: Fact) -> bool:
    """Whether a finding with no concept, in prose, can add anything."""
    is_listed = line.section in ("medications", "past_history", "assessment") or fact.axes & ALLERGY
    if is_listed or not fact.keys.isdisjoint(_HEADS) or line.note[fact.end + 1 : fact.end + 2].isdigit():
        return True
    return any(line.note.endswith(OPERATION_ENDINGS, start, end) for start, end, _ in fact.words)


def _without_steps(claims: list[Claim], lines: list[Line]) -> list[Claim]:
    """Where a note names its operation under a heading, the steps in its story are no operations of their own."""
    told = [
        c
        for c in claims
        if c.topic == Topic.OPERATION and c.status == Status.PRESENT and c.citation[2] in _STORY
    ]
    items = {line.start for line in lines if line.is_item} if told else set()
    if not any(claim.citation[0] in items for claim in told):
        return claims
    steps = {id(claim) for claim in told if claim.citation[0] not in items}
    return [claim for claim in claims if id(claim) not in steps]


def _readings(lines: list[Line]) -> list[StoredValue]:
    readings = []
    for line in lines:
        for fact in line.facts:
            value = fact.quantity
            if not value or fact.axes & (NOT_A_FACT | NEGATED):
                continue
            listed, date = measurements().get(value.name), fact.stated_date
            if listed and value.unit == listed.unit.spelling:
                low, high = (number if isfinite(number) else None for number in (value.low, value.high))
                when = Period(date.first, date.last).iso if date else "" if fact.is_undated else None
                citation = line.cite(value.start, value.end, fact.axes)
                readings.append(StoredValue(value.name, low, high, value.unit, when, citation))
    return readings


def _list_start(listed: list[tuple[Line, Claim]]) -> Citation | None:
    """Of the note's last list, since a discharge summary may give the one on admission too."""
    last = [claim for line, claim in listed if line.heading == listed[-1][0].heading]
    return Citation._make(last[0].citation) if len(last) >= _SHORTEST_LIST else None
