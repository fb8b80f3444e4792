"""A note's facts as bytes, in columns of small numbers, so that they take less room than its text."""

import json
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from itertools import accumulate, compress, count, repeat
from operator import add, not_, sub
from typing import Any

from chartsift.core.memo import Memo
from chartsift.core.stems import stem
from chartsift.core.words import fold
from chartsift.indexer.facts.findings.records import FindingWord
from chartsift.indexer.facts.records import Fact, Quantity, StatedDate
from chartsift.indexer.format.columns import Columns, pack_columns

_STEMS = Memo(lambda written: stem(fold(written)))
_OWN_STEM = "*"
_LASTING, _UNDATED, _HAS_DETAILS = 1, 2, 4
_NO_HEAD_WORD = -1
_NO_DETAILS: Any = "", 0, "", 0, 0
NO_FACTS: Columns = [()] * 7, ("", "", ())


def pack_facts(text: str, facts: Sequence[Fact]) -> bytes:
    """A word's keys are joined by commas, with a star for its own stem, which most of them hold.

    A fact's head is given by its place among the fact's words. The few facts with any other head, with keys that
    their words do not give, or with a side, a date or a quantity, have these in a list of details.
    """
    steps, counts, heads, all_axes, flags, gaps, lengths, keys, concepts = [], [], [], [], [], [], [], [], []
    details: list[Any] = []
    last_sentence = at = 0
    for sentence, first, last, words, own, axes, side, concept, lasting, is_undated, date, quantity in facts:
        given: list[str] = []
        head = _NO_HEAD_WORD
        for place, (start, end, listed) in enumerate(words):
            gaps.append(start - at)
            lengths.append(end - start)
            keys.append(",".join(listed).replace(_STEMS[text[start:end]], _OWN_STEM))
            given += listed
            if start == first and end == last:
                head = place
            at = end
        others = own.symmetric_difference(given)
        flag = _LASTING * lasting + _UNDATED * is_undated
        if others or side or date or quantity or head == _NO_HEAD_WORD:
            flag += _HAS_DETAILS
            span = (first, last) if head == _NO_HEAD_WORD else 0
            details.append((",".join(sorted(others)), span, side, date or 0, quantity or 0))
        steps.append(sentence - last_sentence)
        last_sentence = sentence
        counts.append(len(words))
        heads.append(head)
        all_axes.append(axes)
        flags.append(flag)
        concepts.append(concept or "")
    columns = steps, counts, heads, all_axes, flags, gaps, lengths
    return pack_columns(columns, (" ".join(keys), " ".join(concepts), details))


class PackedFacts:
    """In the order of their sentences. Each is unpacked only when it is asked for."""

    def __init__(self, text: str, unpacked: Columns) -> None:
        columns, (keys, concepts, details) = unpacked
        steps, counts, self._heads, self._axes, self._flags, gaps, self._lengths = columns
        self._text = text
        self._sentences: list[int] = list(accumulate(steps))
        self._first_words: list[int] = list(accumulate(counts, initial=0))
        self._ends: list[int] = list(accumulate(map(add, gaps, self._lengths)))
        self._keys: list[str] = keys.split(" ")
        self._concepts: list[str] = concepts.split(" ")
        detailed = [number for number, flag in enumerate(self._flags) if flag & _HAS_DETAILS]
        self._details: dict[int, Any] = dict(zip(detailed, details, strict=True))

    def __len__(self) -> int:
        return len(self._sentences)

    def __iter__(self) -> Iterator[Fact]:
        return map(self._fact, range(len(self)))

    def of_sentence(self, number: int) -> list[Fact]:
        places = range(bisect_left(self._sentences, number), bisect_right(self._sentences, number))
        return list(map(self._fact, places))

    def with_any_key(self, keys: AbstractSet[str]) -> list[Fact]:
        written = map(self._text.__getitem__, map(slice, map(sub, self._ends, self._lengths), self._ends))
        listed = map(str.replace, self._keys, repeat(_OWN_STEM), map(_STEMS.__getitem__, written))
        likely = {bisect_right(self._first_words, place) - 1 for place in _listing_any(listed, keys)}
        likely.update(n for n, own in self._details.items() if not keys.isdisjoint(own[0].split(",")))
        return [fact for fact in map(self._fact, sorted(likely)) if not keys.isdisjoint(fact.keys)]

    def _fact(self, number: int) -> Fact:
        words = tuple(map(self._word, range(self._first_words[number], self._first_words[number + 1])))
        keys = frozenset([key for word in words for key in word.keys])
        others, span, side, date, quantity = self._details.get(number, _NO_DETAILS)
        start, end = span or words[self._heads[number]][:2]
        return Fact(
            self._sentences[number],
            start,
            end,
            words,
            keys.symmetric_difference(others.split(",")) if others else keys,
            self._axes[number],
            side,
            self._concepts[number] or None,
            bool(self._flags[number] & _LASTING),
            bool(self._flags[number] & _UNDATED),
            StatedDate(*date) if date else None,
            Quantity(*quantity) if quantity else None,
        )

    def _word(self, place: int) -> FindingWord:
        end = self._ends[place]
        start = end - self._lengths[place]
        listed = self._keys[place].replace(_OWN_STEM, _STEMS[self._text[start:end]])
        return FindingWord(start, end, tuple(listed.split(",")) if listed else ())


def _listing_any(lists: Iterable[str], keys: AbstractSet[str]) -> Iterator[int]:
    """The places of those that have one of the keys. Built-in iterators make it several times as quick."""
    return compress(count(), map(not_, map(keys.isdisjoint, map(str.split, lists, repeat(",")))))


def facts_of_format_2(packed: bytes) -> Columns:
    """They are all JSON. A word's own stem is left empty, a word with no keys is "~", and heads count from the end."""
    steps, counts, heads, axes, gaps, lengths, keys, others, rests = json.loads(zlib.decompress(packed))
    keys = f" {keys} "
    for before, after in ("  ", "  ", " ,", ", ", ",,", ",,"):
        keys = keys.replace(before + after, before + _OWN_STEM + after)
    places, flags, concepts, details = [], [], [], []
    for word_count, head, other_keys, rest in zip(counts, heads, others.split(" "), rests, strict=True):
        side, concept, lasting, is_undated, date, quantity = rest or ("", None, False, False, None, None)
        span = head if isinstance(head, list) else 0
        flag = _LASTING * lasting + _UNDATED * is_undated
        if other_keys or side or date or quantity or span:
            flag += _HAS_DETAILS
            details.append((other_keys, span, side, date, quantity))
        places.append(_NO_HEAD_WORD if span else word_count - 1 - head)
        flags.append(flag)
        concepts.append(concept or "")
    columns = steps, counts, places, axes, flags, gaps, lengths
    return columns, (keys[1:-1].replace("~", ""), " ".join(concepts), details)
