"""Reading one generation's SQLite file."""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterator, Sequence
from collections.abc import Set as AbstractSet
from itertools import compress, filterfalse, groupby, repeat
from operator import itemgetter
from typing import Any

import numpy as np

from chartsift.indexer.format.facts import FactTerm
from chartsift.indexer.format.matching import TaggedNote
from chartsift.indexer.format.notes import NOTE_FIELDS, Note, StoredNote
from chartsift.indexer.format.terms import Term
from chartsift.indexer.store.info import IndexInfo
from chartsift.indexer.store.snapshot import MonthCount, NoteHeader, SentenceCount, Shape, StoreTerm, Totals
from chartsift.indexer.store.sqlite.fact_query import FactReader
from chartsift.indexer.store.sqlite.fact_runs import Integers, integers
from chartsift.indexer.store.sqlite.query import compile_term

# CROSS JOIN fixes the order: the match drives the query.
_MATCHES = "FROM words CROSS JOIN sentences ON sentences.id = words.rowid WHERE words MATCH ?"
_CHOSEN = "json_each(?) CROSS JOIN notes ON notes.id = value"
_BY_MONTH = (
    f"SELECT coalesce(substr(date, 1, 7), ''), count(*), count(DISTINCT patient_id) FROM {_CHOSEN} GROUP BY 1"
)
_OWNERS = f"SELECT group_concat(patients.id) FROM {_CHOSEN} CROSS JOIN patients USING (patient_id)"
_PATIENT_IDS = (
    "SELECT json_group_array(patient_id) FROM json_each(?) CROSS JOIN patients ON patients.id = value"
)


def stored_notes(
    connection: sqlite3.Connection, where: str, *values: str | int, with_vectors: bool = False
) -> Iterator[StoredNote]:
    vectors = "vectors" if with_vectors else "x''"
    columns = f"annotation, {vectors}, {', '.join(NOTE_FIELDS)}"
    rows = connection.execute(f"SELECT {columns} FROM notes JOIN bodies USING (id) WHERE {where}", values)
    return (
        StoredNote(Note(note_id, patient_id, zlib.decompress(text).decode(), *rest), annotation, packed)
        for annotation, packed, note_id, patient_id, text, *rest in rows
    )


def _of_patients(patients: Collection[str] | None) -> list[str]:
    """A condition, and then its values."""
    if patients is None:
        return ["true"]
    return ["patient_id IN (SELECT value FROM json_each(?))", json.dumps(list(patients))]


class SqliteSnapshot:
    def __init__(self, connection: sqlite3.Connection, info: IndexInfo) -> None:
        self._connection = connection
        self.info = info
        self._holders: dict[Term, set[int]] = {}
        self._patient_ids: dict[int, str] = {}
        self._facts = FactReader(connection, info.generation)

    def is_empty(self) -> bool:
        return self._connection.execute("SELECT 1 FROM notes LIMIT 1").fetchone() is None

    def totals(self, patients: Collection[str] | None = None) -> Totals:
        if patients is None:
            return Totals(*self._connection.execute("SELECT notes, sentences, words FROM totals").fetchone())
        theirs, *values = _of_patients(patients)
        sums = f"SELECT count(*), total(sentence_count), total(word_count) FROM notes WHERE {theirs}"
        return Totals(*map(int, self._connection.execute(sums, values).fetchone()))

    def patient_ids(self) -> set[str]:
        return set(json.loads(self._value("SELECT json_group_array(patient_id) FROM patients")))

    def has_patient(self, patient_id: str) -> bool:
        return bool(self._column("SELECT 1 FROM notes WHERE patient_id = ? LIMIT 1", patient_id))

    def note_types(self, patients: Collection[str] | None = None) -> set[str]:
        theirs, *values = _of_patients(patients)
        return self._column(f"SELECT DISTINCT note_type FROM notes WHERE {theirs}", *values) - {None}

    def patients_matching(
        self, terms: Sequence[StoreTerm], patients: Collection[str] | None = None
    ) -> dict[str, int]:
        row_ids, counts = np.unique(self._matching(terms, patients)[1], return_counts=True)
        return dict(zip(self._patients_at(row_ids.tolist()), counts.tolist(), strict=True))

    def ask_ahead(self, groups: Sequence[Sequence[StoreTerm]], patients: Collection[str] | None) -> None:
        """There is no request to save."""

    def headers_matching(
        self, terms: Sequence[StoreTerm], patients: Collection[str] | None = None
    ) -> set[NoteHeader]:
        listing = f"SELECT {', '.join(NoteHeader._fields)} FROM {_CHOSEN}"
        rows = self._connection.execute(listing, (self._listed(terms, patients),))
        return set(map(tuple.__new__, repeat(NoteHeader), rows))  # `_make`, at a third of the cost

    def months_matching(self, terms: Sequence[StoreTerm], patients: Collection[str]) -> list[MonthCount]:
        rows = self._connection.execute(_BY_MONTH, (self._listed(terms, patients),))
        return list(map(MonthCount._make, rows))

    def sentence_shapes(self, terms: Sequence[FactTerm]) -> dict[Shape, int]:
        return self._facts.shapes(terms)

    def sentences_matching(
        self,
        terms: Sequence[FactTerm],
        shapes: Collection[Shape] | None = None,
        patients: Collection[str] | None = None,
    ) -> list[SentenceCount]:
        row_ids = None if patients is None else self._among(self._facts.notes(terms)[1], patients)
        return self._facts.sentences(terms, shapes, row_ids)

    def words_like(self, word: str, root: str) -> set[str]:
        starting = "SELECT DISTINCT word FROM vocabulary WHERE word BETWEEN ?1 AND ?1 || char(0x10ffff)"
        as_long = f"{starting} AND abs(length(word) - length(?2)) <= 2"
        return self._column(starting, root) | self._column(as_long, word[0], word)

    def notes(self) -> Iterator[StoredNote]:
        return stored_notes(self._connection, "true")

    def notes_matching(self, terms: Sequence[StoreTerm], patients: Collection[str]) -> Iterator[StoredNote]:
        chosen = "id IN (SELECT value FROM json_each(?))"
        return stored_notes(self._connection, chosen, self._listed(terms, patients))

    def notes_with_keys(self, keys: Collection[str]) -> Iterator[StoredNote]:
        return stored_notes(self._connection, "key IN (SELECT value FROM json_each(?))", json.dumps([*keys]))

    def notes_of(self, patient_id: str) -> list[StoredNote]:
        return list(stored_notes(self._connection, "patient_id = ?", patient_id, with_vectors=True))

    def _column(self, query: str, *values: str) -> set[Any]:
        return {value for (value,) in self._connection.execute(query, values)}

    def _value(self, query: str, *values: str) -> Any:
        return self._connection.execute(query, values).fetchone()[0]

    def _patients_at(self, row_ids: list[int]) -> Iterator[str]:
        if unread := list(filterfalse(self._patient_ids.__contains__, row_ids)):
            listed = json.loads(self._value(_PATIENT_IDS, json.dumps(unread)))
            self._patient_ids.update(zip(unread, listed, strict=True))
        return map(self._patient_ids.__getitem__, row_ids)

    def _among(self, owners: Integers, patients: Collection[str]) -> Integers:
        """Those of the row ids that are of these patients, who may be a whole large study."""
        wanted = patients if isinstance(patients, AbstractSet) else set(patients)
        row_ids = np.unique(owners).tolist()
        return np.fromiter(compress(row_ids, map(wanted.__contains__, self._patients_at(row_ids))), np.int64)

    def _listed(self, terms: Sequence[StoreTerm], patients: Collection[str] | None) -> str:
        return json.dumps(self._matching(terms, patients)[0].tolist())

    def _matching(
        self, terms: Sequence[StoreTerm], patients: Collection[str] | None
    ) -> tuple[Integers, Integers]:
        """The row ids of these patients' notes that hold any of the terms, and that of each note's patient."""
        notes, owners = self._facts.notes([term for term in terms if isinstance(term, FactTerm)])
        if with_phrases := self._with_phrases(terms):
            others = np.setdiff1d(sorted(with_phrases), notes, assume_unique=True)
            notes = np.concatenate([notes, others])
            owners = np.concatenate([owners, integers(self._value(_OWNERS, json.dumps(others.tolist())))])
        theirs = slice(None) if patients is None else np.isin(owners, self._among(owners, patients))
        return notes[theirs], owners[theirs]

    def _with_phrases(self, terms: Sequence[StoreTerm]) -> set[int]:
        phrases = [term for term in terms if isinstance(term, Term)]
        for term in set(phrases) - self._holders.keys():
            self._holders[term] = self._holding(term)
        return set().union(*map(self._holders.__getitem__, phrases))

    def _holding(self, term: Term) -> set[int]:
        certain, to_check = compile_term(self._connection, term)
        row_ids: set[int] = set()
        if certain:
            row_ids.update(json.loads(self._value(f"SELECT json_group_array(note) {_MATCHES}", certain)))
        if to_check:
            first = "SELECT first_sentence FROM notes WHERE notes.id = note"
            rows = self._connection.execute(f"SELECT note, sentences.id - ({first}) {_MATCHES}", (to_check,))
            for row_id, candidates in groupby(rows, itemgetter(0)):
                if row_id not in row_ids and self._holds(row_id, [number for _, number in candidates], term):
                    row_ids.add(row_id)
        return row_ids

    def _holds(self, row_id: int, sentence_numbers: list[int], term: Term) -> bool:
        (stored,) = stored_notes(self._connection, "id = ?", row_id)
        return any(sentence.find(term) for sentence in map(TaggedNote(stored).sentence, sentence_numbers))
