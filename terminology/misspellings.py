"""Near-certain misspellings of a terminology's words."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from chartsift.core.memo import Memo
from chartsift.core.stems import stem

SHORTEST_MENDED = 7
_LONGEST_MENDED = 30
_SHORTEST_WITH_ANY_SLIP = 9
_FIRST_LETTERS = 2
_LAST_LETTERS = 2
_VOWELS = "aeiouy"
_SOUND_ALIKE = (_VOWELS, "csz", "ck", "mn")
_SOUNDS_LIKE = {
    letter: "".join(alike for alike in _SOUND_ALIKE if letter in alike) for letter in "".join(_SOUND_ALIKE)
}
# Parts that are one slip from another part with another meaning. A correction must leave them as they are.
_MEANINGFUL_PARTS = re.compile(
    r"ostom|otom|ectom|il[ei][aou]|m[ai]cro|ure?th?e?r|^a[bd]d|^[ae]ffer|[aeiu]mia|phas|phag|plas|peri|para|"
    r"py[eo]|my[eo]|[aio]s[ei]s?$|[aeio]ne$"
)


class Speller:
    """Mends a word that is no known word, and is one slip from just one word of the terminology."""

    def __init__(self, rows: Iterable[Sequence[str]]) -> None:
        self.words = {row[0]: row[1] for row in rows}
        """A terminology word maps to itself, a listed misspelling to its word, and another real word to ""."""
        self.corrections = Memo(self._correction)
        self._following = Memo(self._next_letters, 15_000)

    def _correction(self, word: str) -> str | None:
        if word in self.words:
            return meant if (meant := self.words[word]) and meant != word else None
        if not (SHORTEST_MENDED <= len(word) <= _LONGEST_MENDED and word.isascii() and word.isalpha()):
            return None
        near = self.words.keys() & self._slips(word)
        stems = {stem(self.words[other] or other) for other in near}
        meant_words = sorted(other for other in near if self.words[other] == other)
        if len(stems) != 1 or not meant_words or stem(word) in stems:
            return None
        return meant_words[0] if not _changes_a_part(word, meant_words[0]) else None

    @cached_property
    def _in_order(self) -> list[str]:
        return sorted(self.words)

    def _next_letters(self, start: str) -> str:
        """The letters from a to z that follow this beginning in some word."""
        words, found = self._in_order, ""
        at = bisect_left(words, start + "a")
        while at < len(words) and words[at].startswith(start):
            if (letter := words[at][len(start)]) > "z":
                break
            found += letter
            at = bisect_left(words, start + chr(ord(letter) + 1), at)
        return found

    def _slips(self, word: str) -> Iterator[str]:
        """What is one slip away. Beginnings and endings carry meaning, so few slips count there."""
        last = len(word) - _LAST_LETTERS
        for at in range(1, len(word)):
            before, letter, after = word[:at], word[at], word[at + 1 :]
            following = self._following[before]
            if before[-1] == letter:
                yield before + after
            if not following:
                return
            yield before + letter + letter + after
            if at < last:
                yield before + after[0] + letter + after[1:]
            if at == last >= SHORTEST_MENDED and letter in _VOWELS and after in "lmnr":
                yield from (before + other + after for other in _VOWELS)
            if _FIRST_LETTERS <= at < last:
                for other in _SOUNDS_LIKE.get(letter, ""):
                    yield before + other + after
                if len(word) >= _SHORTEST_WITH_ANY_SLIP:
                    yield before + after
                if len(word) + 1 >= _SHORTEST_WITH_ANY_SLIP:
                    for other in following:
                        yield before + other + letter + after


def _changes_a_part(written: str, meant: str) -> bool:
    """Such as "colotomy" for "colostomy". A part that was misspelled into nothing is no change of meaning."""
    return not set(_MEANINGFUL_PARTS.findall(written)) <= set(_MEANINGFUL_PARTS.findall(meant))
