"""Where a term occurs in a stored note."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from indexer.context.tags import Scope, span_axes, word_tags
from indexer.context.verdict import Context, span_context
from indexer.notes import StoredNote
from indexer.stem_codes import CodedSentences, stem_code
from indexer.terms import ContextFilter, Phrase, Term
from indexer.tokens import forms_of, scopes_by_sentence
from indexer.words import WORD


class Span(NamedTuple):
    """A run of a sentence's words, by their first and last position."""

    first: int
    last: int


class TaggedSentence:
    """One stored sentence with its words, whose tags are worked out only when needed."""

    def __init__(self, stored: StoredNote, number: int, scopes: "SentenceScopes") -> None:
        self.stored = stored
        self.number = number
        self.start, self.end, self.section = stored.sentences[number]
        self.forms = list(map(forms_of, WORD.findall(stored.note.text, self.start, self.end)))
        self._scopes = scopes

    @property
    def text(self) -> str:
        return self.stored.note.text[self.start : self.end]

    @cached_property
    def offsets(self) -> list[tuple[int, int]]:
        return [word.span() for word in WORD.finditer(self.stored.note.text, self.start, self.end)]

    @property
    def scopes(self) -> list[Scope]:
        return self._scopes.by_sentence[self.number]

    @cached_property
    def tags(self) -> list[int]:
        return word_tags([start for start, _ in self.offsets], self.scopes)

    def axes(self, span: Span) -> int:
        return span_axes(self.tags[span.first], self.tags[span.last])

    def context(self, span: Span) -> Context:
        first, last = self.offsets[span.first][0], self.offsets[span.last][0]
        return span_context(self.stored.note.text, self.scopes, first, last)

    def find(self, term: Term) -> list[Span]:
        """The spans of all the term's phrases, or none unless each phrase is there."""
        if term.section is not None and term.section != self.section:
            return []
        found = [list(self._occurrences(phrase, term.context)) for phrase in term.phrases]
        return sorted({span for spans in found for span in spans}) if all(found) else []

    def find_longest(self, terms: Iterable[Term]) -> list[Span]:
        """Where one term lies inside another, as "heart failure" in "congestive heart failure", the longer."""
        spans: list[Span] = []
        found = {span for term in terms for span in self.find(term)}
        for span in sorted(found, key=lambda span: (span.first, -span.last)):
            if not spans or span.last > spans[-1].last:
                spans.append(span)
        return spans

    def _occurrences(self, phrase: Phrase, context: ContextFilter) -> Iterator[Span]:
        opens = phrase[0].accepts
        for first in range(len(self.forms) - len(phrase) + 1):
            if opens(self.forms[first]):
                span = Span(first, first + len(phrase) - 1)
                pairs = zip(phrase, self.forms[first : span.last + 1], strict=True)
                if all(slot.accepts(forms) for slot, forms in pairs) and context.accepts(self.axes(span)):
                    yield span


class TaggedNote:
    """A stored note, whose sentences are read one by one as they are asked for."""

    def __init__(self, stored: StoredNote) -> None:
        self.stored = stored
        self._sentences: dict[int, TaggedSentence] = {}

    def sentence(self, number: int) -> TaggedSentence:
        if number not in self._sentences:
            self._sentences[number] = TaggedSentence(self.stored, number, self._scopes)
        return self._sentences[number]

    @cached_property
    def _scopes(self) -> "SentenceScopes":
        return SentenceScopes(self.stored)


class SentenceScopes:
    """Shared by a note's sentences, and sorted out only if one of them needs its tags."""

    def __init__(self, stored: StoredNote) -> None:
        self._stored = stored

    @cached_property
    def by_sentence(self) -> defaultdict[int, list[Scope]]:
        return scopes_by_sentence(self._stored.sentences, self._stored.scopes)


class TermFinder:
    """Finds any of a long list of synonyms in one note after another, reading few of their sentences."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self._terms = [(term, frozenset(map(stem_code, term.stems))) for term in terms]

    def find(self, note: TaggedNote, codes: CodedSentences) -> Iterator[tuple[int, list[Span]]]:
        candidates = defaultdict(list)
        for term, needed in self._terms:
            if needed <= codes.distinct:
                for number in codes.perhaps_with_all(term.stems):
                    candidates[number].append(term)
        for number, terms in candidates.items():
            if spans := note.sentence(number).find_longest(terms):
                yield number, spans


def tagged_sentences(stored: StoredNote) -> list[TaggedSentence]:
    return list(map(TaggedNote(stored).sentence, range(len(stored.sentences))))
