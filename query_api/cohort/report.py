"""A cohort with all that a study has to say about how it came about."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from heapq import nsmallest
from itertools import starmap

from chartsift.indexer.format.matching import TaggedSentence
from chartsift.indexer.format.notes import Note
from chartsift.indexer.store.snapshot import NoteHeader
from chartsift.query_api.cohort.codes import CodeEvent
from chartsift.query_api.cohort.evaluation import Cohort, FoundByTerm, QueryEvaluator, SentencePlace
from chartsift.query_api.cohort.kept_out import KeptOut, decided_by_context
from chartsift.query_api.cohort.links import Event, by_patient, notes_of
from chartsift.query_api.cohort.search import facts_alone, hit_of
from chartsift.query_api.cohort.term_parts import TermPart, parts_of
from chartsift.query_api.language.tree import Mention, as_of, conditions, mentions
from chartsift.query_api.view.arguments import as_texts, check_whole
from chartsift.query_api.view.hits import Hit

MAX_PAGE = 1000
SENTENCES_PER_PATIENT = 50


@dataclass(frozen=True)
class AttritionStep:
    """How many patients remain after one more criterion."""

    criterion: str
    remaining: int
    removed: int


@dataclass(frozen=True)
class TermReport:
    """Whom one term of a query found, and whom context kept out."""

    term: str
    matched: int
    kept_out: int
    """Patients who meet the rest of the query, and have the words only in other contexts. None is in the cohort."""
    kept_out_by: list[KeptOut]
    """Those patients, by the context that they have instead. The rows add up to `kept_out`."""
    let_in: int
    """For an excluded term: patients of the cohort who have its words, but only in other contexts."""
    let_in_by: list[KeptOut]
    typed: list[str]
    """Its words, as `searched` names them."""
    parts: list[TermPart]


@dataclass(frozen=True)
class Period:
    """A cohort's notes and patients in one step of its timeline."""

    period: str | None
    """A month; a year for notes dated only so; None for undated notes."""
    notes: int
    patients: int


@dataclass(frozen=True)
class Member:
    patient_id: str
    first_date: str | None
    last_date: str | None
    note_count: int
    codes: list[str]


@dataclass(frozen=True)
class MemberDetail(Member):
    """A patient of a cohort, with the sentences that put them there."""

    sentence_count: int
    sentences: list[Hit]
    """The earliest fifty."""


@dataclass(frozen=True)
class CohortReport(Cohort):
    """A cohort, with how it came about and a page of its patients."""

    attrition: list[AttritionStep]
    terms: list[TermReport]
    timeline: list[Period]
    patients: list[MemberDetail]
    """The page asked for."""


def report(
    evaluation: QueryEvaluator, limit: int, offset: int, only: Collection[str] | None, figures: bool
) -> CohortReport:
    check_whole("The number of patients to show", limit, 0, MAX_PAGE)
    check_whole("offset", offset, 0)
    chosen = evaluation.patients if only is None else evaluation.patients.intersection(as_texts("only", only))
    return CohortReport(
        **vars(evaluation.cohort()),
        attrition=attrition(evaluation) if figures else [],
        terms=[_term_report(evaluation, mention) for mention in mentions(evaluation.criterion) if figures],
        timeline=[Period(month or None, *counts) for month, *counts in evaluation.months()]
        if figures
        else [],
        patients=_details(evaluation, sorted(chosen)[offset : offset + limit]),
    )


def attrition(evaluation: QueryEvaluator) -> list[AttritionStep]:
    remaining = evaluation.view.everyone
    steps = [AttritionStep("all indexed patients", len(remaining), 0)]
    for criterion in conditions(evaluation.criterion):
        remaining = remaining & evaluation.satisfying(criterion)
        steps.append(
            AttritionStep(
                str(as_of(criterion, evaluation.today)), len(remaining), steps[-1].remaining - len(remaining)
            )
        )
    return steps


def members(evaluation: QueryEvaluator, patient_ids: list[str]) -> Iterator[Member]:
    listed = set(patient_ids)
    return _members(patient_ids, (event for event in evaluation.all_support if event.patient_id in listed))


def _members(patient_ids: list[str], support: Iterable[Event]) -> Iterator[Member]:
    events = by_patient(support)
    for patient_id in patient_ids:
        own = events.get(patient_id, [])
        dates = [event.date for event in own if event.date]
        notes = len(notes_of(own))
        codes = sorted({event.code for event in own if isinstance(event, CodeEvent)})
        yield Member(patient_id, min(dates, default=None), max(dates, default=None), notes, codes)


def _term_report(evaluation: QueryEvaluator, term: Mention) -> TermReport:
    rows = decided_by_context(evaluation, term)
    kept_out, let_in = (rows, []) if term in evaluation.wanted_mentions else ([], rows)
    return TermReport(
        str(term),
        len(evaluation.satisfying(term)),
        sum(row.patients for row in kept_out),
        kept_out,
        sum(row.patients for row in let_in),
        let_in,
        list(map(str, term.words)),
        parts_of(evaluation, term),
    )


def _details(evaluation: QueryEvaluator, patient_ids: list[str]) -> list[MemberDetail]:
    if not patient_ids:
        return []
    support, places = evaluation.support_of(set(patient_ids)), _sentence_places(evaluation, patient_ids)
    if places is None:
        found = defaultdict(list)
        for sentence, terms in evaluation.sentences(set(patient_ids)):
            found[sentence.stored.note.patient_id].append((sentence, terms))
        counts = Counter({patient_id: len(own) for patient_id, own in found.items()})
        sentences: Iterable[tuple[TaggedSentence, FoundByTerm]] = (
            each
            for own in found.values()
            for each in nsmallest(
                SENTENCES_PER_PATIENT, own, key=lambda each: (*_in_time(each[0].stored.note), each[0].start)
            )
        )
    else:
        counts = Counter({patient_id: len(own) for patient_id, own in places.items()})
        times = {(note.source, note.note_id): _in_time(note) for note in notes_of(support)}
        sentences = evaluation.sentences_at(
            [
                place
                for own in places.values()
                for place in nsmallest(
                    SENTENCES_PER_PATIENT,
                    own,
                    key=lambda place: (*times[place.source, place.note_id], place.sentence),
                )
            ]
        )
    hits = defaultdict(list)
    for hit in sorted(starmap(hit_of, sentences), key=lambda hit: (*_in_time(hit), hit.start)):
        hits[hit.patient_id].append(hit)
    return [
        MemberDetail(
            **vars(member), sentence_count=counts[member.patient_id], sentences=hits[member.patient_id]
        )
        for member in _members(patient_ids, support)
    ]


def _sentence_places(
    evaluation: QueryEvaluator, patient_ids: list[str]
) -> dict[str, list[SentencePlace]] | None:
    """None unless the store can count them, so that a long record's later notes need not be read."""
    sides = [
        facts_alone(evaluation, term) for term in evaluation.wanted_mentions if evaluation.only_words_matter
    ]
    if not sides or None in sides or not (terms := [term for side in sides for term in side or ()]):
        return None
    sentences = evaluation.view.sentence_counts(terms, None, patient_ids)
    places = defaultdict(list)
    for each in sentences or ():
        places[each.patient_id].append(SentencePlace._make(each[:4]))
    return None if sentences is None else places


def _in_time(note: Note | NoteHeader | Hit) -> tuple[str, str, str]:
    return note.date or "~", note.source, note.note_id
