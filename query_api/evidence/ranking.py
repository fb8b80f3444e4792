"""Rank a patient's sentences for each diagnosis asked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from indexer.matching import TaggedSentence
from indexer.models import kept_ranker
from indexer.tokens import forms_of
from indexer.words import WORD
from query_api.evidence.record import LeftOut, Record
from query_api.evidence.stance import Stance, content_stems, judge, naming_spans
from query_api.hits import Hit, check_top, hit_fields
from ranker.baselines import BASELINES, baseline_scores
from ranker.blend import blend, lexical_scores
from ranker.errors import ChartsiftError
from ranker.interface import Scores
from ranker.questions import read_question

ATTENTION = "attention"
METHODS = (ATTENTION, *BASELINES)
MAX_DIAGNOSES = 50
MAX_DIAGNOSIS_CHARACTERS = 1000


@dataclass(frozen=True)
class EvidenceHit(Hit):
    """Stands for every copy of a sentence, and cites the latest."""

    diagnosis: str
    stance: Stance
    names_diagnosis: bool
    weak: bool
    copies: int
    first_date: str | None
    last_date: str | None
    previous_sentence: str | None
    next_sentence: str | None


@dataclass(frozen=True)
class Diagnosis:
    asked: str
    read_as: str
    code: str | None
    strong_match: bool
    """False means that no strong match was found, not that the record holds no evidence."""


@dataclass(frozen=True)
class Evidence:
    patient_id: str
    diagnoses: list[Diagnosis]
    hits: list[EvidenceHit]
    """Up to `top` for each diagnosis, best first."""
    notes_searched: int
    sentences_searched: int
    notes_left_out: LeftOut


def find_evidence(
    record: Record, patient_id: str, asked: Sequence[str], top: int, model: Path, method: str
) -> Evidence:
    check_top(top)
    if method not in METHODS:
        raise ChartsiftError(f"There is no such ranker. Choose from {', '.join(METHODS)}.")
    if not 1 <= len(asked) <= MAX_DIAGNOSES:
        raise ChartsiftError(f"Ask about 1 to {MAX_DIAGNOSES} diagnoses at a time.")
    diagnoses, hits = [], list[EvidenceHit]()
    for text in dict.fromkeys(asked):
        ranking = _Ranking(record, text, model, method)
        diagnoses.append(ranking.diagnosis())
        hits.extend(islice(ranking.hits(), top))
    hits.sort(key=lambda hit: -hit.score)
    return Evidence(patient_id, diagnoses, hits, len(record.notes), len(record.sentences), record.left_out)


class _Ranking:
    def __init__(self, record: Record, asked: str, model: Path, method: str) -> None:
        if len(asked) > MAX_DIAGNOSIS_CHARACTERS or not WORD.search(asked):
            raise ChartsiftError(
                f"Name a diagnosis in words or by code, in up to {MAX_DIAGNOSIS_CHARACTERS:,} characters."
            )
        self._record, self._asked, self._method = record, asked, method
        self._ranker = kept_ranker(model)
        self._question = read_question(asked.encode(errors="replace").decode(), model)
        self._stems = [forms_of(word).stem for word in WORD.findall(self._question.description)]

    def diagnosis(self) -> Diagnosis:
        needed = content_stems(self._stems)
        strong = bool(self._is_strong.any()) or any(map(needed.issubset, self._record.stems))
        return Diagnosis(self._asked, self._question.description, self._question.code, strong)

    def hits(self) -> Iterator[EvidenceHit]:
        """Best first, with copies collapsed. Equal words in another context are no copy."""
        sentences, scores = self._record.sentences, self._scores()
        same_words = defaultdict(list)
        for row in np.argsort(-scores, kind="stable").tolist():
            same_words[" ".join(sentences[row].text.casefold().split()).rstrip(".")].append(row)
        for rows in same_words.values():
            same_context = defaultdict(list)
            for row in sorted(rows):
                same_context[tuple(sentences[row].tags)].append(sentences[row])
            for copies in same_context.values():
                yield self._hit(copies, float(scores[rows[0]]), bool(self._is_strong[rows[0]]))

    @cached_property
    def _attention(self) -> Scores:
        return self._ranker.score(self._question, self._record.vectors)

    @cached_property
    def _is_strong(self) -> np.ndarray:
        return self._attention >= self._ranker.weak_below

    def _scores(self) -> Scores:
        if self._method == ATTENTION:
            return blend(self._ranker, self._attention, lexical_scores(self._stems, self._record.stems))
        return baseline_scores(self._method, self._question, [each.text for each in self._record.sentences])

    def _relevance(self, texts: list[str]) -> Scores:
        return self._ranker.score(self._question, self._ranker.embed(texts))

    def _hit(self, copies: list[TaggedSentence], score: float, strong: bool) -> EvidenceHit:
        latest = copies[0]
        naming = naming_spans(latest, self._stems)
        stance, spans = judge(latest, naming, self._relevance)
        dates = [copy.stored.note.date for copy in copies if copy.stored.note.date]
        return EvidenceHit(
            **hit_fields(latest, score, spans),
            diagnosis=self._asked,
            stance=stance,
            names_diagnosis=bool(naming),
            weak=not (strong or naming),
            copies=len(copies),
            first_date=dates[-1] if dates else None,
            last_date=dates[0] if dates else None,
            previous_sentence=_neighbour(latest, -1),
            next_sentence=_neighbour(latest, 1),
        )


def _neighbour(sentence: TaggedSentence, step: int) -> str | None:
    stored, number = sentence.stored, sentence.number + step
    if not 0 <= number < len(stored.sentences):
        return None
    return stored.note.text[stored.sentences[number].start : stored.sentences[number].end]
