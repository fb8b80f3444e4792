"""The sentences that put patients in a cohort, ranked by BM25."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from indexer.matching import tagged_sentences
from indexer.store.snapshot import Totals
from query_api.cohort import Evaluation
from query_api.hits import Hit, check_top, hit_fields
from query_api.language.tree import mentions

K1, B = 1.2, 0.75


@dataclass(frozen=True)
class SearchResult:
    read_as: str
    total: int
    """Of matching sentences, exactly. `hits` has the best of them."""
    patient_count: int
    hits: list[Hit]
    notices: list[str]


class _Shape(NamedTuple):
    """All that a sentence's score depends on. Sentences of one shape tie."""

    occurrences: tuple[int, ...]
    length: int


def search(evaluation: Evaluation, top: int) -> SearchResult:
    check_top(top)
    terms = list(dict.fromkeys(mention.term for mention, wanted in mentions(evaluation.criterion) if wanted))
    counts: dict[_Shape, int] = defaultdict(int)
    # Scores are known only when all matches are counted. Keeping `top` of each shape bounds the memory.
    kept: dict[_Shape, list[Hit]] = defaultdict(list)
    for stored in evaluation.snapshot.notes_matching(terms, evaluation.patients):
        for sentence in tagged_sentences(stored):
            found = [sentence.find(term) for term in terms]
            if any(found):
                shape = _Shape(tuple(map(len, found)), len(sentence.forms))
                counts[shape] += 1
                spans = sorted({span for spans in found for span in spans})
                kept[shape].append(Hit(**hit_fields(sentence, 0.0, spans)))
                if len(kept[shape]) > 2 * top:
                    kept[shape] = heapq.nsmallest(top, kept[shape], key=_order)
    hits = heapq.nsmallest(top, _scored(kept, counts, evaluation.snapshot.totals()), key=_order)
    notices = evaluation.notices + ["The query only excludes, so no sentence can match it."] * (not terms)
    return SearchResult(
        str(evaluation.criterion), sum(counts.values()), len(evaluation.patients), hits, notices
    )


def _scored(kept: dict[_Shape, list[Hit]], counts: dict[_Shape, int], totals: Totals) -> Iterator[Hit]:
    holders: dict[int, int] = defaultdict(int)
    for shape, count in counts.items():
        for term, occurrences in enumerate(shape.occurrences):
            holders[term] += count * bool(occurrences)
    rarity = [math.log1p((totals.sentences - n + 0.5) / (n + 0.5)) for n in holders.values()]
    for shape, hits in kept.items():
        damping = K1 * (1 - B + B * shape.length * totals.sentences / totals.words)
        score = sum(
            idf * n * (K1 + 1) / (n + damping) for idf, n in zip(rarity, shape.occurrences, strict=True)
        )
        yield from (replace(hit, score=score) for hit in hits)


def _order(hit: Hit) -> tuple[float, str, str, str, int]:
    return -hit.score, hit.patient_id, hit.source, hit.note_id, hit.start
