"""All the facts of a note: its findings, values and smoking status, each with its date."""

from operator import attrgetter

from chartsift.core.dates import DateOrder
from chartsift.indexer.context.smoking import SmokingStatus, find_smoking
from chartsift.indexer.context.tagger import Annotation
from chartsift.indexer.facts.findings.reader import find_findings
from chartsift.indexer.facts.findings.records import Finding
from chartsift.indexer.facts.records import Fact, Quantity, StatedDate
from chartsift.indexer.facts.time import EventDate, date_facts
from chartsift.indexer.facts.values import Value, find_values
from chartsift.terminology.terminology import Terminology

_NO_FINDING = Finding(0, 0, 0, (), frozenset(), 0)


def read_facts(
    text: str,
    annotation: Annotation,
    terminology: Terminology,
    note_date: str | None = None,
    date_order: DateOrder | None = None,
) -> list[Fact]:
    """In the order of their sentences. A finding with several dates gives one fact for each."""
    sentences, scopes = annotation
    findings = find_findings(text, sentences, scopes, terminology)
    values = find_values(text, sentences, scopes, findings, terminology)
    of_findings, of_values = date_facts(text, sentences, findings, values, note_date, date_order)
    facts: list[Fact] = []
    for finding, date in zip(findings, of_findings, strict=True):
        if date is None or not date.end:
            facts.append(tuple.__new__(Fact, (*finding, date is None, None, None)))
        else:
            facts += _dated(Fact(*finding), date)
    for value, date in zip(values, of_values, strict=True):
        fact = _of_value(value, findings, is_undated=date is None)
        facts += _dated(fact, date) if date and date.end else [fact]
    facts += (
        Fact(sentence, start, end, (), frozenset([smoking_key(status)]), 0)
        for status, sentence, start, end in find_smoking(text, sentences, scopes)
    )
    return sorted(facts, key=attrgetter("sentence"))


def smoking_key(status: SmokingStatus) -> str:
    return f"smoking:{status}"


def _of_value(value: Value, findings: list[Finding], is_undated: bool) -> Fact:
    numbers = value.low, value.high, value.written_low, value.written_high
    quantity = Quantity(*numbers, value.unit, value.written_unit, value.name, value.start, value.end)
    measured = _NO_FINDING if value.finding is None else findings[value.finding]
    return Fact(
        value.sentence,
        value.name_start,
        value.name_end,
        measured.words,
        value.keys,
        value.axes,
        measured.side,
        measured.concept,
        is_undated=is_undated,
        quantity=quantity,
    )


def _dated(fact: Fact, date: EventDate) -> list[Fact]:
    return [
        fact._replace(stated_date=StatedDate(first, last, date.start, date.end, date.ongoing))
        for first, last in (date.period, *date.others)
    ]
