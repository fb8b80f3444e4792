"""BM25 within one patient's record, and its blend with the attention scores."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ranker.interface import Ranker, Scores

TERM_SATURATION = 0.5
"""BM25's k1. Low, because a sentence that repeats a word is hardly better evidence."""
LENGTH_PENALTY = 0.4
"""BM25's b."""

# Function words and the filler of ICD titles. Terms arrive stemmed, hence the cut forms.
STOP_WORDS = frozenset(
    """
    a an and any are as at be by for from in into is it its not of on or s than that the to with without
    classifi classified classify due elsewher elsewhere nec nos other otherwis otherwise
    specifi specified specify unspecifi unspecified unspecify encounter initial site part
    """.split()
)


def lexical_scores(query_terms: Sequence[str], sentence_terms: Sequence[Sequence[str]]) -> Scores:
    """BM25 of each sentence, as a share of what one of average length with every query term scores."""
    terms = sorted(set(query_terms) - STOP_WORDS or set(query_terms))
    column = {term: index for index, term in enumerate(terms)}
    counts = np.zeros((len(sentence_terms), len(terms)), np.float32)
    for row, sentence in enumerate(sentence_terms):
        if not column.keys().isdisjoint(sentence):
            for term, count in Counter(term for term in sentence if term in column).items():
                counts[row, column[term]] = count
    if not counts.any():
        return np.zeros(len(sentence_terms), np.float32)

    holders = np.count_nonzero(counts, axis=0)
    rarity = np.log1p((len(sentence_terms) - holders + 0.5) / (holders + 0.5))
    lengths = np.array([len(sentence) for sentence in sentence_terms])
    damping = TERM_SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * lengths / lengths.mean())
    saturated = counts * (TERM_SATURATION + 1) / (counts + damping[:, None])
    scores: Scores = (saturated @ rarity / rarity.sum()).astype(np.float32)
    return scores


def blend(ranker: Ranker, attention_scores: Scores, lexical: Scores) -> Scores:
    return (attention_scores + ranker.lexical_weight * lexical).astype(np.float32)
