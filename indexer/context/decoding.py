"""From the network's scores to scopes: each is one unbroken stretch around a cue."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from indexer.context.network import AFTER_CUE, BEFORE_CUE, CUE, OUTSIDE, Floats, Indices
from indexer.context.tags import Scope

_LETTERS = np.frombuffer(b"OBCA", np.uint8)  # in the order of the roles
_SCOPE = re.compile(rb"B*(C+)A*")
_CUELESS = re.compile(rb"(?<![CA])A|B(?![BC])")
_MAY_FOLLOW = {
    OUTSIDE: (OUTSIDE, CUE, AFTER_CUE),
    BEFORE_CUE: (OUTSIDE, BEFORE_CUE, CUE, AFTER_CUE),
    CUE: (OUTSIDE, BEFORE_CUE, CUE, AFTER_CUE),
    AFTER_CUE: (CUE, AFTER_CUE),
}


def decode(scores: Floats, lengths: Indices) -> Iterator[tuple[int, Scope]]:
    """Each scope with the number of its sequence. Its offsets count that sequence's tokens."""
    roles = scores.argmax(2)
    starts = np.cumsum(lengths) - lengths
    letters = [row.tobytes() for row in _LETTERS[roles.T]]
    for sequence, axis in np.argwhere(np.maximum.reduceat(roles, starts)).tolist():
        tokens = slice(starts[sequence], starts[sequence] + lengths[sequence])
        path = letters[axis][tokens]
        if _CUELESS.search(path):
            path = _best_path(scores[tokens, axis].tolist())
        for match in _SCOPE.finditer(path):
            # A scope that runs into another cue covers that too: "denies non-healing ulcers".
            end = match.end() + (path[match.end() : match.end() + 1] == b"C")
            yield sequence, Scope(1 << axis, *match.span(1), match.start(), end)


def _best_path(scores: Sequence[Sequence[float]]) -> bytes:
    """The best roles in which every scope has a cue (Viterbi)."""
    totals = [0.0, -np.inf, -np.inf, -np.inf]
    choices = []
    for token in scores:
        choices.append([max(earlier, key=totals.__getitem__) for earlier in _MAY_FOLLOW.values()])
        totals = [totals[earlier] + score for earlier, score in zip(choices[-1], token, strict=True)]
    path = [max(_MAY_FOLLOW[OUTSIDE], key=totals.__getitem__)]
    for choice in choices[:0:-1]:
        path.append(choice[path[-1]])
    return _LETTERS[path[::-1]].tobytes()
