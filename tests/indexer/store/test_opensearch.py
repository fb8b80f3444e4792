"""What only the OpenSearch store does: brief jobs, counts on the node, pages, shards and merges."""

import random
import uuid
from collections import Counter
from contextlib import closing

import pytest
from opensearchpy import OpenSearch

from chartsift.indexer.facts.records import Fact
from chartsift.indexer.format.facts import FactTerm
from chartsift.indexer.store.info import IndexInfo
from chartsift.indexer.store.opensearch import groups, shapes, snapshot, writer
from chartsift.indexer.store.opensearch.settings import OpenSearchSettings
from chartsift.indexer.store.opensearch.store import OpenSearchStore
from tests.indexer.store.test_fact_oracle import prepared

INFO = IndexInfo("one", "owner", "profile", "ranker", 1, "int8", terminology="terminology")
PAIN, RASH = ([FactTerm((frozenset([key]),))] for key in ("pain", "rash"))


def facts(key, *sentences):
    return [Fact(sentence, 0, 4, (), frozenset([key]), 0) for sentence in sorted(sentences)]


def put(store, *notes):
    with store.writer(INFO) as open_writer:
        assert open_writer.put([prepared(*note) for note in notes]) == {}


@pytest.fixture(scope="module")
def sharded(opensearch_url):
    """Notes of different shards share their numbers."""
    chance = random.Random(5)
    sentences = {f"n{n}": chance.choices(range(3), k=chance.randrange(1, 5)) for n in range(60)}
    address = f"{opensearch_url}/test-{uuid.uuid4().hex}"
    with closing(OpenSearchStore(address, OpenSearchSettings(shards=3))) as store:
        store.create(INFO)
        store.promote(INFO)
        put(store, *((name, f"p{name}", facts("pain", *own)) for name, own in sentences.items()))
        keys = ([f"key{n}", f"key{chance.randrange(60)}"] for n in range(60))
        put(store, *((f"k{n}", f"q{n % 9}", facts(a, 0) + facts(b, 1)) for n, (a, b) in enumerate(keys)))
        yield store, Counter((name, sentence) for name, own in sentences.items() for sentence in own)


@pytest.mark.parametrize("way", ["one pass", "two passes", "no scripts"])
def test_sentences_of_a_shape_are_found_in_every_shard(sharded, way, monkeypatch):
    store, expected = sharded
    monkeypatch.setattr(shapes, "_NOTES_PER_SHAPE", 1 if way == "two passes" else 1000)
    if way == "no scripts":
        monkeypatch.setattr(shapes, "_COUNT", "refused()")
    with store.snapshot(INFO) as held:
        counted = held.sentence_shapes(PAIN)
        found = {(each.note_id, each.sentence) for each in held.sentences_matching(PAIN, [(2, 5)])}
    assert counted == (None if way == "no scripts" else Counter((n, 5) for n in expected.values()))
    assert found == {place for place, count in expected.items() if count == 2}


@pytest.mark.parametrize("way", ["few parts", "many parts", "no scripts", "no scores"])
def test_groups_asked_together_have_their_own_answers(sharded, way, monkeypatch):
    store, chance = sharded[0], random.Random(2)
    terms = [FactTerm((frozenset([f"key{n}"]),)) for n in range(8 if way == "few parts" else 60)]
    asked = [tuple(chance.sample(terms, 1 + len(terms) // 8)) for _ in range(20)]
    if way.startswith("no"):
        script = groups._GROUPS_OF_A_NOTE.replace(
            "_score.intValue()", "0" if way == "no scores" else "refused()"
        )
        monkeypatch.setattr(groups, "_GROUPS_OF_A_NOTE", script)
    with store.snapshot(INFO) as held:
        alone = list(map(held.patients_matching, asked))
        held.ask_ahead(asked, None)
        assert held._ahead.keys() == (set() if way.startswith("no") else set(asked))
        assert list(map(held.patients_matching, asked)) == alone
    assert all(alone)


def test_more_patients_than_one_answer_holds_are_paged(sharded, monkeypatch):
    def job(held):
        held.ask_ahead([PAIN, RASH], None)
        return held.patients_matching(PAIN)

    store, expected = sharded
    monkeypatch.setattr(snapshot, "_ROWS_PER_PAGE", 25)
    monkeypatch.setattr(snapshot, "_MOST_BUCKETS", 30)
    assert store.read(job, is_brief=True) == {f"p{name}": 1 for name, _ in expected}


def test_more_terms_than_one_query_holds_are_all_asked(sharded):
    store, expected = sharded
    terms = [
        FactTerm((frozenset([f"a{n}", "b"]), frozenset("cd")), frozenset([f"e{n}", "f"])) for n in range(500)
    ]
    with store.snapshot(INFO) as held:
        held.ask_ahead([[*terms[n : n + 100], *PAIN] for n in range(0, 500, 100)], None)
        found = [held.patients_matching([*some, *PAIN]) for some in (terms, terms[:100])]
    assert found == [{f"p{name}": 1 for name, _ in expected}] * 2


def test_a_brief_job_that_asks_twice_still_sees_one_moment(sharded):
    store, runs = sharded[0], []

    def job(held):
        runs.append(held.patients_matching(RASH))
        if len(runs) == 1:
            put(store, ("changing", "after", facts("rash", 0)))
        return runs[-1], {header.patient_id for header in held.headers_matching(RASH)}

    put(store, ("changing", "before", facts("rash", 0)))
    assert store.read(job, is_brief=True) == ({"after": 1}, {"after"})
    assert runs == [{"before": 1}, {"after": 1}]


def test_only_a_large_load_ends_with_a_merge(sharded, opensearch_url, monkeypatch):
    def segments():
        with OpenSearch(opensearch_url) as client:
            reply = client.indices.stats(index=store.name.rpartition("/")[2], metric="segments")
        return reply["_all"]["primaries"]["segments"]["count"]

    store = sharded[0]
    monkeypatch.setattr(writer, "_DOCUMENTS_WORTH_MERGING", 1)
    monkeypatch.setattr(writer, "_LEASE_SECONDS", 0)
    put(store, *((f"few{n}", "p", []) for n in range(5)))
    assert segments() > 3
    put(store, *((f"many{n}", "p", []) for n in range(60)))
    assert segments() == 3
