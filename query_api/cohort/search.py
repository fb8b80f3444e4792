"""The sentences that put patients in a cohort, ranked by BM25."""

import heapq
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from chartsift.indexer.format.facts import FactTerm
from chartsift.indexer.format.matching import TaggedSentence
from chartsift.query_api.cohort.evaluation import FoundByTerm, Interpretation, QueryEvaluator, SentencePlace
from chartsift.query_api.language.tree import Mention
from chartsift.query_api.view.hits import Hit, check_top, hit_fields
from chartsift.ranker.models.bm25 import bm25, rarity

K1, B = 1.2, 0.75


@dataclass(frozen=True)
class SearchResult(Interpretation):
    """The best matching sentences, and how many match in all."""

    total: int
    """Of matching sentences, exactly. `hits` has the best of them."""
    patient_count: int
    hits: list[Hit]


class _Shape(NamedTuple):
    """All that a sentence's score depends on."""

    occurrences: tuple[int, ...]
    """Of each wanted term."""
    length: int


_Candidates = tuple[Counter[_Shape], dict[_Shape, list[SentencePlace]]]
"""How many sentences have each shape, and at least the best of them."""


def search(evaluation: QueryEvaluator, top: int) -> SearchResult:
    check_top(top)
    counts, kept = _of_one_term(evaluation, top) or _of_every_sentence(evaluation, top)
    scores = _scores(evaluation, counts)
    best = heapq.nsmallest(
        top, ((-scores[shape], place) for shape, places in kept.items() for place in places)
    )
    wanted = {place: -score for score, place in best}
    hits = {
        place: hit_of(sentence, found, wanted[place])
        for sentence, found in evaluation.sentences_at(wanted)
        if (place := _place(sentence)) in wanted
    }
    reading = evaluation.reading
    if not evaluation.wanted_mentions:
        reading = replace(
            reading, notices=[*reading.notices, "The query asks for no words, so no sentence matches."]
        )
    return SearchResult(
        **vars(reading),
        total=counts.total(),
        patient_count=len(evaluation.patients),
        hits=[hits[p] for p in wanted],
    )


def _of_one_term(evaluation: QueryEvaluator, top: int) -> _Candidates | None:
    """The store counts the shapes, and lists only the sentences of the best."""
    view, term = evaluation.view, evaluation.criterion
    facts = isinstance(term, Mention) and evaluation.only_words_matter and facts_alone(evaluation, term)
    if not facts or not (shapes := view.sentence_shapes(facts)):
        return None
    counts = Counter({_Shape((n,), words): count for (n, words), count in shapes.items()})
    scores = _scores(evaluation, counts)
    ranked = sorted(counts, key=scores.__getitem__, reverse=True)
    last = ranked[min(bisect_left(list(accumulate(map(counts.__getitem__, ranked))), top), len(ranked) - 1)]
    best = [(shape.occurrences[0], shape.length) for shape in ranked if scores[shape] >= scores[last]]
    kept = defaultdict(list)
    for each in view.sentence_counts(facts, best) or ():
        kept[_Shape((each.facts,), each.word_count)].append(SentencePlace._make(each[:4]))
    return counts, kept


def _of_every_sentence(evaluation: QueryEvaluator, top: int) -> _Candidates:
    counts = Counter[_Shape]()
    # Scores are known only when all matches are counted. Keeping `top` of each shape bounds the memory.
    kept: dict[_Shape, list[SentencePlace]] = defaultdict(list)
    for place, shape in _counted_by_the_store(evaluation) or _counted_in_notes(evaluation):
        counts[shape] += 1
        kept[shape].append(place)
        if len(kept[shape]) > 2 * top:
            kept[shape] = heapq.nsmallest(top, kept[shape])
    return counts, kept


def facts_alone(evaluation: QueryEvaluator, term: Mention) -> list[FactTerm] | None:
    """None if a phrase or NEAR has a part in its matches."""
    search = evaluation.searches.of(term)
    phrases = [each for each in search.terms if not isinstance(each, FactTerm)]
    if not search.is_exact or evaluation.view.note_counts(phrases):
        return None
    return [each for each in search.terms if isinstance(each, FactTerm)]


def hit_of(sentence: TaggedSentence, found: FoundByTerm, score: float = 0.0) -> Hit:
    matches = {
        (m.start, m.end): m for own in found.values() for each in reversed(own) for m in each.matches()
    }
    return Hit(**hit_fields(sentence, score, [matches[span] for span in sorted(matches)]))


def _counted_by_the_store(evaluation: QueryEvaluator) -> list[tuple[SentencePlace, _Shape]] | None:
    """None if the notes must be read, as they must for a phrase or a date."""
    view, terms = evaluation.view, evaluation.wanted_mentions
    if not evaluation.only_words_matter:
        return None
    occurrences: dict[tuple[SentencePlace, int], list[int]] = defaultdict(lambda: [0] * len(terms))
    for number, term in enumerate(terms):
        facts = facts_alone(evaluation, term)
        if (
            facts is None
            or (sentences := view.sentence_counts(facts, None, evaluation.patients) if facts else []) is None
        ):
            return None
        for each in sentences:
            occurrences[SentencePlace._make(each[:4]), each.word_count][number] = each.facts
    return [(place, _Shape(tuple(own), length)) for (place, length), own in occurrences.items()]


def _counted_in_notes(evaluation: QueryEvaluator) -> Iterator[tuple[SentencePlace, _Shape]]:
    for sentence, found in evaluation.sentences(evaluation.patients):
        occurrences = tuple(len(found.get(term, ())) for term in evaluation.wanted_mentions)
        yield _place(sentence), _Shape(occurrences, len(sentence.forms))


def _place(sentence: TaggedSentence) -> SentencePlace:
    note = sentence.stored.note
    return SentencePlace(note.patient_id, note.source, note.note_id, sentence.number)


def _scores(evaluation: QueryEvaluator, counts: Counter[_Shape]) -> dict[_Shape, float]:
    if not counts:
        return {}
    totals = evaluation.view.totals
    occurrences = np.array([shape.occurrences for shape in counts])
    holders = np.array(list(counts.values())) @ (occurrences > 0)
    lengths = np.array([shape.length for shape in counts]) * totals.sentences / totals.words
    return dict(
        zip(
            counts, bm25(occurrences, lengths, rarity(holders, totals.sentences), K1, B).tolist(), strict=True
        )
    )
