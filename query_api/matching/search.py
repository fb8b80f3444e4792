"""The notes that have a term, and the dates of the events that they tell of."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from chartsift.core.periods import Period, period_of
from chartsift.indexer.format.facts import Bound, Dating, FactTerm
from chartsift.indexer.format.matching import TaggedNote
from chartsift.indexer.format.notes import StoredNote
from chartsift.indexer.format.terms import Term
from chartsift.indexer.store.snapshot import NoteHeader, StoreTerm
from chartsift.query_api.matching.finder import Found, MentionFinder
from chartsift.query_api.view.index_view import IndexView, header_of


class Occurrence(NamedTuple):
    """An event that a note tells of. Its period is None if nothing dates it."""

    note: NoteHeader
    period: Period | None

    @property
    def patient_id(self) -> str:
        return self.note.patient_id

    @property
    def date(self) -> str | None:
        """The note's."""
        return self.note.date


class MentionSearch:
    """The store alone decides what it can. Notes are read back for NEAR, and for dates that must be exact."""

    def __init__(
        self, view: IndexView, sides: Sequence[Sequence[StoreTerm]], distances: Sequence[int | None] = ()
    ) -> None:
        self._view, self._sides, self._distances = view, sides, distances
        self.terms = sides[0]
        """A note that has the mention has one of these."""
        self.is_exact = len(sides) == 1
        """Whether the reverse holds too."""

    @cached_property
    def finder(self) -> MentionFinder:
        return MentionFinder(self._sides, self._distances)

    def patients(self) -> set[str]:
        if self.is_exact:
            return set(self._view.note_counts(self.terms))
        return {header.patient_id for header in self.headers}

    @cached_property
    def headers(self) -> set[NoteHeader]:
        if self.is_exact:
            return self._view.headers(self.terms)
        return {occurrence.note for occurrence in self._near}

    def occurrences(self, window: Period | None, exactly: bool) -> set[Occurrence]:
        """At least those that may lie in the window.

        Unless asked for `exactly`, a stated date is given as the window if it lies within, and else as None.
        """
        if not self.is_exact:
            return self._near
        if not self._view.info.has_facts:
            return set(map(_on_its_date, self.headers))
        facts = [term for term in self.terms if isinstance(term, FactTerm)]
        stated = [term.dated(Dating.STATED) for term in facts]
        found = set(map(_on_its_date, self._view.headers([term.dated(Dating.NOTE) for term in facts])))
        found |= self._as_of([term.dated(Dating.UNDATED) for term in facts], None)
        unread: list[StoreTerm] = [term for term in self.terms if isinstance(term, Term)]
        if window:
            stated = [
                t.bounded(Bound("last_day", window.first), Bound("first_day", most=window.last))
                for t in stated
            ]
        if window and not exactly:
            inside = Bound("first_day", window.first), Bound("last_day", most=window.last)
            found |= self._as_of(stated, None) | self._as_of(
                [term.bounded(*inside) for term in stated], window
            )
        elif exactly:
            unread += stated
        return found | self._read(self._view.notes(unread))

    def found_in(self, notes: Iterable[StoredNote]) -> Iterator[tuple[NoteHeader, list[Found]]]:
        return ((header_of(stored.note), self.finder.find(TaggedNote(stored))) for stored in notes)

    @cached_property
    def _near(self) -> set[Occurrence]:
        shared = set[NoteHeader].intersection(*map(self._view.headers, self._sides))
        return self._read(self._view.notes_at(shared))

    def _read(self, notes: Iterable[StoredNote]) -> set[Occurrence]:
        return {Occurrence(header, each.period) for header, found in self.found_in(notes) for each in found}

    def _as_of(self, terms: Sequence[FactTerm], period: Period | None) -> set[Occurrence]:
        return {Occurrence(header, period) for header in self._view.headers(terms)}


def _on_its_date(note: NoteHeader) -> Occurrence:
    return Occurrence(note, period_of(note.date) if note.date else None)
