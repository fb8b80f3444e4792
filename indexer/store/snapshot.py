"""What can be read from either store."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, Protocol

from chartsift.indexer.format.facts import FactTerm
from chartsift.indexer.format.notes import StoredNote
from chartsift.indexer.format.terms import Term
from chartsift.indexer.store.info import IndexInfo

StoreTerm = Term | FactTerm
Shape = tuple[int, int]
"""A sentence's count of matching facts, and of words."""


class Totals(NamedTuple):
    notes: int
    sentences: int
    words: int


class NoteHeader(NamedTuple):
    patient_id: str
    source: str
    note_id: str
    date: str | None
    note_type: str | None
    encounter_id: str | None


class SentenceCount(NamedTuple):
    """How many matching facts one sentence has."""

    patient_id: str
    source: str
    note_id: str
    sentence: int
    word_count: int
    facts: int


class MonthCount(NamedTuple):
    month: str
    """As "2021-03". Only the year for notes dated only so, and empty for undated ones."""
    notes: int
    patients: int


class Snapshot(Protocol):
    """One unchanging view of an index. Each answer is complete, or a StoreError."""

    info: IndexInfo

    def is_empty(self) -> bool: ...

    def totals(self, patients: Collection[str] | None = None) -> Totals:
        """Of these patients' notes, or of all."""

    def patient_ids(self) -> set[str]: ...

    def has_patient(self, patient_id: str) -> bool: ...

    def note_types(self, patients: Collection[str] | None = None) -> set[str]: ...

    def patients_matching(
        self, terms: Sequence[StoreTerm], patients: Collection[str] | None = None
    ) -> dict[str, int]:
        """Who, of these patients or of all, has any of the terms, and in how many notes."""

    def ask_ahead(self, groups: Sequence[Sequence[StoreTerm]], patients: Collection[str] | None) -> None:
        """Says that `patients_matching` will be asked for each group, so that one request can serve them all."""

    def headers_matching(
        self, terms: Sequence[StoreTerm], patients: Collection[str] | None = None
    ) -> set[NoteHeader]:
        """Exactly the notes, of these patients or of all, that hold any of the terms."""

    def months_matching(
        self, terms: Sequence[StoreTerm], patients: Collection[str]
    ) -> list[MonthCount] | None:
        """These patients' notes that hold any of the terms, by month. None if listing them would be as quick."""

    def sentence_shapes(self, terms: Sequence[FactTerm]) -> dict[Shape, int] | None:
        """How many matching sentences have each shape. None if listing them would be as quick."""

    def sentences_matching(
        self,
        terms: Sequence[FactTerm],
        shapes: Collection[Shape] | None = None,
        patients: Collection[str] | None = None,
    ) -> list[SentenceCount] | None:
        """Each sentence, of these shapes and patients, with a fact that any of the terms finds. No note is read.

        None where that is beyond the engine's limits.
        """

    def words_like(self, word: str, root: str) -> set[str]:
        """At least the indexed words that start with `root`, or with the word's first letter and are within
        two edits of it. Some may be in no note any more."""

    def notes(self) -> Iterator[StoredNote]: ...

    def notes_matching(self, terms: Sequence[StoreTerm], patients: Collection[str]) -> Iterator[StoredNote]:
        """Each note of these patients that holds any of the terms, once, and perhaps some that do not."""

    def notes_with_keys(self, keys: Collection[str]) -> Iterator[StoredNote]: ...

    def notes_of(self, patient_id: str) -> list[StoredNote]:
        """A patient's whole record, with its vectors, in no particular order."""
