"""Writing one generation's SQLite file."""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, filterfalse, repeat
from pathlib import Path

from chartsift.core.files import require_room
from chartsift.core.sqlite import rewrite
from chartsift.indexer.format.notes import Note
from chartsift.indexer.format.tokens import sentence_tokens
from chartsift.indexer.store.contract import PreparedNote, StoredVersion, faults_of
from chartsift.indexer.store.sqlite.fact_runs import clear_runs
from chartsift.indexer.store.sqlite.fact_writer import add_facts, remove_facts
from chartsift.indexer.store.sqlite.schema import last_id
from chartsift.indexer.store.sqlite.snapshot import stored_notes

_PAGE_NOTES = 2000
_REMEMBERED_TOKENS = 50_000
_FEWEST_TO_MERGE = 1000
_SHARE_TO_MERGE = 0.2
"""Merging rewrites a whole text index, so it waits until its cost is small beside that of the load."""
_MERGED_PAGES = 200
"""At a time. The file grows by as many, since the old pages are freed only afterwards."""
_LONGEST_LOG_PAGES = 50_000
_LOG_WAIT_MILLISECONDS = 2000
_BYTES_A_CHARACTER = 20
"""A generous figure for the log and the file together."""
_AMONG = "IN (SELECT value FROM json_each(?))"
_MUST_AGREE = {
    "the notes and their searchable sentences differ in number": (
        "SELECT total(sentence_count), (SELECT sentences FROM totals), (SELECT count(*) FROM sentences), "
        """(SELECT count(*) FROM words WHERE words MATCH '"#" *') FROM notes"""
    ),
    "the notes and the list of patients differ": (
        "SELECT count(DISTINCT patient_id), (SELECT count(*) FROM patients), (SELECT count(*) FROM patients "
        "WHERE patient_id IN (SELECT patient_id FROM notes)) FROM notes"
    ),
}


class SqliteWriter:
    def __init__(self, connection: sqlite3.Connection, folder: Path, has_facts: bool) -> None:
        self._has_facts = has_facts
        self._text_indexes = ("words", "fact_keys") if has_facts else ("words",)
        self._unmerged_notes = 0
        self._folder = folder
        self._connection = connection
        self._execute = connection.execute
        self._in_vocabulary: set[str] = set()
        self._execute("PRAGMA secure_delete = ON")
        self._execute("PRAGMA cache_size = -16000")

    def fingerprints(self, keys: Sequence[str]) -> dict[str, str]:
        return dict(
            self._execute(f"SELECT key, fingerprint FROM notes WHERE key {_AMONG}", (json.dumps(keys),))
        )

    def pages(self, source: str | None = None) -> Iterator[list[StoredVersion]]:
        following = (
            "SELECT id, key, fingerprint FROM notes WHERE id > ?1 AND (?2 IS NULL OR source = ?2) "
            f"ORDER BY id LIMIT {_PAGE_NOTES}"
        )
        last = 0
        while rows := self._execute(following, (last, source)).fetchall():
            yield [StoredVersion(key, fingerprint) for _, key, fingerprint in rows]
            last = rows[-1][0]

    def count(self, source: str | None = None) -> int:
        counting = "SELECT count(*) FROM notes WHERE ?1 IS NULL OR source = ?1"
        return int(self._execute(counting, (source,)).fetchone()[0])

    def keys_of(self, patient_ids: Collection[str]) -> list[str]:
        rows = self._execute(
            f"SELECT key FROM notes WHERE patient_id {_AMONG}", (json.dumps([*patient_ids]),)
        )
        return [key for (key,) in rows]

    def notes(self, keys: Sequence[str]) -> Iterator[Note]:
        # One at a time, so that no statement is open while the caller writes.
        return (
            stored.as_loaded
            for key in keys
            for stored in list(stored_notes(self._connection, "key = ?", key))
        )

    def put(self, notes: Sequence[PreparedNote]) -> dict[str, str]:
        refused, notes = faults_of(notes), [note for note in notes if not note.fault]
        require_room(self._folder, _BYTES_A_CHARACTER * sum(len(note.stored.note.text) for note in notes))
        tokens = chain.from_iterable(" ".join(note.tokens).split(" ") for note in notes)
        fresh = set(filterfalse(self._in_vocabulary.__contains__, tokens))
        with self._connection:
            self._execute("BEGIN IMMEDIATE")
            # FTS5 writes a new segment whenever a row id goes down, so all removals come first.
            self._remove([note.stored.note.key for note in notes])
            self._add(notes)
            self._connection.executemany(
                "INSERT OR IGNORE INTO vocabulary (token, word) VALUES (?, ?)",
                ((token, token.split("|")[1]) for token in sorted(fresh) if "|" in token),
            )
        if len(self._in_vocabulary) > _REMEMBERED_TOKENS:
            self._in_vocabulary.clear()
        self._in_vocabulary |= fresh
        self._unmerged_notes += len(notes)
        self._bound_log()
        return refused

    def delete(self, keys: Sequence[str]) -> None:
        with self._connection:
            self._execute("BEGIN IMMEDIATE")
            self._remove(keys)

    def flush(self) -> None:
        """Each write was committed. After a large load, the text indexes are merged, which speeds up queries."""
        (notes,) = self._execute("SELECT notes FROM totals").fetchone()
        if self._unmerged_notes >= max(_FEWEST_TO_MERGE, notes * _SHARE_TO_MERGE):
            self._unmerged_notes = 0
            for table in self._text_indexes:
                self._merge(table)

    def erase(self) -> None:
        self._in_vocabulary.clear()
        self._on_text_indexes("optimize")  # drops the postings of deleted rows
        self._execute(
            "DELETE FROM vocabulary WHERE NOT EXISTS "
            """(SELECT 1 FROM words WHERE words MATCH '"' || replace(token, '"', '""') || '"')"""
        )
        rewrite(self._connection)

    def faults(self) -> list[str]:
        if self._execute("PRAGMA quick_check").fetchall() != [("ok",)]:
            return ["SQLite finds the index file damaged"]
        self._on_text_indexes("integrity-check")
        counts = {fault: self._execute(query).fetchone() for fault, query in _MUST_AGREE.items()}
        return [fault for fault, found in counts.items() if len(set(found)) > 1]

    def _on_text_indexes(self, command: str) -> None:
        for table in self._text_indexes:
            self._execute(f"INSERT INTO {table} ({table}) VALUES (?)", (command,))

    def _merge(self, table: str) -> None:
        """What 'optimize' does, in short transactions. FTS5 makes fewer than two changes once it is done."""
        for pages in chain([-_MERGED_PAGES], repeat(_MERGED_PAGES)):
            before = self._connection.total_changes
            self._execute(f"INSERT INTO {table} ({table}, rank) VALUES ('merge', ?)", (pages,))
            self._bound_log()
            if self._connection.total_changes - before < 2:
                return

    def _bound_log(self) -> None:
        """While searches overlap, SQLite never finds a moment to start its write-ahead log anew."""
        if self._execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()[1] > _LONGEST_LOG_PAGES:
            (usual,) = self._execute("PRAGMA busy_timeout").fetchone()
            self._execute(f"PRAGMA busy_timeout = {_LOG_WAIT_MILLISECONDS}")
            self._execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            self._execute(f"PRAGMA busy_timeout = {usual}")

    def _remove(self, keys: Sequence[str]) -> None:
        listing = f"SELECT first_sentence, sentence_count, id FROM notes WHERE key {_AMONG} ORDER BY 1"
        if not (found := self._execute(listing, (json.dumps(keys),)).fetchall()):
            return
        ranges = []
        for first, count, row_id in found:
            (stored,) = stored_notes(self._connection, "id = ?", row_id)
            # A contentless table forgets a row only when given its exact tokens again.
            self._connection.executemany(
                "INSERT INTO words (words, rowid, tokens) VALUES ('delete', ?, ?)",
                enumerate(sentence_tokens(stored), first),
            )
            if self._has_facts:
                ranges.append(remove_facts(self._connection, row_id, stored))
            self._execute("DELETE FROM sentences WHERE id >= ? AND id < ?", (first, first + count))
        clear_runs(self._connection, ranges)
        for table in ("bodies", "notes"):
            self._execute(f"DELETE FROM {table} WHERE id {_AMONG}", (json.dumps([row[2] for row in found]),))

    def _add(self, notes: Sequence[PreparedNote]) -> None:
        first = last_id(self._connection, "sentences") + 1
        owners: list[int] = []
        row_ids = []
        for prepared in notes:
            stored, note, count = prepared.stored, prepared.stored.note, len(prepared.tokens)
            ids = (note.key, note.fingerprint, note.source, note.note_id, note.patient_id)
            sizes = (first + len(owners), count, prepared.word_count)
            (row_id,) = self._execute(
                "INSERT INTO notes (key, fingerprint, source, note_id, patient_id, date, note_type, encounter_id, "
                "first_sentence, sentence_count, word_count) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                (*ids, note.date, note.note_type, note.encounter_id, *sizes),
            ).fetchone()
            row_ids.append(row_id)
            self._execute(
                "INSERT INTO bodies (id, text, annotation, vectors) VALUES (?, ?, ?, ?)",
                (row_id, zlib.compress(note.text.encode()), stored.annotation, stored.vectors),
            )
            owners += [row_id] * count
        self._execute(
            "INSERT INTO sentences (id, note) SELECT ? + key, value FROM json_each(?)",
            (first, json.dumps(owners)),
        )
        sentences = (sentence for prepared in notes for sentence in prepared.tokens)
        self._connection.executemany(
            "INSERT INTO words (rowid, tokens) VALUES (?, ?)", enumerate(sentences, first)
        )
        if self._has_facts:
            add_facts(self._connection, zip(row_ids, notes, strict=True))
