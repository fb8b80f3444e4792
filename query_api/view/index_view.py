"""All that a query can read, each part as of one moment and cut down to the patients the viewer may see."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import repeat
from operator import attrgetter
from pathlib import Path
from typing import Protocol

from chartsift.indexer.context.tagger import Tagger
from chartsift.indexer.format.facts import FactTerm
from chartsift.indexer.format.matching import TaggedNote, TermFinder
from chartsift.indexer.format.notes import Note, StoredNote, note_key
from chartsift.indexer.format.terms import Compare, ContextFilter, Slot, Term
from chartsift.indexer.store.snapshot import (
    MonthCount,
    NoteHeader,
    SentenceCount,
    Shape,
    Snapshot,
    StoreTerm,
    Totals,
)
from chartsift.indexer.workspace.index import Index
from chartsift.indexer.workspace.models import kept_tagger
from chartsift.indexer.workspace.patients import PatientView
from chartsift.mappings.databases import Database
from chartsift.query_api.view.corrections.snapshot import CorrectedSnapshot, CorrectionCounts
from chartsift.query_api.view.saved_work import SavedWork
from chartsift.ranker.icd.codes import Code, System
from chartsift.ranker.icd.hierarchy import Hierarchy
from chartsift.ranker.models.questions import own_hierarchy

_TABLES_OF_PATIENTS = (
    "SELECT tables.name, group_concat(columns.name) FROM sqlite_schema AS tables, "
    "pragma_table_info(tables.name) AS columns WHERE tables.type = 'table' "
    "GROUP BY tables.name HAVING total(columns.name = 'patient_id')"
)


class NoteName(Protocol):
    @property
    def source(self) -> str: ...

    @property
    def note_id(self) -> str: ...


class IndexView:
    """Nothing that it hands out, its database connections included, holds a patient outside the study."""

    def __init__(
        self,
        index: Index,
        snapshot: Snapshot,
        saved_work: SavedWork,
        study: set[str] | None,
        open_views: ExitStack,
    ) -> None:
        self._snapshot = CorrectedSnapshot(snapshot, index, saved_work.study)
        self.info = snapshot.info
        self.folder = index.folder
        self.saved_work = saved_work
        self._index, self._study, self._open_views = index, study, open_views
        self._counts: dict[tuple[StoreTerm, ...], dict[str, int]] = {}
        self._refuted: dict[tuple[StoreTerm, ...], set[NoteHeader]] = {}

    def may_see(self, patient_id: str) -> bool:
        return self._study is None or patient_id in self._study

    def visible(self, patient_ids: Iterable[str]) -> set[str]:
        return set(patient_ids) if self._study is None else self._study.intersection(patient_ids)

    @cached_property
    def everyone(self) -> set[str]:
        """Every patient with an indexed note."""
        return self.visible(self._snapshot.patient_ids())

    def has_patient(self, patient_id: str) -> bool:
        return self.may_see(patient_id) and self._snapshot.has_patient(patient_id)

    def notes_of(self, patient_id: str) -> list[StoredNote]:
        """A patient's whole record, with its vectors, in no particular order."""
        return self._snapshot.notes_of(patient_id) if self.may_see(patient_id) else []

    def words_like(self, word: str, root: str, is_wanted: Callable[[str], bool]) -> list[str]:
        """The wanted ones among the indexed words that start with `root`, or are within two edits of `word`."""
        words = filter(is_wanted, self._snapshot.words_like(word, root))
        if self._study is None:
            return list(words)
        return [w for w in words if self.note_counts([Term(((Slot(Compare.WORD, w),),), ContextFilter())])]

    def note_counts(self, terms: Sequence[StoreTerm]) -> dict[str, int]:
        key = tuple(terms)
        if key not in self._counts:
            self._counts[key] = self._counted(terms)
        return self._counts[key]

    def ask_ahead(self, groups: Iterable[Sequence[StoreTerm]]) -> None:
        """Says that `note_counts` will be asked for each group."""
        unknown = [_loosened(terms) for terms in groups if terms and tuple(terms) not in self._counts]
        self._snapshot.ask_ahead(unknown, self._study)

    def note_total(self, terms: Sequence[StoreTerm], patients: Collection[str]) -> int:
        counts = self._counts.get(tuple(terms)) or self._counted(terms, patients)
        return sum(map(counts.get, patients, repeat(0)))

    def month_counts(self, terms: Sequence[StoreTerm], patients: Collection[str]) -> list[MonthCount] | None:
        """None if the notes must be listed instead, as when only its text can tell whether one counts."""
        if any(term.doubts for term in terms if isinstance(term, Term)):
            return None
        return self._snapshot.months_matching(_loosened(terms), self.visible(patients))

    def headers(self, terms: Sequence[StoreTerm], patients: Collection[str] | None = None) -> set[NoteHeader]:
        visible = self._study if patients is None else self.visible(patients)
        headers = self._snapshot.headers_matching(_loosened(terms), visible) if terms else set()
        return headers - self._refute(terms, set(map(attrgetter("patient_id"), headers)))

    def notes(
        self, terms: Sequence[StoreTerm], patients: Collection[str] | None = None
    ) -> Iterator[StoredNote]:
        """Each note, of these patients or of all, that holds any of the terms, and perhaps some that do not."""
        if patients is None:
            return self.notes_at(self.headers(terms))
        return self._snapshot.notes_matching(_loosened(terms), self.visible(patients))

    def notes_at(self, notes: Iterable[NoteName]) -> Iterator[StoredNote]:
        found = self._snapshot.notes_with_keys({note_key(note.source, note.note_id) for note in notes})
        return (stored for stored in found if self.may_see(stored.note.patient_id))

    def uncorrected_notes(self, notes: Iterable[NoteName]) -> Iterator[StoredNote]:
        """As the tagger left them. Every other answer has the labels laid over it."""
        keys = {note_key(note.source, note.note_id) for note in notes}
        found = self._snapshot.uncorrected.notes_with_keys(keys)
        return (stored for stored in found if self.may_see(stored.note.patient_id))

    def correction_counts(self, cohort: Collection[str]) -> CorrectionCounts:
        return self._snapshot.counts(self.may_see, cohort)

    def sentence_shapes(self, terms: Sequence[FactTerm]) -> dict[Shape, int] | None:
        """None also in a study, since a store counts them for all patients."""
        return self._snapshot.sentence_shapes(terms) if self._study is None else None

    def sentence_counts(
        self,
        terms: Sequence[FactTerm],
        shapes: Collection[Shape] | None = None,
        patients: Collection[str] | None = None,
    ) -> list[SentenceCount] | None:
        counts = self._snapshot.sentences_matching(terms, shapes, patients)
        return counts and [each for each in counts if self.may_see(each.patient_id)]

    def refuted_count(self, terms: Sequence[StoreTerm]) -> int:
        """How many notes have the words of the terms, but in the wrong surroundings."""
        self.note_counts(terms)
        return len(self._refuted[tuple(terms)])

    def _counted(self, terms: Sequence[StoreTerm], only: Collection[str] | None = None) -> dict[str, int]:
        """Right for `only` these patients, if they are given. The store is asked just as `ask_ahead` said."""
        counts = self._snapshot.patients_matching(_loosened(terms), self._study) if terms else {}
        refuted = self._refute(terms, counts.keys() if only is None else counts.keys() & only)
        if only is None:
            self._refuted[tuple(terms)] = refuted
        return Counter(counts) - Counter(header.patient_id for header in refuted) if refuted else counts

    def _refute(self, terms: Sequence[StoreTerm], patients: Collection[str]) -> set[NoteHeader]:
        """The notes that a store takes for matches and that are none. Only those in doubt are read."""
        phrases = [term for term in terms if isinstance(term, Term)]
        doubts = list(dict.fromkeys(doubt for term in phrases for doubt in term.doubts))
        if not (doubts and patients):
            return set()
        strict, loose = TermFinder(phrases), TermFinder(term.loosened for term in phrases)
        refuted = set()
        for stored in self._snapshot.notes_matching(doubts, patients):
            note = TaggedNote(stored)
            if not any(strict.find(note)) and any(loose.find(note)):
                refuted.add(header_of(stored.note))
        facts = [term for term in terms if isinstance(term, FactTerm)]
        return refuted - self._snapshot.headers_matching(facts) if refuted and facts else refuted

    @cached_property
    def note_types(self) -> set[str]:
        return self._snapshot.note_types(self._study)

    @cached_property
    def totals(self) -> Totals:
        return self._snapshot.totals(self._study)

    @property
    def sections(self) -> Collection[str]:
        return self._tagger.section_names

    def section_under(self, heading: str) -> str:
        (annotation,) = self._tagger.annotate([f"{heading}:\nNormal."])
        return annotation.sentences[-1].section

    @cached_property
    def _tagger(self) -> Tagger:
        return kept_tagger(self._index.models.find(self.info.profile))

    @cached_property
    def terminology(self) -> Path:
        return self._index.models.terminology_of(self.info)

    def own_hierarchy(self) -> Hierarchy | None:
        return own_hierarchy(self._index.models.find(self.info.ranker))

    @cached_property
    def patients(self) -> PatientView:
        return PatientView(self._confined("patients"))

    @cached_property
    def birth_dates(self) -> dict[str, str]:
        return self.patients.birth_dates()

    @cached_property
    def codes(self) -> sqlite3.Connection:
        return self._confined("codes")

    @cached_property
    def recorded_codes(self) -> list[Code]:
        rows = self.codes.execute("SELECT DISTINCT system, code FROM codes")
        return [Code(System(system), code) for system, code in rows]

    def _confined(self, database: str) -> sqlite3.Connection:
        """A temporary view of the study's rows stands in for each table that names patients."""
        connection = self._open_views.enter_context(Database(self._index.folder, database).reading())
        if self._study is not None:
            connection.create_function("may_see", 1, self.may_see, deterministic=True)
            for table, columns in connection.execute(_TABLES_OF_PATIENTS).fetchall():
                connection.execute(
                    f"CREATE TEMP VIEW {table} AS SELECT {columns} FROM main.{table} WHERE may_see(patient_id)"
                )
        return connection


def header_of(note: Note) -> NoteHeader:
    return NoteHeader._make(getattr(note, field) for field in NoteHeader._fields)


def _loosened(terms: Iterable[StoreTerm]) -> list[StoreTerm]:
    return list(dict.fromkeys(term.loosened if isinstance(term, Term) else term for term in terms))
