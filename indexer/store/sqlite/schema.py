"""The tables of one generation's file, and the step that brings a file of format 1 or 2 up to them."""

import logging
import sqlite3
from hashlib import sha256
from importlib.resources import files

import numpy as np

from chartsift.indexer.store.sqlite.fact_runs import integers, note_runs, sentence_runs

_VERSION = 3
"""Formats 1 and 2 left the file's `user_version` at 0."""
_FACTS_AT_ONCE = 1 << 20
_MANY_NOTES = 50_000
_OLD_SENTENCES = (
    "SELECT group_concat(printf('%d,%d,%d,%d', last_fact - fact_count + 1, last_fact + 1, sentence, word_count)) "
    "FROM (SELECT last_fact, fact_count, sentence, word_count FROM fact_sentences "
    "WHERE last_fact >= ? AND last_fact < ? ORDER BY last_fact)"
)
# A note's run is taken to reach the next note's, since the facts between them are gone.
_OLD_NOTES = (
    "SELECT first_fact, lead(first_fact, 1, ? + 1) OVER (ORDER BY first_fact, note), note, patients.id "
    "FROM fact_ranges JOIN notes ON notes.id = note JOIN patients USING (patient_id) ORDER BY first_fact, note"
)

_log = logging.getLogger("chartsift")


def fingerprint() -> str:
    return sha256((_script("sqlite") + _script("sqlite_lookups")).encode()).hexdigest()[:16]


def create(connection: sqlite3.Connection) -> None:
    connection.executescript(_script("sqlite"))
    upgrade(connection)


def upgrade(connection: sqlite3.Connection) -> None:
    """In one transaction, so that a kill leaves the old format whole. No note is read."""
    with connection:
        connection.executescript(f"BEGIN IMMEDIATE; {_script('sqlite_lookups')}")
        if is_current(connection):  # another process held the lock first
            return
        last_fact = last_id(connection, "fact_sentences")
        ((notes,),) = connection.execute(
            "INSERT INTO totals (notes, sentences, words, last_fact) "
            "SELECT count(*), total(sentence_count), total(word_count), ? FROM notes RETURNING notes",
            (last_fact,),
        )
        if notes >= _MANY_NOTES:
            _log.warning("Upgrading an index of %s notes, once. Other commands wait for it.", f"{notes:,}")
        connection.execute("INSERT INTO patients (patient_id) SELECT DISTINCT patient_id FROM notes")
        if last_fact:
            _fill_runs(connection, last_fact)
        connection.execute("DROP TABLE IF EXISTS fact_sentences")
        connection.execute(f"PRAGMA user_version = {_VERSION}")


def last_id(connection: sqlite3.Connection, table: str) -> int:
    """The highest that the table has ever held."""
    query = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = ?"
    return int(connection.execute(query, (table,)).fetchone()[0])


def _fill_runs(connection: sqlite3.Connection, last_fact: int) -> None:
    note_runs(connection).add(np.fromiter(connection.execute(_OLD_NOTES, (last_fact,)), (np.int64, 4)))
    for start in range(0, last_fact + 1, _FACTS_AT_ONCE):
        (listed,) = connection.execute(_OLD_SENTENCES, (start, start + _FACTS_AT_ONCE)).fetchone()
        sentence_runs(connection).add(integers(listed))


def is_current(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("PRAGMA user_version").fetchone()[0] == _VERSION)


def _script(name: str) -> str:
    return files("chartsift.mappings").joinpath(f"{name}.sql").read_text("utf-8")
