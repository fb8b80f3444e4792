"""Writing one generation's SQLite file."""

import sqlite3
from collections.abc import Sequence

from indexer.store.contract import PreparedNote
from indexer.store.sqlite_snapshot import stored_notes
from indexer.tokens import sentence_tokens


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
        (stored,) = stored_notes(self._connection, "id = ?", row_id)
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
            (row_id, note.text, stored.annotation, stored.vectors),
        )
        self._connection.executemany(
            "INSERT INTO sentences VALUES (?, ?)", ((first + number, row_id) for number in range(count))
        )
        self._connection.executemany(
            "INSERT INTO words (rowid, tokens) VALUES (?, ?)", enumerate(prepared.tokens, first)
        )
