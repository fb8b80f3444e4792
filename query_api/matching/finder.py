"""Where a term is in one stored note, and when it happened."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from chartsift.core.periods import Period, period_of
from chartsift.indexer.context.verdict import Context, Cue, Span, span_context
from chartsift.indexer.facts.records import Fact
from chartsift.indexer.format.facts import FactTerm, indexed_facts
from chartsift.indexer.format.matching import TaggedNote, TaggedSentence, TermFinder, WordRange
from chartsift.indexer.format.terms import Term
from chartsift.indexer.store.snapshot import StoreTerm
from chartsift.indexer.text.tags import Axis
from chartsift.query_api.view.hits import Match

_BETWEEN_WORDS = re.compile(r"[ \-‐‑]*")


class Found(NamedTuple):
    """One mention: a fact whose keys matched, or else a phrase."""

    sentence: TaggedSentence
    spans: tuple[Span, ...]
    """The words that matched, in order, as offsets in the note."""
    own_fact: Fact | None = None
    phrase: WordRange | None = None

    @property
    def fact(self) -> Fact | None:
        """For a phrase, the last finding whose head is in it, or failing that which shares a word with it."""
        if self.own_fact:
            return self.own_fact
        start, end = self.spans[0]
        facts = [fact for fact in self.sentence.facts if not fact.quantity]
        headed = [fact for fact in facts if fact.start < end and start < fact.end]
        sharing = (fact for fact in facts if any(w.start < end and start < w.end for w in fact.words))
        return next(reversed(headed or list(sharing)), None)

    @property
    def axes(self) -> int:
        return self.sentence.axes(self.phrase) if self.phrase else self.own_fact.axes if self.own_fact else 0

    @property
    def context(self) -> Context:
        if self.phrase:
            return self.sentence.context(self.phrase)
        return fact_context(self.sentence, self.own_fact) if self.own_fact else Context()

    def matches(self) -> list[Match]:
        context, fact = self.context, self.own_fact
        stated = fact and fact.stated_date and self.period
        return [
            Match(*span, context, (fact and fact.side) or None, stated.iso if stated else None)
            for span in self.spans
        ]

    @property
    def period(self) -> Period | None:
        """When it happened. None if that is not known."""
        stored, fact = self.sentence.stored, self.fact
        if fact and fact.stated_date:
            return Period(fact.stated_date.first, fact.stated_date.last)
        is_undated = fact.is_undated if fact else len(stored.facts) and self.axes & Axis.HISTORICAL
        return None if is_undated or not stored.note.date else period_of(stored.note.date)


def fact_context(sentence: TaggedSentence, fact: Fact) -> Context:
    """Its axes, with the cues that reach its head, or else its other words."""
    if not fact.axes and not sentence.is_in_corrected_note:
        return Context()
    names = {str(axis.name).lower() for axis in Axis(fact.axes)}
    cues: list[Cue] = []
    for start in dict.fromkeys([fact.start, *(word.start for word in fact.words)] if names else []):
        explained = {cue.axis for cue in cues}
        reaching = span_context(sentence.stored.note.text, sentence.scopes, start, start).cues
        cues += [cue for cue in reaching if cue.axis in names - explained]
    words = {fact.start, *(word.start for word in fact.words), (fact.quantity or fact).start}
    marks = [scope for scope in sentence.scopes if not scope.axis]
    own = (word for word in words if sentence.start <= word < sentence.end)
    corrected = bool(marks) and all(any(mark.start <= word < mark.end for mark in marks) for word in own)
    ordered = tuple(sorted(cues, key=lambda cue: (cue.start, cue.axis)))
    return Context(**dict.fromkeys(names, True), cues=ordered, corrected=corrected)


class WordsFinder:
    """Finds any of some terms. A phrase counts only where no matching fact has its words."""

    def __init__(self, terms: Sequence[StoreTerm]) -> None:
        self._fact_terms = [term for term in terms if isinstance(term, FactTerm)]
        self._likely = frozenset[str]().union(*(term.clauses[0] for term in self._fact_terms))
        phrases = [term for term in terms if isinstance(term, Term)]
        self._phrases = TermFinder(phrases) if phrases else None

    def find(self, note: TaggedNote, only: Collection[int] | None = None) -> dict[int, list[Found]]:
        """By the number of the sentence."""
        found: dict[int, list[Found]] = defaultdict(list)
        for each in self._facts(note, only) if self._fact_terms else ():
            found[each.sentence.number].append(each)
        for number, ranges in self._phrases.find(note) if self._phrases else ():
            if only is not None and number not in only:
                continue
            sentence = note.sentence(number)
            taken = {
                place for each in found[number] for span in each.spans for place in _places(sentence, span)
            }
            found[number] += [
                Found(sentence, (sentence.span(each),), phrase=each)
                for each in ranges
                if taken.isdisjoint(range(each.first, each.last + 1))
            ]
        return found

    def _facts(self, note: TaggedNote, only: Collection[int] | None) -> Iterator[Found]:
        packed = note.stored.facts
        if only is None:
            facts = packed.with_any_key(self._likely)
        else:
            own = (fact for number in only for fact in packed.of_sentence(number))
            facts = [fact for fact in own if not self._likely.isdisjoint(fact.keys)]
        for fact, indexed in zip(facts, indexed_facts(facts, note.stored.sentences), strict=True):
            if clauses := [c for term in self._fact_terms if term.accepts(indexed) for c in term.clauses]:
                sentence = note.sentence(fact.sentence)
                yield Found(sentence, _highlights(sentence, fact, clauses), fact)


def _highlights(sentence: TaggedSentence, fact: Fact, clauses: list[frozenset[str]]) -> tuple[Span, ...]:
    """A word that a label lent lies outside the sentence, and is left out."""
    spans = [(w.start, w.end) for w in fact.words if any(not clause.isdisjoint(w.keys) for clause in clauses)]
    if fact.quantity:
        spans += [(fact.start, fact.end), (fact.quantity.start, fact.quantity.end)]
    inside = [span for span in spans if sentence.start <= span[0] < span[1] <= sentence.end]
    return joined(sentence.stored.note.text, inside or [(fact.start, fact.end)])


def joined(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """In order, with neighbouring words as one span."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and (start <= merged[-1][1] or _BETWEEN_WORDS.fullmatch(text, merged[-1][1], start)):
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(merged)


class MentionFinder:
    """Finds words, or the sides of NEAR in one sentence and within their distances."""

    def __init__(self, sides: Sequence[Sequence[StoreTerm]], distances: Sequence[int | None]) -> None:
        self._sides = list(map(WordsFinder, sides))
        self._distances = distances

    def find(self, note: TaggedNote, only: Collection[int] | None = None) -> list[Found]:
        """In the sentences with these numbers, which spares unpacking the others' facts, or in all."""
        first, *others = (side.find(note, only) for side in self._sides)
        shared = sorted(set(first).intersection(*others))
        chains = (self._chained([side[number] for side in (first, *others)]) for number in shared)
        return [found for chain in chains for found in chain]

    def _chained(self, sides: list[list[Found]]) -> list[Found]:
        """Those that have a neighbour near enough, and it in turn, all the way to both ends."""
        links = [(n, n + 1, most) for n, most in enumerate(self._distances) if most is not None]
        for source, target, most in [*links, *((b, a, most) for a, b, most in reversed(links))]:
            sides[target] = _near(sides[target], sides[source], most)
        return list(dict.fromkeys(found for side in sides for found in side)) if all(sides) else []


def _near(candidates: list[Found], others: list[Found], most: int) -> list[Found]:
    taken = sorted(place for each in others for span in each.spans for place in _places(each.sentence, span))

    def is_near(places: range) -> bool:
        return bisect_left(taken, places.start - most - 1) < bisect_right(taken, places.stop + most)

    return [each for each in candidates if any(is_near(_places(each.sentence, span)) for span in each.spans)]


def _places(sentence: TaggedSentence, span: Span) -> range:
    """The positions of the sentence's words that a span touches."""
    words = sentence.offsets
    return range(
        bisect_right(words, span[0], key=lambda w: w[1]), bisect_left(words, span[1], key=lambda w: w[0])
    )
