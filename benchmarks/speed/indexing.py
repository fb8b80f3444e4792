"""Whole indexing: read, split, tag, embed and store."""

import hashlib
import json
import math
import os
import shutil
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from unittest import mock

import psutil

import chartsift
from benchmarks.speed import corpus, queries
from benchmarks.speed.bench import CHARTSIFT, ONE_THREAD, Figure, milliseconds, request, run
from chartsift.core.batches import batches
from chartsift.indexer.format.facts import indexed_facts
from chartsift.indexer.format.tokens import sentence_tokens
from chartsift.indexer.store.contract import PreparedNote
from chartsift.indexer.store.opensearch.writer import bulk_actions
from tests.dask_cluster import running_cluster

PEER_NOTES = 400
VARIED_NOTES = 10_000
COPIED_FORWARD = 0.5
LARGER = 10


def _rate(bench, built):
    return bench.notes / built.run.seconds


def _medspacy_rate(bench):
    """Of its pipeline alone, with no entities to judge and without its start-up."""
    texts = [
        note["text"] for note in islice(corpus.read(bench.corpus()), 0, None, bench.notes // PEER_NOTES or 1)
    ]
    printed = subprocess.check_output(
        [bench.peers, Path(__file__).parents[1] / "context_peers.py", "medspaCy"],
        input=json.dumps({"texts": texts, "spans": [[]] * len(texts)}).encode(),
        env=ONE_THREAD,
    )
    return len(texts) / json.loads(printed)["seconds"]


def digest(built):
    hashed = hashlib.sha256()
    with chartsift.Workspace(built.folder, built.store) as workspace, workspace.snapshot() as snapshot:
        for patient in sorted(snapshot.patient_ids()):
            for stored in sorted(snapshot.notes_of(patient), key=lambda stored: stored.note.key):
                hashed.update(stored.note.fingerprint.encode() + stored.annotation + stored.vectors)
    return hashed.hexdigest()


def one_worker(bench):
    peer = _medspacy_rate(bench) if bench.peers else None
    rate = _rate(bench, bench.sqlite)
    yield Figure(
        "Indexing, one core, SQLite", rate, "notes/s", peer, "medspaCy, to split and tag", at_least=15
    )


def _varied(bench, copied=0.0):
    """A smaller corpus for builds that run back to back, so that the machine's speed has little time to drift."""
    notes = min(bench.notes, VARIED_NOTES)
    return notes, bench.corpus(notes, copied)


def _with_processor_seconds(job, *arguments, **options):
    """What the job returns, and the processor time of the processes that it started and waited for."""
    before = os.times()
    result = job(*arguments, **options)
    after = os.times()
    return result, after.children_user + after.children_system - before.children_user - before.children_system


def two_workers(bench):
    notes, plain = _varied(bench)
    one, alone = _with_processor_seconds(bench.build, "one-worker", plain)
    two, together = _with_processor_seconds(bench.build, "two-workers", plain, workers=2)
    assert digest(one) == digest(two), "two workers built another index"
    rates = notes / two.run.seconds, notes / one.run.seconds
    yield Figure("Indexing, two workers", rates[0], "notes/s", rates[1], "one worker", at_least=1.7)
    yield Figure("Their processor time", together, "s", alone, "one worker's")


def copied_forward(bench):
    (notes, plain), (_, copied) = _varied(bench), _varied(bench, COPIED_FORWARD)
    one = notes / bench.build("nothing-copied", plain).run.seconds
    forward = notes / bench.build("copied", copied).run.seconds
    forward *= copied.stat().st_size / plain.stat().st_size  # as notes of the same length
    yield Figure("Indexing, half of each note copied forward", forward, "notes/s", one, "nothing copied")


def _bulk_seconds(bench, bodies):
    """To load finished documents into an index with the same mapping."""
    index = f"{bench.node}/bare-{time.time_ns()}"
    request(index, (Path(__file__).parents[2] / "mappings/opensearch.json").read_bytes(), "PUT")
    began = time.perf_counter()
    for body in bodies:
        assert not request(f"{index}/_bulk", body, kind="x-ndjson")["errors"]
    request(f"{index}/_refresh", method="POST")
    seconds = time.perf_counter() - began
    request(index, method="DELETE")
    return seconds


def _bulk_bodies(built):
    with chartsift.Workspace(built.folder, built.store) as workspace, workspace.snapshot() as snapshot:
        notes = (stored for patient in snapshot.patient_ids() for stored in snapshot.notes_of(patient))
        prepared = (
            PreparedNote(each, sentence_tokens(each), list(indexed_facts(each.facts, each.sentences)))
            for each in notes
        )
        return ["".join(bulk_actions(some).values()).encode() for some in batches(prepared, 500)]


_PROCESS_ONLY = """
import json, sys
from chartsift.indexer.context.tagger import SHIPPED_PROFILE
from chartsift.indexer.format.notes import Note
from chartsift.indexer.ingest.preparation import Preparer, in_batches
from chartsift.ranker.models.compact import SHIPPED_RANKER
from chartsift.terminology.terminology import SHIPPED_TERMINOLOGY
preparer = Preparer(SHIPPED_PROFILE, SHIPPED_RANKER, SHIPPED_TERMINOLOGY)
for batch in in_batches(Note(**json.loads(line)) for line in open(sys.argv[1], encoding="utf-8")):
    preparer.prepare(batch)
"""


def into_opensearch(bench):
    notes = _varied(bench)[1]
    built, ours = _with_processor_seconds(bench.build, "into-opensearch", notes, opensearch=True)
    processing, bare = _with_processor_seconds(run, [sys.executable, "-c", _PROCESS_ONLY, notes])
    beside = processing.seconds + _bulk_seconds(bench, _bulk_bodies(built))
    yield Figure(
        "Indexing into OpenSearch",
        built.run.seconds,
        "s",
        beside,
        "processing plus a bare bulk load",
        at_most=1.2,
    )
    yield Figure("The indexer's processor time for that", ours, "s", bare, "processing alone")


def on_dask(bench):
    """Over TLS, with two workers. Each process counts from its start, and OpenSearch's time is left out."""
    folder, notes = bench.folder / "dask", _varied(bench)[1]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    options = ["--workspace", folder / "workspace", "--store", f"{bench.node}/dask-{time.time_ns()}"]
    with running_cluster(folder) as cluster, mock.patch.dict(os.environ, cluster.client_environment):
        workers = [cluster.add_worker() for _ in range(2)]
        command = [*CHARTSIFT, "index", notes, "--scheduler", cluster.address, *options]
        _, coordinator = _with_processor_seconds(run, command)
        scheduler, *working = (
            sum(psutil.Process(p.pid).cpu_times()[:2]) for p in (cluster.scheduler, *workers)
        )
    whole = coordinator + scheduler + sum(working)
    yield Figure(
        "A cluster load: the coordinator's processor time", coordinator, "s", whole, "the whole", at_most=0.03
    )
    yield Figure("The scheduler's", scheduler, "s", whole, "the whole")


def changed_corpus(bench, share=0.01):
    step = round(1 / share)
    notes = (
        note | {"text": note["text"] + "\n\nAddendum: seen again today."} if number % step == 0 else note
        for number, note in enumerate(corpus.read(bench.corpus()))
    )
    return corpus.write(bench.folder / "changed.jsonl", notes)


def nightly(bench):
    changed = changed_corpus(bench)
    for name, built in (("SQLite", bench.sqlite), ("OpenSearch", bench.opensearch)):
        options = [*built.options, "--snapshot", "--format", "json"]
        night = run([*CHARTSIFT, "index", changed, *options], one_core=not built.store)
        assert json.loads(night.printed)["updated"] == math.ceil(bench.notes / 100)
        run([*CHARTSIFT, "index", bench.corpus(), *options])
        measure = f"A night with 1% changed, {name}"
        yield Figure(measure, night.seconds, "s", built.run.seconds, "a full build", at_most=0.1)


def sizes(bench):
    raw = sum(len(note["text"].encode()) for note in corpus.read(bench.corpus())) / 1e6
    ours = sum(path.stat().st_size for path in (bench.sqlite.folder / "index").iterdir()) / 1e6
    yield Figure("Store size, SQLite", ours, "MB", raw, "the raw text", at_most=5.5)
    request(f"{bench.opensearch.store}/_flush", method="POST")
    stored = request(f"{bench.opensearch.store}/_stats/store")["_all"]["primaries"]["store"]["size_in_bytes"]
    yield Figure("Store size, OpenSearch", stored / 1e6, "MB", raw, "the raw text", at_most=7)


def scale(bench):
    small, large = bench.sqlite, bench.kept("large", bench.corpus(LARGER * bench.notes))
    at, beside = f"at {LARGER * bench.notes:,} notes", f"at {bench.notes:,}"
    each = [
        1000 * seconds / bench.notes
        for seconds in (large.run.processor_seconds / LARGER, small.run.processor_seconds)
    ]
    yield Figure(f"Processor time a note {at}", each[0], "ms", each[1], beside, at_most=1.3)
    yield Figure(
        f"Indexer's memory {at}", large.run.megabytes, "MB", small.run.megabytes, beside, at_most=1.1
    )
    with chartsift.Workspace(large.folder, "") as one, chartsift.Workspace(small.folder, "") as other:
        times = milliseconds([queries.asks(one), queries.asks(other)], repeats=4, percentile=95)
    yield Figure(f"Evidence p95 {at}", times[0], "ms", times[1], beside)
    yield from queries.cohorts_in_sqlite(large, f"SQLite {at}")
