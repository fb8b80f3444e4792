"""How a word is written for either engine: `stem|word|flags`, such as `effusion|effusions|!a`."""

import re
import zlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from operator import add
from typing import NamedTuple

from chartsift.core.memo import MOST_WORDS, Memo
from chartsift.core.stems import stem
from chartsift.core.words import WORD, fold
from chartsift.indexer.facts.records import Fact
from chartsift.indexer.facts.summary.records import StoredSummary
from chartsift.indexer.format.notes import Note, StoredNote, pack_annotation
from chartsift.indexer.format.stem_codes import SENTENCE_START, pack_code
from chartsift.indexer.text.sentences import Sentence
from chartsift.indexer.text.tags import AXIS_COUNT, Scope, word_tags

LONGEST_FORM = 48
_LONGEST_ABBREVIATION = 5

CAPITALS_FLAG = "!k"
_FROM_BEFORE, _FROM_AFTER = "abcdelmnopqr", "fghijstuvwxy"
TAG_FLAGS = [f"!{letters[axis]}" for letters in (_FROM_BEFORE, _FROM_AFTER) for axis in range(AXIS_COUNT)]
"""One for each bit of a word's tag. An axis keeps its two letters however many axes there are."""


class Forms(NamedTuple):
    stem: str
    word: str
    capitals: bool


@lru_cache(maxsize=MOST_WORDS)
def forms_of(written: str) -> Forms:
    word = fold(written)
    if len(word) > LONGEST_FORM:
        word = f"{word[:LONGEST_FORM]}{zlib.crc32(word.encode()):08x}"
    singular = written.removesuffix("s").rstrip("'’")
    return Forms(stem(word), word, 1 < len(singular) <= _LONGEST_ABBREVIATION and singular.isupper())


def section_token(section: str) -> str:
    return f"#{section}"


def flags_of(tag: int) -> list[str]:
    return [TAG_FLAGS[bit] for bit in range(2 * AXIS_COUNT) if tag >> bit & 1]


@lru_cache(maxsize=1000)
def _tag_flags(tag: int) -> str:
    return "".join(flags_of(tag))


def write_token(written: str, tag: int) -> str:
    forms = forms_of(written)
    return f"{forms.stem}|{forms.word}|{CAPITALS_FLAG * forms.capitals}{_tag_flags(tag)}"


@lru_cache(maxsize=MOST_WORDS)
def read_token(token: str) -> tuple[Forms, int]:
    word_stem, word, flags = token.split("|")
    tag = sum(1 << bit for bit, flag in enumerate(TAG_FLAGS) if flag in flags)
    return Forms(word_stem, word, CAPITALS_FLAG in flags), tag


class _Run(NamedTuple):
    """What stands between spaces. No word spans one, so it can be looked up whole, punctuation and all."""

    tokens: str
    """With no tags, and a space before each."""
    codes: bytes


def _read_run(run: str) -> _Run:
    words = WORD.findall(run)
    tokens = "".join([" " + write_token(word, 0) for word in words])
    return _Run(tokens, b"".join([pack_code(forms_of(word).stem) for word in words]))


_RUNS = Memo(_read_run)


def sentence_tokens(stored: StoredNote) -> list[str]:
    """Each sentence as its section's token and then its words' tokens, separated by spaces."""
    text = stored.note.text
    return _tokens(text, stored.sentences, stored.scopes, _runs(text, stored.sentences))


def with_tokens(
    note: Note,
    sentences: list[Sentence],
    scopes: list[Scope],
    vectors: bytes,
    facts: Sequence[Fact] = (),
    summary: StoredSummary | None = None,
) -> tuple[StoredNote, list[str]]:
    """A note as it is stored, and its `sentence_tokens`."""
    runs = _runs(note.text, sentences)
    codes = b"".join([SENTENCE_START + b"".join([run.codes for run in own]) for own in runs])
    stored = StoredNote(note, pack_annotation(note, sentences, scopes, facts, codes, summary), vectors)
    return stored, _tokens(note.text, sentences, scopes, runs)


def scopes_by_sentence(sentences: list[Sentence], scopes: list[Scope]) -> defaultdict[int, list[Scope]]:
    """So that a long note costs no more per sentence than a short one."""
    starts = [sentence.start for sentence in sentences]
    reached = defaultdict(list)
    for scope in scopes:
        for number in range(max(0, bisect_right(starts, scope.start) - 1), bisect_left(starts, scope.end)):
            reached[number].append(scope)
    return reached


def _runs(text: str, sentences: list[Sentence]) -> list[list[_Run]]:
    read = _RUNS.__getitem__
    return [list(map(read, text[start:end].split())) for start, end, _ in sentences]


def _tokens(text: str, sentences: list[Sentence], scopes: list[Scope], runs: list[list[_Run]]) -> list[str]:
    written = [
        section_token(section) + "".join([run.tokens for run in own])
        for (_, _, section), own in zip(sentences, runs, strict=True)
    ]
    for number, reaching in scopes_by_sentence(sentences, scopes).items():
        start, end, _ = sentences[number]
        tags = word_tags(list(map(re.Match.start, WORD.finditer(text, start, end))), reaching)
        section, *tokens = written[number].split(" ")
        written[number] = " ".join([section, *map(add, tokens, map(_tag_flags, tags))])
    return written
