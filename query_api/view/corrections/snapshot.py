"""A store's answers, with the few that labels change worked out again in Python."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple

from chartsift.indexer.facts.records import Fact
from chartsift.indexer.format.facts import FactTerm, indexed_facts
from chartsift.indexer.format.matching import TaggedNote, TermFinder
from chartsift.indexer.format.notes import StoredNote, note_key
from chartsift.indexer.format.terms import Term
from chartsift.indexer.store.snapshot import MonthCount, NoteHeader, SentenceCount, Shape, Snapshot, StoreTerm
from chartsift.indexer.workspace.index import Index
from chartsift.query_api.view.corrections.corrected_note import Reach, corrected_annotation, reach_of
from chartsift.query_api.view.corrections.standing import LabelState, by_mention, standings, to_apply
from chartsift.query_api.view.corrections.stored_labels import (
    LabelledNote,
    StoredLabel,
    by_note,
    read_labels,
    seen_in,
    version_of,
)

Labels = tuple[StoredLabel, ...]
"""All those on one version of a note."""


@dataclass(frozen=True)
class CorrectionCounts:
    """Mentions that labels override: all that the viewer may see, and those of a cohort's patients."""

    corrected: int
    corrected_in_cohort: int
    disputed: int
    """Left as tagged, until an admin decides."""


@dataclass
class _Remembered:
    """What one process has worked out for one generation. It follows from its keys, so it cannot go stale."""

    reaches: dict[Labels, Reach] = field(default_factory=dict)
    annotations: dict[tuple[Labels, bytes], bytes] = field(default_factory=dict)


@lru_cache(maxsize=2)
def _remembered(generation: str) -> _Remembered:
    return _Remembered()


class _Searchable:
    """One note, asked what a store is asked."""

    def __init__(self, stored: StoredNote) -> None:
        self.stored = stored
        self.tagged = TaggedNote(stored)

    @cached_property
    def header(self) -> NoteHeader:
        return NoteHeader._make(getattr(self.stored.note, name) for name in NoteHeader._fields)

    def holds(self, terms: Sequence[StoreTerm]) -> bool:
        phrases = TermFinder(term for term in terms if isinstance(term, Term))
        facts = [term for term in terms if isinstance(term, FactTerm)]
        return any(phrases.find(self.tagged)) or bool(facts and self.sentence_counts(facts))

    def sentence_counts(self, terms: Sequence[FactTerm]) -> Counter[int]:
        needed = [_word_clauses(term) for term in terms]
        facts: Iterable[Fact] = self.stored.facts
        if all(needed):  # unpacking is most of the cost
            facts = self.stored.facts.with_any_key(frozenset[str]().union(*(own[0] for own in needed)))
        indexed = indexed_facts(facts, self.stored.sentences)
        return Counter(fact.sentence for fact in indexed if any(term.accepts(fact) for term in terms))


class _Change(NamedTuple):
    before: _Searchable
    after: _Searchable


class CorrectedSnapshot:
    """A `Snapshot` as one study sees it, or with no study as the site does."""

    def __init__(self, snapshot: Snapshot, index: Index, study: str) -> None:
        self.uncorrected, self._index, self._study = snapshot, index, study
        self.info = snapshot.info
        self.is_empty, self.totals, self.note_types = snapshot.is_empty, snapshot.totals, snapshot.note_types
        self.patient_ids, self.has_patient = snapshot.patient_ids, snapshot.has_patient
        self.words_like, self.ask_ahead = snapshot.words_like, snapshot.ask_ahead
        self._memory = _remembered(self.info.generation)
        self._changes: dict[LabelledNote, _Change | None] = {}

    def patients_matching(
        self, terms: Sequence[StoreTerm], patients: Collection[str] | None = None
    ) -> dict[str, int]:
        counts = self.uncorrected.patients_matching(terms, patients)
        for before, after in self._changed_for(terms):
            patient = after.header.patient_id
            if patients is None or patient in patients:
                counts[patient] = counts.get(patient, 0) + after.holds(terms) - before.holds(terms)
                if not counts[patient]:
                    del counts[patient]
        return counts

    def headers_matching(
        self, terms: Sequence[StoreTerm], patients: Collection[str] | None = None
    ) -> set[NoteHeader]:
        headers = self.uncorrected.headers_matching(terms, patients)
        for _, after in self._changed_for(terms):
            if patients is None or after.header.patient_id in patients:
                (headers.add if after.holds(terms) else headers.discard)(after.header)
        return headers

    def months_matching(
        self, terms: Sequence[StoreTerm], patients: Collection[str]
    ) -> list[MonthCount] | None:
        return None if self._changed_for(terms) else self.uncorrected.months_matching(terms, patients)

    def sentence_shapes(self, terms: Sequence[FactTerm]) -> dict[Shape, int] | None:
        return None if self._changed_for(terms) else self.uncorrected.sentence_shapes(terms)

    def sentences_matching(
        self,
        terms: Sequence[FactTerm],
        shapes: Collection[Shape] | None = None,
        patients: Collection[str] | None = None,
    ) -> list[SentenceCount] | None:
        """`shapes` are given only where `sentence_shapes` gave some, and so no label bears on the terms."""
        counts = self.uncorrected.sentences_matching(terms, shapes, patients)
        changed = {after.header[:3]: after for _, after in self._changed_for(terms)}
        if counts is None or not changed:
            return counts
        return [each for each in counts if each[:3] not in changed] + [
            SentenceCount(*name, number, len(note.tagged.sentence(number).forms), facts)
            for name, note in changed.items()
            if patients is None or note.header.patient_id in patients
            for number, facts in note.sentence_counts(terms).items()
        ]

    def notes(self) -> Iterator[StoredNote]:
        return self._corrected(self.uncorrected.notes(), self._labels)

    def notes_matching(self, terms: Sequence[StoreTerm], patients: Collection[str]) -> Iterator[StoredNote]:
        changed = {after.stored.note.key: after for _, after in self._changed_for(terms)}
        found = self.uncorrected.notes_matching(terms, patients)
        others = (stored for stored in found if stored.note.key not in changed) if changed else found
        theirs = (note for note in changed.values() if note.header.patient_id in patients)
        return chain(self._corrected(others, self._labels), (n.stored for n in theirs if n.holds(terms)))

    def notes_with_keys(self, keys: Collection[str]) -> Iterator[StoredNote]:
        return self._corrected(self.uncorrected.notes_with_keys(keys), self._labels)

    def notes_of(self, patient_id: str) -> list[StoredNote]:
        notes = self.uncorrected.notes_of(patient_id)
        labels = read_labels(self._index.folder, (stored.note for stored in notes))
        return list(self._corrected(notes, by_note(seen_in(self._study, labels))))

    def counts(self, may_see: Callable[[str], bool], cohort: Collection[str]) -> CorrectionCounts:
        mentions = [
            (stored.note.patient_id, {each.state for each in group})
            for name, stored in self._fresh(self._labels)
            if may_see(stored.note.patient_id)
            for group in by_mention(standings(stored, self._labels[name]))
        ]
        corrected = [patient for patient, states in mentions if LabelState.DIFFERS in states]
        disputed = sum(LabelState.DISPUTED in states for _, states in mentions)
        return CorrectionCounts(len(corrected), sum(patient in cohort for patient in corrected), disputed)

    @cached_property
    def _labels(self) -> dict[LabelledNote, Labels]:
        return by_note(seen_in(self._study, read_labels(self._index.folder)))

    @cached_property
    def _by_reach(self) -> tuple[dict[str, set[LabelledNote]], dict[str, set[LabelledNote]]]:
        """The corrected notes by each key, and by each stem, whose answer they may change."""
        reaches = self._memory.reaches
        for name, stored in self._fresh(name for name, own in self._labels.items() if own not in reaches):
            reaches[self._labels[name]] = reach_of(stored, to_apply(standings(stored, self._labels[name])))
        by_key, by_stem = defaultdict(set), defaultdict(set)
        for name, own in self._labels.items():
            keys, stems = reaches.get(own, Reach())
            for key in keys:
                by_key[key].add(name)
            for stem in stems:
                by_stem[stem].add(name)
        return dict(by_key), dict(by_stem)

    def _changed_for(self, terms: Sequence[StoreTerm]) -> list[_Change]:
        if not self._labels:
            return []
        names = set[LabelledNote]().union(*map(self._within_reach, terms))
        unread = names - self._changes.keys()
        self._changes |= dict.fromkeys(unread)
        for name, stored in self._fresh(unread):
            corrected = self._with_labels(stored, self._labels[name])
            self._changes[name] = _Change(_Searchable(stored), _Searchable(corrected))
        return [change for name in sorted(names) if (change := self._changes[name])]

    def _within_reach(self, term: StoreTerm) -> set[LabelledNote]:
        by_key, by_stem = self._by_reach
        if isinstance(term, Term):
            needed, known = [frozenset([stem]) for stem in term.stems], by_stem
        else:
            needed, known = _word_clauses(term), by_key
        holders = [set[LabelledNote]().union(*(known[key] for key in known.keys() & keys)) for keys in needed]
        return set.intersection(*holders) if holders else set[LabelledNote]().union(*known.values())

    def _fresh(self, names: Iterable[LabelledNote]) -> Iterator[tuple[LabelledNote, StoredNote]]:
        """Those that the store has in the version that was labelled."""
        wanted = set(names)
        keys = {note_key(source, note_id) for source, note_id, _ in wanted}
        for stored in self.uncorrected.notes_with_keys(keys) if keys else ():
            if (name := _name_of(stored)) in wanted:
                yield name, stored

    def _corrected(
        self, notes: Iterable[StoredNote], labels: dict[LabelledNote, Labels]
    ) -> Iterator[StoredNote]:
        labelled = {name[:2] for name in labels}
        for stored in notes:
            own = (stored.note.source, stored.note.note_id) in labelled and labels.get(_name_of(stored))
            yield self._with_labels(stored, own) if own else stored

    def _with_labels(self, stored: StoredNote, labels: Labels) -> StoredNote:
        key, known = (labels, blake2b(stored.annotation).digest()), self._memory.annotations
        if key not in known:
            applied = to_apply(standings(stored, labels))
            terminology = self._index.models.terminology_of(self.info)
            known[key] = corrected_annotation(stored, applied, terminology) if applied else b""
        return replace(stored, annotation=known[key]) if known[key] else stored


def _word_clauses(term: FactTerm) -> list[frozenset[str]]:
    """A key that starts with a tilde stands for a context, a section or a kind of date, and for no word."""
    return [keys for keys in term.clauses if not any(key[0] == "~" for key in keys)]


def _name_of(stored: StoredNote) -> LabelledNote:
    return stored.note.source, stored.note.note_id, version_of(stored.note)
