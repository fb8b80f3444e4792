"""Where a term occurs in a stored note."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from chartsift.core.words import WORD
from chartsift.indexer.context.verdict import Context, span_context
from chartsift.indexer.facts.records import Fact
from chartsift.indexer.format.notes import StoredNote
from chartsift.indexer.format.stem_codes import CodedSentences, stem_code
from chartsift.indexer.format.terms import Phrase, Slot, Term
from chartsift.indexer.format.tokens import Forms, forms_of, scopes_by_sentence
from chartsift.indexer.text.surroundings import is_shouted_word, written_sign
from chartsift.indexer.text.tags import AXIS_COUNT, Axis, Scope, span_axes, word_tags


class WordRange(NamedTuple):
    """A run of a sentence's words, by their first and last position."""

    first: int
    last: int


class TaggedSentence:
    """One stored sentence with its words, whose tags are worked out only when needed."""

    def __init__(self, stored: StoredNote, number: int, scopes: "SentenceScopes") -> None:
        self.stored = stored
        self.number = number
        self.start, self.end, self.section = stored.sentences[number]
        self._scopes = scopes

    @property
    def text(self) -> str:
        return self.stored.note.text[self.start : self.end]

    @cached_property
    def forms(self) -> list[Forms]:
        return list(map(forms_of, WORD.findall(self.stored.note.text, self.start, self.end)))

    @cached_property
    def offsets(self) -> list[tuple[int, int]]:
        return [word.span() for word in WORD.finditer(self.stored.note.text, self.start, self.end)]

    @property
    def scopes(self) -> list[Scope]:
        return self._scopes.by_sentence[self.number]

    @property
    def is_in_corrected_note(self) -> bool:
        return self._scopes.has_labels

    @cached_property
    def tags(self) -> list[int]:
        return word_tags([start for start, _ in self.offsets], self.scopes)

    @cached_property
    def facts(self) -> list[Fact]:
        return self.stored.facts.of_sentence(self.number)

    def span(self, words: WordRange) -> tuple[int, int]:
        return self.offsets[words.first][0], self.offsets[words.last][1]

    def axes(self, span: WordRange) -> int:
        return span_axes(self.tags[span.first], self.tags[span.last])

    def context(self, span: WordRange) -> Context:
        first, last = self.offsets[span.first][0], self.offsets[span.last][0]
        return span_context(self.stored.note.text, self.scopes, first, last)

    def find(self, term: Term) -> list[WordRange]:
        """The spans of all the term's phrases, or none unless each phrase is there."""
        if term.sections is not None and self.section not in term.sections:
            return []
        found = [list(self._occurrences(phrase, term)) for phrase in term.phrases]
        return sorted({span for spans in found for span in spans}) if all(found) else []

    def find_longest(self, terms: Iterable[Term]) -> list[WordRange]:
        """Where one term lies inside another, as "heart failure" in "congestive heart failure", the longer."""
        spans: list[WordRange] = []
        found = {span for term in terms for span in self.find(term)}
        for span in sorted(found, key=lambda span: (span.first, -span.last)):
            if not spans or span.last > spans[-1].last:
                spans.append(span)
        return spans

    def _occurrences(self, phrase: Phrase, term: Term) -> Iterator[WordRange]:
        opens = phrase[0].accepts
        for first in range(len(self.forms) - len(phrase) + 1):
            if opens(self.forms[first]) and self._has_at(first, phrase):
                span = WordRange(first, first + len(phrase) - 1)
                # The minus of "PR (-)" is a cue, and one inside the phrase that asks for it.
                inside = Axis.NEGATED.value << AXIS_COUNT if phrase[-1].sign == "-" else 0
                axes = span_axes(self.tags[first], self.tags[span.last] & ~inside)
                if term.context.accepts(axes) and not any(
                    self._runs_on_as(span, lookalike) for lookalike in term.lookalikes
                ):
                    yield span

    def _has_at(self, first: int, phrase: Phrase) -> bool:
        return all(self._fills(position, slot) for position, slot in enumerate(phrase, first))

    def _fills(self, position: int, slot: Slot) -> bool:
        if not slot.accepts(self.forms[position]):
            return False
        if slot.sign:
            return slot.sign == written_sign(self.stored.note.text, self.offsets[position][1], self.end)
        if slot.is_also_grammar:
            return not is_shouted_word(self.text, *(offset - self.start for offset in self.offsets[position]))
        return True

    def _runs_on_as(self, span: WordRange, phrase: Phrase) -> bool:
        """Whether the span shares words with this phrase, which reaches beyond it with no punctuation."""
        text, length = self.stored.note.text, len(phrase)
        for first in range(max(0, span.first - length + 1), min(span.last, len(self.forms) - length) + 1):
            if (first < span.first or first + length - 1 > span.last) and self._has_at(first, phrase):
                gaps = (text[a[1] : b[0]] for a, b in pairwise(self.offsets[first : first + length]))
                if all(gap in ("", "-", "‐", "‑") or gap.isspace() for gap in gaps):
                    return True
        return False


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
    def codes(self) -> CodedSentences:
        return CodedSentences(self.stored.stem_codes)

    @cached_property
    def _scopes(self) -> "SentenceScopes":
        return SentenceScopes(self.stored)


class SentenceScopes:
    """Shared by a note's sentences, and sorted out only if one of them needs its tags."""

    def __init__(self, stored: StoredNote) -> None:
        self._stored = stored

    @cached_property
    def has_labels(self) -> bool:
        """A label marks its words with a scope of no axis."""
        return not all(scope.axis for scope in self._stored.scopes)

    @cached_property
    def by_sentence(self) -> defaultdict[int, list[Scope]]:
        return scopes_by_sentence(self._stored.sentences, self._stored.scopes)


class TermFinder:
    """Finds any of a long list of synonyms in one note after another, reading few of their sentences."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self._terms = [(term, frozenset(map(stem_code, term.stems))) for term in terms]

    def find(self, note: TaggedNote) -> Iterator[tuple[int, list[WordRange]]]:
        candidates = defaultdict(list)
        for term, needed in self._terms:
            if needed <= note.codes.distinct:
                for number in note.codes.perhaps_with_all(term.stems):
                    candidates[number].append(term)
        for number, terms in candidates.items():
            if spans := note.sentence(number).find_longest(terms):
                yield number, spans


def tagged_sentences(stored: StoredNote) -> list[TaggedSentence]:
    return list(map(TaggedNote(stored).sentence, range(len(stored.sentences))))
