"""Related words and misspellings that really occur in the index, and that a term does not already find."""

from collections.abc import Iterator
from dataclasses import dataclass

from rapidfuzz.distance import OSA

from indexer.stems import stem
from indexer.terms import LONGEST_PREFIX, ContextFilter, Term
from indexer.tokens import forms_of
from indexer.words import WORD
from query_api.cohort.sources import Sources
from query_api.language.parser import parse
from query_api.language.phrases import phrase_of
from query_api.language.tree import Mention, Words, mentions
from query_api.synonyms.expansion import expand

_SHORTEST_WORD = 5
_SHORTEST_ROOT = 6
_SUFFIX_LETTERS = 3
_ONE_EDIT_UP_TO = 7
_CHECKED_PER_WORD = 60


@dataclass(frozen=True)
class Suggestion:
    typed: str
    suggestion: str
    kind: str
    """One of "spelling", "related" and "ambiguous"."""
    patients: int
    """Who have it, in any context."""


def suggest(sources: Sources, query: str) -> list[Suggestion]:
    found: dict[tuple[str, str], Suggestion] = {}
    for mention in mentions(parse(query)):
        for words in mention.near:
            for text, kind in _candidates(sources, words, mention):
                phrase = phrase_of(text, quoted=kind != "ambiguous")
                if patients := len(sources.note_counts([Term((phrase,), ContextFilter())])):
                    found.setdefault((words.written, text), Suggestion(words.written, text, kind, patients))
    return sorted(found.values(), key=lambda each: (each.typed, -each.patients, each.suggestion))


def _candidates(sources: Sources, words: Words, mention: Mention) -> Iterator[tuple[str, str]]:
    expansion = expand(words, mention, sources.thesaurus)
    yield from ((text, "ambiguous") for text in expansion.offered)
    searched = {words.phrase, *expansion.phrases()}
    for word in WORD.finditer(words.written):
        typed = forms_of(word[0]).word
        if len(typed) >= _SHORTEST_WORD and typed.isalpha() and not words.written.startswith("*", word.end()):
            for other, kind in _similar(sources, typed):
                text = words.written[: word.start()] + other + words.written[word.end() :]
                if phrase_of(text, words.quoted) not in searched:
                    yield text, kind


def _similar(sources: Sources, word: str) -> list[tuple[str, str]]:
    root = word[: max(_SHORTEST_ROOT, len(stem(word)) - _SUFFIX_LETTERS)][:LONGEST_PREFIX]
    edits = 1 if len(word) <= _ONE_EDIT_UP_TO else 2
    distances = {other: OSA.distance(word, other) for other in sources.snapshot.words_like(word, root)}
    alike = sorted(
        (n, other) for other, n in distances.items() if n and (n <= edits or other.startswith(root))
    )
    return [
        (other, "spelling" if n == 1 or not other.startswith(root) else "related")
        for n, other in alike[:_CHECKED_PER_WORD]
    ]
