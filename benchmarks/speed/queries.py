"""Evidence and cohorts, beside the least that each engine could be asked."""

import json
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import partial

from opensearchpy import OpenSearch

import chartsift
from benchmarks.speed.bench import CHARTSIFT, Figure, milliseconds, request, run
from benchmarks.speed.corpus import LONG_PATIENTS
from chartsift.indexer.format.tokens import forms_of

DIAGNOSES = [
    *["stroke", "congestive heart failure", "pulmonary embolism", "lung cancer", "low back pain"],
    *["normal pressure hydrocephalus", "type 2 diabetes", "CKD", "left knee osteoarthritis", "pneumonia"],
]
COHORTS = {
    "a rare term": (["sarcoidosis"], []),
    "a common term": (["pain"], []),
    "three criteria": (["chest pain", "hypertension"], ["diabetes"]),
}
FACTS = {
    "A described finding": "left knee pain",
    "A value range": "hemoglobin 8..12",
    "A class of over 1,000 kinds": "cancer",
}
COMMON_TERM = "pain"
_ANSWERING = """
import json, sys, chartsift
with chartsift.Workspace(sys.argv[1], "") as workspace:
    for line in sys.stdin:
        call, query = json.loads(line)
        print(getattr(workspace, call)(query).patient_count, flush=True)
"""


def asks(workspace):
    return [partial(workspace.evidence, patient, each) for each in DIAGNOSES for patient in LONG_PATIENTS]


def evidence(bench):
    url, _, alias = bench.opensearch.store.rpartition("/")
    client = OpenSearch(url)

    def fetch(patient):
        query = {"bool": {"filter": {"term": {"patient_id": patient}}}}
        body = {"query": query, "size": 10_000, "docvalue_fields": ["annotation_values", "vectors"]}
        assert client.search(index=alias, body=body)["hits"]["hits"]

    bare = [partial(fetch, patient) for _ in DIAGNOSES for patient in LONG_PATIENTS]
    for name, built in (("SQLite", bench.sqlite), ("OpenSearch", bench.opensearch)):
        with chartsift.Workspace(built.folder, built.store) as workspace:
            ours, beside = milliseconds([asks(workspace), bare], repeats=4, percentile=95)
        measure = f"Evidence, 10,000 sentences, p95, {name}"
        yield Figure(measure, ours, "ms", beside, "a bare OpenSearch fetch", at_most=3)


def _stems(term):
    return [forms_of(word).stem for word in term.split()]


def _count_in_sqlite(connection, wanted, unwanted):
    patients = """SELECT DISTINCT patient_id FROM words CROSS JOIN sentences ON sentences.id = words.rowid
        CROSS JOIN notes ON notes.id = sentences.note WHERE words MATCH ?"""
    combined = " INTERSECT ".join([patients] * len(wanted)) + f" EXCEPT {patients}" * len(unwanted)
    phrases = [" + ".join(f'"{stem}|" *' for stem in _stems(term)) for term in wanted + unwanted]
    return connection.execute(f"SELECT count(*) FROM ({combined})", phrases).fetchone()[0]


def _count_in_opensearch(client, alias, wanted, unwanted):
    def patients(term):
        pages = {"size": 10_000, "sources": [{"id": {"terms": {"field": "patient_id"}}}]}
        query = {"bool": {"filter": {"match_phrase": {"tokens": " ".join(_stems(term))}}}}
        body, found = {"query": query, "size": 0, "aggs": {"ids": {"composite": pages}}}, set()
        while True:
            page = client.search(index=alias, body=body, request_cache=False)["aggregations"]["ids"]
            found.update(bucket["key"]["id"] for bucket in page["buckets"])
            if len(page["buckets"]) < pages["size"]:
                return found
            pages["after"] = page["after_key"]

    return len(set.intersection(*map(patients, wanted)).difference(*map(patients, unwanted)))


def _query(wanted, unwanted, written="{}"):
    return " AND ".join([*map(written.format, wanted), *(f"NOT {written.format(term)}" for term in unwanted)])


def _cohorts(built, name, count):
    with chartsift.Workspace(built.folder, built.store) as workspace:
        for kind, terms in COHORTS.items():
            assert 0 < workspace.cohort(_query(*terms, 'any:"{}"')).patient_count <= 1.1 * count(*terms)
            jobs = [[partial(workspace.cohort, _query(*terms))], [partial(count, *terms)]]
            ours, beside = milliseconds(jobs, repeats=25)
            yield Figure(f"Cohort, {kind}, {name}", ours, "ms", beside, "a context-blind count", at_most=2)


def cohorts_in_sqlite(built, name="SQLite"):
    (path,) = (built.folder / "index").glob("*.sqlite")
    with closing(sqlite3.connect(path)) as connection:
        yield from _cohorts(built, name, partial(_count_in_sqlite, connection))


def cohorts(bench):
    yield from cohorts_in_sqlite(bench.sqlite)
    url, _, alias = bench.opensearch.store.rpartition("/")
    _without_request_cache(bench.opensearch)
    yield from _cohorts(bench.opensearch, "OpenSearch", partial(_count_in_opensearch, OpenSearch(url), alias))


def _without_request_cache(built):
    """The benchmark repeats its queries, as users seldom do."""
    request(f"{built.store}/_settings", {"index.requests.cache.enable": False}, "PUT")


def facts(bench):
    _without_request_cache(bench.opensearch)
    for name, built in (("SQLite", bench.sqlite), ("OpenSearch", bench.opensearch)):
        with chartsift.Workspace(built.folder, built.store) as workspace:
            assert all(workspace.cohort(query).patient_count for query in FACTS.values())
            calls = [partial(workspace.cohort, query) for query in (COMMON_TERM, *FACTS.values())]
            calls.append(partial(workspace.search, COMMON_TERM))
            common, *times = milliseconds([[call] for call in calls], repeats=15)
        for measure, ours in zip([*FACTS, "The top 20 sentences of a common term"], times, strict=True):
            yield Figure(f"{measure}, {name}", ours, "ms", common, "the cohort of a common term", at_most=3)


@contextmanager
def _answering(python, folder):
    """Each release answers in a process of its own, away from this checkout, so that both pay the same to be asked."""
    command = [*python, "-c", _ANSWERING, folder.absolute()]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=folder
    ) as process:

        def ask(call, query):
            print(json.dumps([call, query]), file=process.stdin, flush=True)
            assert int(process.stdout.readline()) > 0

        yield ask


def against_baseline(bench):
    if not bench.baseline:
        return
    python, folder = shlex.split(bench.baseline), bench.folder / "baseline"
    if not folder.exists():
        run(
            [
                *python,
                "-m",
                "chartsift",
                "index",
                bench.corpus().absolute(),
                "--workspace",
                folder.absolute(),
            ],
            cwd=bench.folder,
        )
    with _answering([sys.executable], bench.sqlite.folder) as ours, _answering(python, folder) as theirs:
        for call in ("cohort", "report", "search"):
            for kind, terms in COHORTS.items():
                times = milliseconds(
                    [[partial(ask, call, _query(*terms))] for ask in (ours, theirs)], repeats=5
                )
                yield Figure(
                    f"`{call}`, {kind}, SQLite",
                    times[0],
                    "ms",
                    times[1],
                    "the earlier release",
                    at_most=1 / 3,
                )


def startup(bench):
    commands = {
        "`chartsift --help`": ([*CHARTSIFT, "--help"], 2),
        "A first cohort on the command line": ([*CHARTSIFT, "cohort", "stroke", *bench.sqlite.options], 5),
        "A first evidence on the command line": (
            [*CHARTSIFT, "evidence", LONG_PATIENTS[0], "stroke", *bench.sqlite.options],
            5,
        ),
    }
    bare = partial(run, [sys.executable, "-c", "import numpy, flask"])
    for measure, (command, most) in commands.items():
        ours, beside = milliseconds([[partial(run, command)], [bare]], repeats=5)
        yield Figure(measure, ours, "ms", beside, "importing numpy and flask", at_most=most)
