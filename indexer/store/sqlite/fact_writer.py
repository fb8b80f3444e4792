"""Adding and removing the facts of notes, within the writer's transaction."""

import sqlite3
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter

import numpy as np

from chartsift.indexer.format.facts import Numbers, indexed_facts
from chartsift.indexer.format.notes import StoredNote
from chartsift.indexer.store.contract import PreparedNote
from chartsift.indexer.store.sqlite.fact_query import fact_rows
from chartsift.indexer.store.sqlite.fact_runs import note_runs, sentence_runs

_PATIENT = "SELECT id FROM patients WHERE patient_id = ?"


def add_facts(connection: sqlite3.Connection, notes: Iterable[tuple[int, PreparedNote]]) -> None:
    """Each note comes with its row id."""
    (last,) = connection.execute("SELECT last_fact FROM totals").fetchone()
    owners, sentences, keys, numbers = [], [], [], []
    for row_id, prepared in notes:
        first, facts = last + 1, prepared.facts
        (owner,) = connection.execute(_PATIENT, (prepared.stored.note.patient_id,)).fetchone()
        owners.append((first, first + len(facts), row_id, owner))
        keys += fact_rows(first, facts)
        numbers += [(fact_id, *fact.numbers) for fact_id, fact in enumerate(facts, first) if fact.numbers]
        for sentence, own in groupby(map(attrgetter("sentence"), facts)):
            first, last = last + 1, last + len(list(own))
            sentences.append((first, last + 1, sentence, prepared.tokens[sentence].count(" ")))
    connection.execute("UPDATE totals SET last_fact = ?", (last,))
    connection.executemany(
        "INSERT INTO fact_ranges (note, first_fact) VALUES (?, ?)", [(own[2], own[0]) for own in owners]
    )
    note_runs(connection).add(np.array(owners))
    sentence_runs(connection).add(np.array(sentences))
    connection.executemany(
        f"INSERT INTO fact_numbers (id, {', '.join(Numbers._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?)", numbers
    )
    connection.executemany("INSERT INTO fact_keys (rowid, keys) VALUES (?, ?)", keys)


def remove_facts(connection: sqlite3.Connection, row_id: int, stored: StoredNote) -> range:
    """Returns their ids, for `clear_runs`."""
    (first,) = connection.execute("SELECT first_fact FROM fact_ranges WHERE note = ?", (row_id,)).fetchone()
    connection.executemany(
        "INSERT INTO fact_keys (fact_keys, rowid, keys) VALUES ('delete', ?, ?)",
        fact_rows(first, list(indexed_facts(stored.facts, stored.sentences))),
    )
    own = range(first, first + len(stored.facts))
    connection.execute("DELETE FROM fact_numbers WHERE id >= ? AND id < ?", (own.start, own.stop))
    connection.execute("DELETE FROM fact_ranges WHERE note = ?", (row_id,))
    return own
