"""The one pipeline that ranks a record for one meaning of a question, for `evidence` and for evaluation alike."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chartsift.indexer.format.matching import TaggedSentence, WordRange
from chartsift.query_api.evidence import signals
from chartsift.query_api.evidence.copies import collapsed
from chartsift.query_api.evidence.diagnosis_query import Meaning
from chartsift.query_api.evidence.headings import is_heading
from chartsift.query_api.evidence.naming import Target, content_stems, stems_in
from chartsift.query_api.evidence.record import NoteSentences
from chartsift.query_api.evidence.stance import (
    Stance,
    is_boilerplate,
    is_operative_step,
    stance_of_mentions,
    statements,
)
from chartsift.ranker.models.bm25 import blend, lexical_scores
from chartsift.ranker.models.interface import Ranker, Scores, Vectors
from chartsift.ranker.models.second_stage import SecondStage
from chartsift.terminology.concepts import ConceptType
from chartsift.terminology.terminology import Terminology

AFFIRMED_TO_READ = 30
MOST_TO_READ = 150
"""Denials do not use up the close reading, up to this many sentences in all."""
_SYNONYM_MATCH = 0.8
"""The least lexical score of a sentence that names the diagnosis; its very words score about 1."""
_USUAL_SENTENCES = 1000
"""The length of the records that the second stage was fitted on. A longer one has more chance likenesses."""
_HARDER_WHEN_LONGER = 0.5
_MOST_OF_A_FINDING = 0.5
_LEAST_TRUST = 0.5
_SQUASH = 8
_SORTED_FIRST = 300


@dataclass(frozen=True)
class SearchedRecord:
    """Sentences, their vectors by one model, and the rows that may be hits."""

    sentences: NoteSentences
    vectors: Vectors
    allowed: NDArray[np.bool_]
    terminology: Terminology
    has_facts: bool


@dataclass
class Verdict:
    """What one sentence says about the question."""

    stance: Stance
    words: list[WordRange]
    """What the stance rests on."""
    names_diagnosis: bool = False
    is_certain: bool = False
    """It names the diagnosis, or something that implies it."""
    is_strong: bool = False
    relevant: list[WordRange] = field(default_factory=list)

    @property
    def is_support(self) -> bool:
        return self.is_strong and self.stance is Stance.AFFIRMED


class CloseReading(NamedTuple):
    """What the second stage weighed. Its weights are fitted on this."""

    of_every_sentence: signals.Features
    rows: list[int]
    features: signals.Features
    affirmed: NDArray[np.bool_]


def squashed(ranks: Scores) -> Scores:
    """Between 0 and 1, in the same order."""
    scores: Scores = (1 + ranks / (_SQUASH + np.abs(ranks))) / 2
    return scores


def best_first(scores: Scores) -> Iterator[int]:
    """Every row, and equal ones in their order. Mostly only the first few are wanted, so the rest are sorted later."""
    least = np.partition(scores, -_SORTED_FIRST)[-_SORTED_FIRST] if len(scores) > _SORTED_FIRST else -np.inf
    is_best = scores >= least
    for rows in map(np.flatnonzero, (is_best, ~is_best)):
        yield from rows[np.argsort(-scores[rows], kind="stable")].tolist()


class Scoring:
    """Attention and BM25 rank every sentence. Those that name it and the best few dozen are then read closely."""

    def __init__(
        self, record: SearchedRecord, meaning: Meaning, ranker: Ranker, stage: SecondStage | None
    ) -> None:
        self.meaning, self._record, self._ranker, self._stage = meaning, record, ranker, stage
        self._sentence = record.sentences.sentence
        self._stems = stems_in(meaning.question.description)
        self._candidates = defaultdict[int, list[Target]](list)
        for each in (*meaning.names, *meaning.implied_by):
            for row in each.candidates(record.sentences):
                self._candidates[row].append(each)
        self.read: list[tuple[list[int], Verdict]] = []
        """The rows of each sentence that was read closely and of its copies, latest first."""
        self._read_named()
        self._ranks = self._with_second_stage(stage) if stage else self._by_attention()

    @cached_property
    def scores(self) -> Scores:
        """For each row: from 2 for support, from 1 for any other strong sentence, and from 0 for a weak one."""
        scores = squashed(self._ranks)
        for rows, verdict in self.read:
            scores[rows] += verdict.is_strong + verdict.is_support
        return scores

    def verdict(self, row: int) -> Verdict:
        return self._verdicts.get(row) or self._judged(self._sentence(row))

    @cached_property
    def _verdicts(self) -> dict[int, Verdict]:
        return {row: verdict for rows, verdict in self.read for row in rows}

    def _read_named(self) -> None:
        allowed = self._record.allowed
        for rows in collapsed(self._record.sentences, sorted(self._candidates), allowed):
            sentence = self._sentence(rows[0])
            if not is_heading(sentence) and (verdict := self._named(sentence, self._candidates[rows[0]])):
                self.read.append((rows, verdict))

    def _read_best(self, ranks: Scores) -> list[tuple[list[int], Verdict]]:
        """Returns those that name nothing, and are no boilerplate."""
        meaning, unnamed, affirmed = self.meaning, list[tuple[list[int], Verdict]](), 0
        done = {rows[0] for rows, _ in self.read}
        for rows in collapsed(self._record.sentences, best_first(ranks), self._record.allowed):
            if affirmed == AFFIRMED_TO_READ or len(unnamed) == MOST_TO_READ:
                break
            sentence = self._sentence(rows[0])
            if rows[0] not in done and not is_heading(sentence):
                verdict = self._named(sentence, [*meaning.names, *meaning.implied_by]) or self._judged(
                    sentence
                )
                self.read.append((rows, verdict))
                if meaning.of_relatives:
                    affirmed += 1  # only what is named answers, so the rest stays weak
                elif not (verdict.is_certain or is_boilerplate(sentence) or is_operative_step(sentence)):
                    unnamed.append((rows, verdict))
                    affirmed += verdict.stance is Stance.AFFIRMED
        return unnamed

    def _by_attention(self) -> Scores:
        attention, lexical = self._ranker.score(self.meaning.question, self._record.vectors), self._lexical()
        for rows, verdict in self._read_best(blend(self._ranker, attention, lexical)):
            verdict.is_strong = bool(attention[rows[0]] >= self._ranker.weak_below)
        lexical[self._certain_rows()] = lexical[self._certain_rows()].clip(_SYNONYM_MATCH)
        return blend(self._ranker, attention, lexical)

    def _with_second_stage(self, stage: SecondStage) -> Scores:
        record, known = self._record, stage.known(self.meaning.question.description, self.meaning.synonyms)
        of_all = signals.of_every_sentence(
            known, record.vectors, self._lexical(), record.sentences.first_rows
        )
        ranks = stage.order.logits(of_all)
        unnamed = self._read_best(ranks)
        texts = [
            signals.in_its_sense(self._sentence(rows[0]), verdict.relevant, record.terminology)
            for rows, verdict in unnamed
        ]
        features = signals.of_statements(stage, known, texts, content_stems(self._stems), record.terminology)
        for (_, verdict), is_absence in zip(unnamed, features["absence"], strict=True):
            # What is known to go with the diagnosis may itself be an absence: "no bowel movement".
            if is_absence and verdict.stance is Stance.DENIED:
                verdict.stance = Stance.AFFIRMED
        firsts = [rows[0] for rows, _ in unnamed]
        affirmed = np.array([verdict.stance is Stance.AFFIRMED for _, verdict in unnamed], np.bool_)
        self.close_reading = CloseReading(of_all, firsts, features, affirmed)

        strengths = stage.strength.logits(features)
        is_strong = strengths >= _HARDER_WHEN_LONGER * np.log(max(1, len(ranks) / _USUAL_SENTENCES))
        if self.meaning.topic:  # whose answers are listed, so a mere likeness is too little
            is_strong &= features["finding_words"] >= _MOST_OF_A_FINDING
        if known.trust < _LEAST_TRUST and not self._is_clinical():
            is_strong[:] = False
        elif not any(verdict.is_support for _, verdict in self.read):
            # In a long record some sentence looks like evidence for anything, so they must add up.
            together = signals.of_record(strengths[affirmed], record.vectors[firsts][affirmed], len(ranks))
            if affirmed.any() and stage.record.logits(together) >= 0:
                is_strong[np.where(affirmed, strengths, -np.inf).argmax()] |= not self.meaning.topic
            else:
                is_strong &= ~affirmed
        for (rows, verdict), strong, gain in zip(unnamed, is_strong, signals.gains(strengths), strict=True):
            verdict.is_strong = bool(strong)
            ranks[rows] += stage.strength_weight * gain
        certain = self._certain_rows()
        ranks[certain] += 1 + np.ptp(ranks) if certain else 0
        return ranks

    def _is_clinical(self) -> bool:
        """The model gives any text a vector, a recipe too."""
        terminology = self._record.terminology
        concepts = (terminology.concept(match.key) for match in terminology.matches(self._stems))
        return any(concept.type is not ConceptType.OTHER for concept in concepts)

    def _certain_rows(self) -> list[int]:
        return [
            row for rows, verdict in self.read if verdict.is_certain and verdict.is_strong for row in rows
        ]

    def _lexical(self) -> Scores:
        codes = self._record.sentences.codes
        rows = set[int]().union(*map(codes.perhaps_with, content_stems(self._stems)))
        holders = {row: stems_in(self._record.sentences.text(row)) for row in rows}
        return lexical_scores(self._stems, holders, codes.word_counts)

    def _named(self, sentence: TaggedSentence, among: list[Target]) -> Verdict | None:
        facts = sentence.facts if self._record.has_facts else None
        found = {each: mentions for each in among if (mentions := each.mentions(sentence, facts))}
        if not found:
            return None
        naming = [mention for each in self.meaning.names for mention in found.get(each, ())]
        # One answer to a question stands, though the sentence denies another.
        answers = [each for each in found.values() if stance_of_mentions(each) is Stance.AFFIRMED]
        shown = naming or [m for each in answers or list(found.values()) for m in each]
        words = sorted({mention.words for mention in shown})
        return Verdict(stance_of_mentions(shown), words, bool(naming), True, not is_boilerplate(sentence))

    def _judged(self, sentence: TaggedSentence) -> Verdict:
        """A sentence takes the stance of its most relevant part."""
        parts = statements(sentence)
        marked = sorted(words for ranges in parts.values() for words in ranges if sentence.axes(words))
        stance, relevant = next(iter(parts)), [WordRange(0, len(sentence.forms) - 1)]
        if len(parts) > 1:
            note = sentence.stored.note.text
            texts = [
                ", ".join(note[slice(*sentence.span(words))] for words in each) for each in parts.values()
            ]
            scores = self._ranker.score(self.meaning.question, self._ranker.embed(texts))
            stance = list(parts)[int(scores.argmax())]
            relevant = parts[stance]
        return Verdict(stance, marked, relevant=relevant)
