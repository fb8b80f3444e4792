"""How a word is written for either engine: `stem|word|flags`, such as `effusion|effusions|!a`."""

import re
import zlib
from functools import lru_cache
from typing import NamedTuple

from indexer.context.tags import AXIS_COUNT, Scope, word_tags
from indexer.notes import Note, StoredNote, pack_annotation
from indexer.sentences import Sentence
from indexer.stem_codes import pack_codes, stem_code
from indexer.stems import stem
from indexer.words import WORD, fold

LONGEST_FORM = 48
_LONGEST_ABBREVIATION = 5
_CACHED_TOKENS = 200_000

CAPITALS_FLAG = "!k"
TAG_FLAGS = [f"!{letter}" for letter in "abcdefghij"]
"""One for each bit of a word's tag."""


class Forms(NamedTuple):
    stem: str
    word: str
    capitals: bool


@lru_cache(maxsize=_CACHED_TOKENS)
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


@lru_cache(maxsize=_CACHED_TOKENS)
def write_token(written: str, tag: int) -> str:
    forms = forms_of(written)
    return f"{forms.stem}|{forms.word}|{CAPITALS_FLAG * forms.capitals}{''.join(flags_of(tag))}"


def read_token(token: str) -> tuple[Forms, int]:
    word_stem, word, flags = token.split("|")
    tag = sum(1 << bit for bit, flag in enumerate(TAG_FLAGS) if flag in flags)
    return Forms(word_stem, word, CAPITALS_FLAG in flags), tag


def sentence_tokens(stored: StoredNote) -> list[str]:
    """Each sentence as its section's token and then its words' tokens, separated by spaces."""
    return _tokens(stored.sentences, _words(stored.note, stored.sentences), stored.scopes)


def with_tokens(
    note: Note, sentences: list[Sentence], scopes: list[Scope], vectors: bytes
) -> tuple[StoredNote, list[str]]:
    """A note as it is stored, and its `sentence_tokens`."""
    words = _words(note, sentences)
    codes = pack_codes([_code_of(word[0]) for word in sentence] for sentence in words)
    stored = StoredNote(note, pack_annotation(sentences, scopes, codes), vectors)
    return stored, _tokens(sentences, words, scopes)


@lru_cache(maxsize=_CACHED_TOKENS)
def _code_of(written: str) -> int:
    return stem_code(forms_of(written).stem)


def _words(note: Note, sentences: list[Sentence]) -> list[list[re.Match[str]]]:
    return [list(WORD.finditer(note.text, start, end)) for start, end, _ in sentences]


def _tokens(sentences: list[Sentence], words: list[list[re.Match[str]]], scopes: list[Scope]) -> list[str]:
    tags = iter(word_tags([word.start() for sentence in words for word in sentence], scopes))
    return [
        " ".join([section_token(sentence.section), *[write_token(word[0], next(tags)) for word in found]])
        for sentence, found in zip(sentences, words, strict=True)
    ]
