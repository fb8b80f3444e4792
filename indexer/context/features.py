"""What the scope network sees of each token."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from operator import add
from typing import NamedTuple

import numpy as np

from indexer.context.network import Indices
from indexer.context.tags import ALL_AXES, Scope
from indexer.context.tokens import TOKEN, Phrase, PhraseFinder, form

WORD_ROW, ENDING_ROW, BEGINNING_ROW, CASE_ROW, GAP_ROW, CUE_ROW, SECTION_ROW = range(7)

CASES = ("lower", "title", "upper", "none")
GAPS = ("none", "space", "line")
# Every vocabulary starts with these rows, so that their numbers are fixed.
FIXED_ROWS = [
    "<nothing>",
    "<unknown>",
    *(f"<case {case}>" for case in CASES),
    *(f"<gap {gap}>" for gap in GAPS),
    *(f"<cue of {axes}>" for axes in range(ALL_AXES + 1)),
]
NOTHING, UNKNOWN = 0, 1
LOWER, TITLE, UPPER, NO_CASE = range(2, 6)
NO_GAP, SPACE, NEW_LINE, NO_CUE = range(6, 10)

_GAP_AND_TOKEN = re.compile(rf"(\s*)({TOKEN.pattern})")
_SHORTEST_MISSPELT = 7


class Tokens(NamedTuple):
    """A stretch of a note: where it starts, its tokens, and the white space before each."""

    start: int
    gaps: tuple[str, ...]
    written: tuple[str, ...]
    section: str

    def spans(self) -> list[tuple[int, int]]:
        spans, end = [], self.start
        for gap, token in zip(self.gaps, self.written, strict=True):
            start = end + len(gap)
            end = start + len(token)
            spans.append((start, end))
        return spans

    def placed(self, scope: Scope) -> Scope:
        """A scope that counts tokens, as offsets into the note."""
        ends = list(accumulate(map(add, map(len, self.gaps), map(len, self.written)), initial=self.start))
        cue_start, start = (ends[token] + len(self.gaps[token]) for token in (scope.cue_start, scope.start))
        return Scope(scope.axis, cue_start, ends[scope.cue_end], start, ends[scope.end])


def tokenize(text: str, start: int, end: int, section: str) -> Tokens:
    gaps, written = zip(*_GAP_AND_TOKEN.findall(text, start, end), strict=True)
    return Tokens(start, gaps, written, section)


def affixes(word: str) -> tuple[str, str]:
    """Names for a word's ending and beginning, which stand in for it when it is unknown."""
    return (f"<-{word[-3:]}>", f"<{word[:4]}->") if len(word) > 3 else ("<nothing>", "<nothing>")


def section_row(section: str) -> str:
    return f"<in {section}>"


class Featurizer:
    def __init__(
        self, vocabulary: Sequence[str], triggers: Iterable[str], cues: Mapping[Phrase, int]
    ) -> None:
        self._rows = {name: row for row, name in enumerate(vocabulary)}
        self._finder = PhraseFinder(cues)
        self._triggers = set(triggers)
        # The vocabulary runs from common to rare, and an unknown word is rarest.
        self._triggers |= {
            max(cue, key=lambda word: self._rows.get(word, len(vocabulary)))
            for cue in cues
            if self._triggers.isdisjoint(cue)
        }
        self._spellings = {
            slip: word
            for word in sorted(self._triggers)
            for slip in _slips(word)
            if slip not in self._rows and slip not in self._triggers
        }
        self._form = lru_cache(maxsize=100_000)(self._corrected)
        self._token_rows = lru_cache(maxsize=100_000)(self._rows_of)
        self._gap_row = lru_cache(maxsize=1000)(_gap_row)
        self._chunk_may_cue = lru_cache(maxsize=200_000)(self._holds_trigger)

    def may_hold_cue(self, text: str) -> bool:
        """Text without any word that cues are made of is affirmed, and skips the network."""
        return any(map(self._chunk_may_cue, text.split()))

    def features(self, stretches: Sequence[Tokens]) -> tuple[Indices, Indices]:
        """The embedding rows of all tokens, one array row for each kind, and each stretch's length."""
        lengths = np.array([len(stretch.written) for stretch in stretches], np.intp)
        features = np.empty((SECTION_ROW + 1, lengths.sum()), np.intp)
        written = chain.from_iterable(stretch.written for stretch in stretches)
        rows = np.frombuffer(b"".join(map(self._token_rows, written)), np.intp)
        features[:GAP_ROW] = rows.reshape(-1, GAP_ROW).T
        features[GAP_ROW] = list(
            map(self._gap_row, chain.from_iterable(stretch.gaps for stretch in stretches))
        )
        cues = [0] * features.shape[1]
        offset = 0
        for stretch in stretches:
            for start, end, axes in self._finder.find(tuple(map(self._form, stretch.written))):
                for token in range(offset + start, offset + end):
                    cues[token] |= axes
            offset += len(stretch.written)
        features[CUE_ROW] = np.array(cues) + NO_CUE
        sections = [self._rows.get(section_row(stretch.section), NOTHING) for stretch in stretches]
        features[SECTION_ROW] = np.repeat(sections, lengths)
        return features, lengths

    def _corrected(self, token: str) -> str:
        return self._spellings.get(form(token), form(token))

    def _holds_trigger(self, chunk: str) -> bool:
        return not self._triggers.isdisjoint(map(self._form, TOKEN.findall(chunk)))

    def _rows_of(self, token: str) -> bytes:
        word = self._form(token)
        case = (
            LOWER
            if token.islower()
            else UPPER
            if token.isupper()
            else TITLE
            if token[0].isupper()
            else NO_CASE
        )
        rows = [
            self._rows.get(word, UNKNOWN),
            *(self._rows.get(name, NOTHING) for name in affixes(word)),
            case,
        ]
        return np.array(rows, np.intp).tobytes()


def _gap_row(gap: str) -> int:
    return NEW_LINE if "\n" in gap or "\r" in gap else SPACE if gap else NO_GAP


def _slips(word: str) -> Iterable[str]:
    """A long word with one inner letter dropped, doubled or swapped with the next."""
    for at in range(1, len(word) - 1) if len(word) >= _SHORTEST_MISSPELT else ():
        before, letter, after = word[:at], word[at], word[at + 1 :]
        yield from (before + after, before + 2 * letter + after, before + after[0] + letter + after[1:])
