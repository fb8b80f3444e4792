"""The arrays that lead from a fact to its note and sentence, against a dict."""

import random
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from chartsift.indexer.store.sqlite import schema
from chartsift.indexer.store.sqlite.fact_runs import FactRuns


@pytest.mark.parametrize("seed", range(10))
def test_runs_that_cross_blocks_are_added_and_cleared(seed):
    chance, expected, held, end = random.Random(seed), {}, [], 1
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        schema.create(connection)

        def runs():
            return FactRuns(connection, "note_runs", "notes, patients", 8)

        for _ in range(30):
            added = []
            for _ in range(chance.randrange(4)):
                facts = range(end, end := end + chance.choice([0, 1, 2, 7, 8, 20]))
                values = chance.randrange(1, 200), chance.choice([0, 255, 256, 1 << 16, 1 << 40])
                added.append((facts.start, facts.stop, *values))
                held.append(facts)
                expected |= dict.fromkeys(facts, values)
            runs().add(np.array(added))
            removed = [held.pop(chance.randrange(len(held))) for _ in range(len(held) // 3)]
            runs().clear(removed)
            expected |= {fact: (0, 0) for facts in removed for fact in facts}
            found = runs().of(np.arange(1, end))
            assert dict(enumerate(zip(*found, strict=True), 1)) == expected

        runs().clear(held)
        assert connection.execute("SELECT count(*) FROM note_runs").fetchone() == (0,)
