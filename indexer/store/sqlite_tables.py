"""Reading and writing one generation's SQLite file."""

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from indexer.matching import SentenceScopes, TaggedSentence
from indexer.notes import NOTE_FIELDS, Note, StoredNote
from indexer.store.contract import IndexInfo, PreparedNote, Totals
from indexer.store.sqlite_query import compile_term
from indexer.terms import Term
from indexer.tokens import sentence_tokens

# CROSS JOIN fixes the order: the match drives the query.
_MATCHES = """
    FROM words CROSS JOIN sentences ON sentences.id = words.rowid CROSS JOIN notes ON notes.id = sentences.note
    WHERE words MATCH ?"""


def _stored_notes(
    connection: sqlite3.Connection, where: str, *values: str | int, with_vectors: bool = False
) -> Iterator[StoredNote]:
    vectors = "vectors" if with_vectors else "x''"
    columns = f"annotation, {vectors}, {', '.join(NOTE_FIELDS)}"
    rows = connection.execute(f"SELECT {columns} FROM notes JOIN bodies USING (id) WHERE {where}", values)
    return (StoredNote.unpack(Note(*fields), annotation, packed) for annotation, packed, *fields in rows)


class SqliteSnapshot:
    def __init__(self, connection: sqlite3.Connection, info: IndexInfo) -> None:
        self._connection = connection
        self.info = info

    def is_empty(self) -> bool:
        return self._connection.execute("SELECT 1 FROM notes LIMIT 1").fetchone() is None

    def totals(self) -> Totals:
        sums = "SELECT count(*), total(sentence_count), total(word_count) FROM notes"
        return Totals(*map(int, self._connection.execute(sums).fetchone()))

    def patient_ids(self) -> set[str]:
        return {patient for (patient,) in self._connection.execute("SELECT DISTINCT patient_id FROM notes")}

    def patients_matching(self, term: Term) -> set[str]:
        certain, to_check = compile_term(self._connection, term)
        patients: set[str] = set()
        if certain:
            rows = self._connection.execute(f"SELECT DISTINCT patient_id {_MATCHES}", (certain,))
            patients.update(patient for (patient,) in rows)
        if to_check:
            columns = "notes.id, patient_id, sentences.id - first_sentence"
            rows = self._connection.execute(f"SELECT {columns} {_MATCHES}", (to_check,))
            for (row_id, patient), candidates in groupby(rows, itemgetter(0, 1)):
                if patient not in patients and self._holds(row_id, [row[2] for row in candidates], term):
                    patients.add(patient)
        return patients

    def notes(self) -> Iterator[StoredNote]:
        return _stored_notes(self._connection, "true")

    def notes_matching(self, terms: Sequence[Term], patients: Collection[str]) -> Iterator[StoredNote]:
        row_ids: set[int] = set()
        for term in terms:
            for expression in filter(None, compile_term(self._connection, term)):
                rows = self._connection.execute(f"SELECT notes.id, patient_id {_MATCHES}", (expression,))
                row_ids.update(row_id for row_id, patient in rows if patient in patients)
        for row_id in sorted(row_ids):
            yield from _stored_notes(self._connection, "id = ?", row_id)

    def notes_of(self, patient_id: str) -> list[StoredNote]:
        return list(_stored_notes(self._connection, "patient_id = ?", patient_id, with_vectors=True))

    def _holds(self, row_id: int, sentence_numbers: list[int], term: Term) -> bool:
        (stored,) = _stored_notes(self._connection, "id = ?", row_id)
        scopes = SentenceScopes(stored)
        return any(TaggedSentence(stored, number, scopes).find(term) for number in sentence_numbers)


class SqliteWriter:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def fingerprints(self, keys: Sequence[str]) -> dict[str, str]:
        lookup = "SELECT key, fingerprint FROM notes WHERE key = ?"
        return dict(row for key in keys for row in self._connection.execute(lookup, (key,)))

    def put(self, notes: Sequence[PreparedNote]) -> None:
        vocabulary = set(" ".join(sentence for note in notes for sentence in note.tokens).split())
        with self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            # FTS5 writes a new segment whenever a row id goes down, so all removals come first.
            for note in notes:
                self._remove(note.stored.note.key)
            for note in notes:
                self._add(note)
            self._connection.executemany(
                "INSERT OR IGNORE INTO vocabulary VALUES (?, ?)",
                ((token, token.split("|")[1]) for token in sorted(vocabulary) if "|" in token),
            )

    def flush(self) -> int:
        return int(self._connection.execute("SELECT count(*) FROM notes").fetchone()[0])

    def _remove(self, key: str) -> None:
        execute = self._connection.execute
        found = execute("SELECT id, first_sentence FROM notes WHERE key = ?", (key,)).fetchone()
        if found is None:
            return
        row_id, first = found
        (stored,) = _stored_notes(self._connection, "id = ?", row_id)
        # A contentless table forgets a row only when given its exact tokens again.
        self._connection.executemany(
            "INSERT INTO words (words, rowid, tokens) VALUES ('delete', ?, ?)",
            enumerate(sentence_tokens(stored), first),
        )
        execute("DELETE FROM sentences WHERE id >= ? AND id < ?", (first, first + len(stored.sentences)))
        execute("DELETE FROM bodies WHERE id = ?", (row_id,))
        execute("DELETE FROM notes WHERE id = ?", (row_id,))

    def _add(self, prepared: PreparedNote) -> None:
        execute = self._connection.execute
        stored, note, count = prepared.stored, prepared.stored.note, len(prepared.tokens)
        (first,) = execute("SELECT 1 + coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()
        ids = (note.key, note.fingerprint, note.source, note.note_id, note.patient_id)
        row_id = execute(
            "INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*ids, note.date, note.note_type, note.encounter_id, first, count, prepared.word_count),
        ).lastrowid
        execute(
            "INSERT INTO bodies VALUES (?, ?, ?, ?)",
            (row_id, note.text, stored.pack_annotation(), stored.vectors),
        )
        self._connection.executemany(
            "INSERT INTO sentences VALUES (?, ?)", ((first + number, row_id) for number in range(count))
        )
        self._connection.executemany(
            "INSERT INTO words (rowid, tokens) VALUES (?, ?)", enumerate(prepared.tokens, first)
        )
