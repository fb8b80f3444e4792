"""A SQLite index of format 2 gets the tables of format 3 when it is first opened."""

import json
import shutil
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from chartsift.indexer.format.facts import FactTerm
from chartsift.indexer.format.tokens import sentence_tokens
from chartsift.indexer.store.info import INDEX_FORMAT, StoreError
from chartsift.indexer.store.sqlite.store import SqliteStore
from tests.released.conftest import format2  # noqa: F401


@pytest.fixture
def folder(format2, tmp_path):  # noqa: F811
    return shutil.copytree(format2 / "sqlite" / "index", tmp_path / "index")


def check_every_fact(snapshot):
    notes = list(snapshot.notes())
    expected = Counter(
        (stored.note.patient_id, stored.note.source, stored.note.note_id, fact.sentence, tokens.count(" "))
        for stored in notes
        for fact in stored.facts
        if fact.keys and (tokens := sentence_tokens(stored)[fact.sentence])
    )
    keys = frozenset(key for stored in notes for fact in stored.facts for key in fact.keys)
    found = {each[:-1]: each.facts for each in snapshot.sentences_matching([FactTerm((keys,))])}
    assert found == expected != {}
    assert snapshot.totals() == snapshot.totals({stored.note.patient_id for stored in notes})


def test_several_readers_may_be_the_first(folder):
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: SqliteStore(folder).read(check_every_fact), range(3)))


def test_it_is_stamped_so_that_the_earlier_release_refuses_it(folder):
    store = SqliteStore(folder)
    before = store.info()
    store.read(check_every_fact)
    records = json.loads((folder / "generations.json").read_bytes())
    assert {record["format"] for record in records.values()} == {INDEX_FORMAT}
    assert (store.info(), before.format) == (before, 2)


def test_an_upgrade_that_fails_changes_nothing(folder):
    store = SqliteStore(folder)
    with closing(sqlite3.connect(folder / f"{store.info().generation}.sqlite")) as database:
        database.execute("ALTER TABLE fact_sentences RENAME word_count TO hidden")
        before = database.execute("SELECT sql FROM sqlite_schema").fetchall()
        with pytest.raises(StoreError):
            store.read(check_every_fact)
        assert database.execute("SELECT sql FROM sqlite_schema").fetchall() == before
        database.execute("ALTER TABLE fact_sentences RENAME hidden TO word_count")
    store.read(check_every_fact)
