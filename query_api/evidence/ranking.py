"""A patient's evidence for each diagnosis asked: in support, against, and other."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np

from chartsift.core.errors import ChartsiftError, choices
from chartsift.indexer.format.matching import TaggedSentence
from chartsift.indexer.workspace.models import kept_ranker
from chartsift.query_api.evidence.copies import collapsed
from chartsift.query_api.evidence.diagnosis_query import DiagnosisQuery
from chartsift.query_api.evidence.headings import is_heading
from chartsift.query_api.evidence.record import LeftOut, PatientRecord
from chartsift.query_api.evidence.scoring import Scoring, SearchedRecord, Verdict, best_first
from chartsift.query_api.evidence.stance import Stance
from chartsift.query_api.view.hits import Hit, check_top, hit_fields, word_matches
from chartsift.ranker.evaluation.baselines import BASELINES, baseline_matrix
from chartsift.ranker.models.interface import Scores
from chartsift.ranker.models.loading import load_second_stage
from chartsift.ranker.models.second_stage import SecondStage

ATTENTION = "attention"
METHODS = (ATTENTION, *BASELINES)
RELEVANCE, RECENCY = SORTS = ("relevance", "recency")
MAX_DIAGNOSES = 50


class EvidenceGroup(StrEnum):
    """Whether a hit supports a diagnosis, speaks against it, or does neither."""

    SUPPORT = "support"
    AGAINST = "against"
    OTHER = "other"
    """A relative's, hypothetical or uncertain, and after those every weak hit."""


@dataclass(frozen=True)
class EvidenceHit(Hit):
    """Stands for every copy of a sentence, and cites the latest."""

    diagnosis: str
    group: EvidenceGroup
    stance: Stance
    names_diagnosis: bool
    weak: bool
    meaning: str | None
    """Which of `could_mean` it is for."""
    copies: int
    first_date: str | None
    last_date: str | None
    previous_sentence: str | None
    next_sentence: str | None


@dataclass(frozen=True)
class GroupTotals:
    """How many hits that are not weak each group has, before `top` cuts it."""

    support: int = 0
    against: int = 0
    other: int = 0


@dataclass(frozen=True)
class DiagnosisSummary:
    """How one diagnosis was read, and whether the record supports it."""

    asked: str
    read_as: str
    code: str | None
    strong_match: bool
    """Whether there is support. False does not mean that the record holds no evidence."""
    could_mean: list[str]
    """For an abbreviation of several diagnoses, each of them. The hits are for any, unless one was chosen."""
    meaning: str | None
    """The one that was chosen."""
    looked_for: list[str]
    """For an everyday question, the things that answer it."""
    split_into: list[str]
    """The parts of a text that looks like several diagnoses. It was read as one: ask these as a list."""
    totals: GroupTotals


@dataclass(frozen=True)
class Evidence:
    """One patient's sentences that bear on the diagnoses asked."""

    patient_id: str
    diagnoses: list[DiagnosisSummary]
    hits: list[EvidenceHit]
    """Support first. Each group of each diagnosis has up to `top`; weak hits only make a shorter list up to `top`."""
    notes_searched: int
    sentences_searched: int
    notes_left_out: LeftOut
    note_types: list[str]
    """Those of the patient's notes before the cut-off."""
    sections: list[str]
    """Those that the index tells apart."""


@dataclass(frozen=True)
class EvidenceOptions:
    top: int = 20
    method: str = ATTENTION
    sort: str = RELEVANCE
    sections: Sequence[str] = ()
    meanings: Mapping[str, str] = field(default_factory=dict)


@lru_cache(maxsize=2)
def kept_second_stage(model: Path) -> SecondStage | None:
    return load_second_stage(model, kept_ranker(model))


def find_evidence(
    record: PatientRecord,
    asked: Sequence[str],
    model: Path,
    sections: Sequence[str],
    options: EvidenceOptions,
) -> Evidence:
    """`sections` are all that the index has."""
    _check(asked, sections, options)
    allowed = record.in_sections(options.sections)
    searched = SearchedRecord(
        record, record.vectors, allowed, record.thesaurus.terminology, record.info.has_facts
    )
    diagnoses, hits = [], list[EvidenceHit]()
    for text in dict.fromkeys(asked):
        query = DiagnosisQuery.read(text, model, record.thesaurus, options.meanings.get(text))
        ranking = _Ranking(searched, query, model, options.method)
        diagnoses.append(ranking.summary())
        hits += ranking.hits(options.top, options.sort)
    if options.sort == RECENCY:
        notes = {(stored.note.source, stored.note.note_id): n for n, stored in enumerate(record.notes)}
        hits.sort(key=lambda h: (_tier(h), 0 if h.weak else notes[h.source, h.note_id], -h.score))
    else:
        hits.sort(key=lambda hit: -hit.score)
    counts = len(record.notes), int(allowed.sum())
    return Evidence(
        record.patient_id, diagnoses, hits, *counts, record.left_out, record.note_types, list(sections)
    )


def _check(asked: Sequence[str], sections: Sequence[str], options: EvidenceOptions) -> None:
    check_top(options.top)
    if options.method not in METHODS:
        raise ChartsiftError(f"There is no such ranker. Choose from {', '.join(METHODS)}.")
    if options.sort not in SORTS:
        raise ChartsiftError(f"Sort by {' or '.join(SORTS)}.")
    if not 1 <= len(asked) <= MAX_DIAGNOSES:
        raise ChartsiftError(f"Ask about 1 to {MAX_DIAGNOSES} diagnoses at a time.")
    if unknown := [name for name in options.sections if name not in sections]:
        raise ChartsiftError(choices("section", unknown[0], sections))
    if not options.meanings.keys() <= set(asked):
        raise ChartsiftError("A meaning was chosen for a diagnosis that was not asked. Spell both alike.")


class _Ranking:
    """Each sentence goes by the meaning that it scores best for."""

    def __init__(self, record: SearchedRecord, query: DiagnosisQuery, model: Path, method: str) -> None:
        self._record, self._query = record, query
        ranker, stage = kept_ranker(model), kept_second_stage(model)
        self._scorings = [Scoring(record, meaning, ranker, stage) for meaning in query.meanings]
        scores = np.array([scoring.scores for scoring in self._scorings])
        self._best_meaning = scores.argmax(axis=0)
        if method != ATTENTION:
            scores = baseline_matrix(
                method, [each.question for each in query.meanings], record.sentences.texts
            )
        self._scores: Scores = scores.max(axis=0)
        self._strong = [
            (rows, verdict)
            for number, scoring in enumerate(self._scorings)
            for rows, verdict in scoring.read
            if verdict.is_strong and self._best_meaning[rows[0]] == number
        ]

    def summary(self) -> DiagnosisSummary:
        query, first = self._query, self._query.meanings[0]
        totals = GroupTotals(**Counter(_group(verdict).value for _, verdict in self._strong))
        return DiagnosisSummary(
            query.text,
            " or ".join(meaning.read_as for meaning in query.meanings),
            first.question.code,
            totals.support > 0,
            query.could_mean,
            first.read_as if query.could_mean and len(query.meanings) == 1 else None,
            list(first.topic.answers) if first.topic else [],
            query.split_into,
            totals,
        )

    def hits(self, top: int, sort: str) -> Iterator[EvidenceHit]:
        room = dict.fromkeys(EvidenceGroup, top)
        # Rows run from the latest note to the earliest.
        by_sort = sorted(
            self._strong, key=lambda e: e[0][0] if sort == RECENCY else -self._scores[e[0]].max()
        )
        for rows, verdict in by_sort:
            if room[_group(verdict)]:
                room[_group(verdict)] -= 1
                yield self._hit(rows, verdict)
        for rows in islice(self._weak(), max(0, top - len(self._strong))):
            verdict = self._scorings[self._best_meaning[rows[0]]].verdict(rows[0])
            yield self._hit(rows, replace(verdict, is_strong=False))

    def _weak(self) -> Iterator[list[int]]:
        strong, sentences = {rows[0] for rows, _ in self._strong}, self._record.sentences
        for rows in collapsed(sentences, best_first(self._scores), self._record.allowed):
            if rows[0] not in strong and not is_heading(sentences.sentence(rows[0])):
                yield rows

    def _hit(self, rows: list[int], verdict: Verdict) -> EvidenceHit:
        copies = list(map(self._record.sentences.sentence, rows))
        latest, meaning = copies[0], self._query.meanings[self._best_meaning[rows[0]]]
        dates = [copy.stored.note.date for copy in copies if copy.stored.note.date]
        return EvidenceHit(
            **hit_fields(latest, float(self._scores[rows].max()), word_matches(latest, verdict.words)),
            diagnosis=self._query.text,
            group=_group(verdict),
            stance=verdict.stance,
            names_diagnosis=verdict.names_diagnosis,
            weak=not verdict.is_strong,
            meaning=meaning.read_as if self._query.could_mean else None,
            copies=len(copies),
            first_date=dates[-1] if dates else None,
            last_date=dates[0] if dates else None,
            previous_sentence=_neighbour(latest, -1),
            next_sentence=_neighbour(latest, 1),
        )


def _group(verdict: Verdict) -> EvidenceGroup:
    if verdict.is_support:
        return EvidenceGroup.SUPPORT
    is_against = verdict.is_strong and verdict.stance in (Stance.DENIED, Stance.NORMAL)
    return EvidenceGroup.AGAINST if is_against else EvidenceGroup.OTHER


def _tier(hit: EvidenceHit) -> int:
    return hit.weak + (hit.group is not EvidenceGroup.SUPPORT)


def _neighbour(sentence: TaggedSentence, step: int) -> str | None:
    stored, number = sentence.stored, sentence.number + step
    if not 0 <= number < len(stored.sentences):
        return None
    return stored.note.text[stored.sentences[number].start : stored.sentences[number].end]
