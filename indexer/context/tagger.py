"""The tagger: a note's sections and sentences, and the scope of every cue in them."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from chartsift.core.words import find_words
from chartsift.indexer.context.layout import LEADING_AXES, NoteLayout, lay_out, statements
from chartsift.indexer.context.profile import SHIPPED_PROFILE, Profile, axes_by_phrase, read_profile
from chartsift.indexer.context.rules.headed import dosed_lines, headed_items
from chartsift.indexer.context.rules.past_asides import with_asides_set_apart
from chartsift.indexer.context.rules.people import other_person_scopes
from chartsift.indexer.context.rules.references import referred_scopes
from chartsift.indexer.context.rules.risks import with_risks_corrected
from chartsift.indexer.context.rules.tables import Row, table_rows
from chartsift.indexer.context.scope.features import Statement
from chartsift.indexer.context.scope.learned_scope import LearnedScope
from chartsift.indexer.context.scope.tokens import PhraseFinder, form, word_forms
from chartsift.indexer.context.verdict import Span, span_contexts, word_edges
from chartsift.indexer.text.sections import AXES, Heading
from chartsift.indexer.text.sentences import Sentence, Splitter, splitter_named
from chartsift.indexer.text.tags import STATUS_AXES, Scope

__all__ = ["SHIPPED_PROFILE", "Annotation", "Sentence", "Tagger", "load_tagger"]

_BARELY = 0.001


class Annotation(NamedTuple):
    sentences: list[Sentence]
    scopes: list[Scope]


class _Stretch(NamedTuple):
    """Text that a cue can reach across. With a `heading`, it is read as if it stood right after that."""

    start: int
    end: int
    section: str
    heading: Heading | None = None

    def statement(self, text: str) -> Statement:
        own = text[self.start : self.end]
        return (f"{self._lead(text)}{own}" if self.heading else own), self.section

    def origin(self, text: str) -> int:
        """The offset in the note that its statement would start at, were it all one piece."""
        return self.start - len(self._lead(text))

    def placed(self, text: str, scope: Sequence[int]) -> Scope | None:
        """A scope of its statement, in the note. Of a heading's cues, only those of status reach it."""
        axis, cue_start, cue_end, start, end = scope
        at = self.origin(text)
        if not self.heading or at + cue_start >= self.start:
            return Scope(axis, at + cue_start, at + cue_end, max(at + start, self.start), at + end)
        if not axis & STATUS_AXES or at + end <= self.start:
            return None
        cue = self.heading.start + cue_start, min(self.heading.start + cue_end, self.heading.end)
        return Scope(axis, *cue, max(at + start, self.start), at + end)

    def _lead(self, text: str) -> str:
        return text[self.heading.start : self.heading.end].removesuffix(":") + ": " if self.heading else ""


class _Reading(NamedTuple):
    layout: NoteLayout
    stretches: list[_Stretch]
    rows: list[Row]


class Tagger:
    """`axes` are those that it can set. Only a network with the status axes reads across sentences."""

    def __init__(self, profile: Profile) -> None:
        self.section_names = profile.sections.names
        self.axes = profile.axes
        self._sections = profile.sections
        self._splitter = splitter_named(profile.splitter)
        network = profile.network
        self._method = LearnedScope(network, axes_by_phrase(profile.cues)) if network else _PaperRule(profile)
        self._reads_across = bool(network and profile.axes & STATUS_AXES)

    def annotate(self, texts: Sequence[str]) -> list[Annotation]:
        """Each text's annotation, which does not depend on the other texts. Batches of 50 or more are fastest."""
        return self._annotated(texts, [self._read(text) for text in texts])

    def probabilities(
        self, texts: Sequence[str], spans: Sequence[Sequence[Span]]
    ) -> list[list[dict[str, float]]]:
        """How likely each span of each text is on each axis. Above one half exactly when it is tagged so."""
        readings = [self._read(text) for text in texts]
        found = []
        for text, reading, (_, scopes), own in zip(
            texts, readings, self._annotated(texts, readings), spans, strict=True
        ):
            edges = word_edges(text, own)
            guesses = self._guesses(text, reading.stretches, edges)
            rows = []
            for context, guess in zip(span_contexts(text, scopes, edges), guesses, strict=True):
                row = {name: min(guess.get(name, 0.0), 0.5 - _BARELY) for name in AXES}
                for cue in context.cues:
                    sure = 1.0 if cue.is_section else guess.get(cue.axis, 1.0)
                    row[cue.axis] = max(row[cue.axis], sure, 0.5 + _BARELY)
                rows.append(row)
            found.append(rows)
        return found

    def _guesses(
        self, text: str, stretches: Sequence[_Stretch], edges: Sequence[Span]
    ) -> list[dict[str, float]]:
        if isinstance(self._method, _PaperRule):
            return [{} for _ in edges]
        words = [word for edge in edges for word in edge]
        holders = [stretches[bisect_right(stretches, word, key=lambda s: s.start) - 1] for word in words]
        reached = self._method.probabilities(
            [holder.statement(text) for holder in holders],
            [word - holder.origin(text) for word, holder in zip(words, holders, strict=True)],
        )
        either = 1 - (1 - reached[::2, 0]) * (1 - reached[1::2, 1])
        guesses = [dict(zip(AXES, row, strict=False)) for row in either.tolist()]
        for guess in guesses if self._reads_across else ():
            in_allergy, reacts = guess["allergy"], guess["reaction"]
            guess |= {"allergy": in_allergy * (1 - reacts), "reaction": in_allergy * reacts}
        return guesses

    def _annotated(self, texts: Sequence[str], readings: Sequence[_Reading]) -> list[Annotation]:
        places: dict[Statement, list[tuple[int, _Stretch]]] = {}  # notes repeat themselves, and each other
        for note, (text, reading) in enumerate(zip(texts, readings, strict=True)):
            for stretch in reading.stretches:
                places.setdefault(stretch.statement(text), []).append((note, stretch))
        copies = list(places.values())
        learned = isinstance(self._method, LearnedScope)
        scopes = [list(reading.layout.section_scopes) if learned else [] for reading in readings]
        headings = [{at: s.axis for s in own for at in range(s.cue_start, s.cue_end)} for own in scopes]
        for number, *found in self._method.scopes(list(places)):
            for note, stretch in copies[number]:
                scope = stretch.placed(texts[note], found)
                if scope and not headings[note].get(scope.cue_start, 0) & scope.axis:
                    scopes[note].append(scope)
        if self._reads_across:
            scopes = list(map(_with_rules, texts, readings, scopes))
        return [
            Annotation(reading.layout.sentences, sorted(own))
            for reading, own in zip(readings, scopes, strict=True)
        ]

    def _read(self, text: str) -> _Reading:
        rows = list(table_rows(text)) if self._reads_across else []
        layout = lay_out(
            text,
            self._sections,
            partial(_by_rows, self._splitter, rows) if self._reads_across else self._splitter,
        )
        if isinstance(self._method, _PaperRule):
            return _Reading(layout, [_Stretch(*sentence) for sentence in layout.sentences], rows)
        holds_cue = self._method.holds_cue
        headed = headed_items(text, self._sections, layout.headings, layout.sentences, holds_cue)
        items = {sentence.start: _Stretch(*sentence, heading) for heading, sentence in headed}
        alone = {*items, *(row.start for row in rows)}
        stretches = [
            items.get(start) or _Stretch(start, end, section)
            for start, end, section in statements(text, layout, partial(holds_cue, axes=LEADING_AXES), alone)
        ]
        return _Reading(layout, stretches, rows)


def _by_rows(splitter: Splitter, rows: Sequence[Row], text: str) -> list[int]:
    """A splitter that makes one sentence of each row of a table, or of a list of drugs."""
    cuts = [cut for cut in splitter(text) if not _row_at(rows, cut)] if rows else splitter(text)
    return [*dosed_lines(text), *cuts, *(edge for row in rows for edge in (row.start, row.end))]


def _row_at(rows: Sequence[Row], offset: int) -> Row | None:
    number = bisect_right(rows, offset, key=lambda row: row.start) - 1
    return rows[number] if number >= 0 and offset < rows[number].end else None


def _with_rules(text: str, reading: _Reading, scopes: list[Scope]) -> list[Scope]:
    """The network's scopes, as rules correct them and tables overrule them, and those that cross sentences."""
    sentences, rows = reading.layout.sentences, reading.rows

    def is_overruled(scope: Scope) -> bool:
        row = _row_at(rows, scope.start)
        return bool(row and scope.axis & row.decides)

    if rows:
        scopes = [scope for scope in scopes if scope.is_section or not is_overruled(scope)]
    return [
        *with_asides_set_apart(text, sentences, with_risks_corrected(text, sentences, scopes)),
        *(scope for row in rows for scope in row.scopes),
        *referred_scopes(text, sentences, scopes),
        *other_person_scopes(text, sentences),
    ]


def load_tagger(folder: Path) -> Tagger:
    return Tagger(read_profile(folder))


class _PaperRule:
    """Any phrase of a context's profile puts its whole sentence in that context."""

    def __init__(self, profile: Profile) -> None:
        lists = {
            name: [word_forms(" ".join(i.phrase)) for i in found]
            for name, found in profile.indicators.items()
        }
        self._finder = PhraseFinder(
            {phrase: axes for phrase, axes in axes_by_phrase(lists).items() if phrase}
        )

    def scopes(self, sentences: Sequence[Statement]) -> Iterator[Sequence[int]]:
        for number, (text, _) in enumerate(sentences):
            words = find_words(text)
            for first, last, axes in self._finder.find(tuple(form(text[a:b]) for a, b in words)):
                yield number, axes, words[first][0], words[last - 1][1], 0, len(text)
