"""Both stores against a brute-force oracle, over random facts."""

import math
import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chartsift.indexer.facts.findings.records import FindingWord
from chartsift.indexer.facts.records import Fact, Quantity, StatedDate
from chartsift.indexer.format.facts import Bound, Dating, FactTerm, indexed_facts
from chartsift.indexer.format.notes import Note
from chartsift.indexer.format.terms import ContextFilter
from chartsift.indexer.format.tokens import with_tokens
from chartsift.indexer.store.contract import PreparedNote
from chartsift.indexer.store.info import IndexInfo
from chartsift.indexer.store.opensearch.store import OpenSearchStore
from chartsift.indexer.store.sqlite.store import SqliteStore
from chartsift.indexer.text.sentences import Sentence
from chartsift.indexer.text.tags import ALL_AXES, AXIS_COUNT, Axis

KEYS = ["pain", "left", "ms", "MS", "c_1", 'a"b', "é", "x:y", "or", "a", "b"]
LARGE_CLASS = frozenset(["pain", "é", *(f"kind{number}" for number in range(1200))])
SECTIONS = ["", "plan", "findings"]
TEXT = "Pain in the left leg. " * 3
SENTENCES = [Sentence(22 * number, 22 * number + 21, name) for number, name in enumerate(SECTIONS)]


def random_fact(chance, sentence):
    at = SENTENCES[sentence].start
    words = [
        FindingWord(at, at + 4, ("pain",)[: chance.randrange(2)]),
        FindingWord(at + 12, at + 16, tuple(chance.sample(KEYS, 2))),
    ]
    low, day = chance.choice([-math.inf, -1, 0.1, 2]), chance.randrange(4)
    high = chance.choice([2, 2.5, math.inf])
    dating = chance.choice(list(Dating))
    return Fact(
        sentence,
        *chance.choice(words)[:2],
        words=tuple(chance.sample(words, chance.randrange(3))),
        keys=frozenset(chance.sample(KEYS, chance.randint(1, 4))),
        axes=sum(1 << bit for bit in range(AXIS_COUNT) if chance.random() < 0.15),
        side=chance.choice(["", "left"]),
        concept=chance.choice([None, "c_1"]),
        lasting=chance.random() < 0.2,
        is_undated=dating is Dating.UNDATED,
        stated_date=StatedDate(day, day + chance.randrange(2), 1, 2, False)
        if dating is Dating.STATED
        else None,
        quantity=chance.choice([None, Quantity(low, high, low * 10, high * 10, "mm", "cm", "size", 1, 2)]),
    )


def prepared(note_id, patient_id, facts):
    stored, tokens = with_tokens(Note(note_id, patient_id, TEXT), SENTENCES, [], bytes(3), facts)
    return PreparedNote(stored, tokens, list(indexed_facts(facts, SENTENCES)))


def new_index(address, folder):
    store = OpenSearchStore(address) if address else SqliteStore(folder / "index")
    info = IndexInfo("one", "owner", "profile", "ranker", 1, "int8", terminology="terminology")
    store.create(info)
    store.promote(info)
    return store, info


@pytest.fixture(scope="module")
def corpus(new_store, tmp_path_factory):
    """Some notes are written twice and some deleted, so that a stale posting would show."""
    chance, notes = random.Random(3), {}
    store, info = new_index(new_store(), tmp_path_factory.mktemp("facts"))
    with closing(store):
        with store.writer(info) as writer:
            for numbers in (range(200), range(1, 200, 2)):
                for number in numbers:
                    facts = [
                        random_fact(chance, s)
                        for s in sorted(chance.choices(range(3), k=chance.randrange(5)))
                    ]
                    notes[f"n{number}"] = (f"p{chance.randrange(120)}", facts)
                writer.put([prepared(f"n{number}", *notes[f"n{number}"]) for number in numbers])
            writer.delete([Note(f"n{number}", *notes.pop(f"n{number}")).key for number in range(180, 200)])
            writer.flush()
            assert [fault for fault in writer.faults() if "health" not in fault] == []
        with store.snapshot(info) as snapshot:
            yield snapshot, notes


def test_facts_come_back_as_they_were_stored(corpus):
    snapshot, notes = corpus
    assert {s.note.note_id: (s.note.patient_id, list(s.facts)) for s in snapshot.notes()} == notes
    for stored in snapshot.notes():
        facts = notes[stored.note.note_id][1]
        assert stored.facts.with_any_key({"pain", "é"}) == [
            fact for fact in facts if fact.keys & {"pain", "é"}
        ]
        assert stored.facts.of_sentence(1) == [fact for fact in facts if fact.sentence == 1]


def test_the_totals_follow_replacements_and_deletions(corpus):
    snapshot, notes = corpus
    assert snapshot.patient_ids() == {patient_id for patient_id, _ in notes.values()}
    assert snapshot.totals() == (len(notes), 3 * len(notes), 15 * len(notes))


def in_context(required, forbidden, lasts):
    def holds(fact):
        goes_on = fact.lasting or fact.axes & Axis.ONGOING or not fact.axes & Axis.HISTORICAL
        return not required & ~fact.axes and not forbidden & ~required & fact.axes and (goes_on or not lasts)

    return lambda term: term.in_context(ContextFilter(required, forbidden & ~required, lasts)), holds


CONDITIONS = st.one_of(
    st.builds(in_context, st.sampled_from([0, 0, 1, 32, 65]), st.integers(0, ALL_AXES), st.booleans()),
    st.sampled_from(
        [
            (lambda t: t.in_sections(["plan"]), lambda f: f.sentence == 1),
            (lambda t: t.outside_sections(["plan", "findings"]), lambda f: f.sentence == 0),
            (lambda t: t.lacking("MS", "b"), lambda f: not f.keys & {"MS", "b"}),
            (lambda t: t.dated(Dating.NOTE), lambda f: not (f.is_undated or f.stated_date)),
            (lambda t: t.dated(Dating.UNDATED), lambda f: f.is_undated),
            (lambda t: t.bounded(Bound("low", 0.1)), lambda f: f.quantity and f.quantity.low >= 0.1),
            (lambda t: t.bounded(Bound("high", most=2)), lambda f: f.quantity and f.quantity.high <= 2),
            (lambda t: t.bounded(Bound("low"), Bound("high")), lambda f: f.quantity),
            (
                lambda t: t.bounded(Bound("written_high", 21, 25)),
                lambda f: f.quantity and f.quantity.high == 2.5,
            ),
            (
                lambda t: t.bounded(Bound("first_day", 1), Bound("last_day", most=2)),
                lambda f: f.stated_date and f.stated_date.first >= 1 and f.stated_date.last <= 2,
            ),
        ]
    ),
)
CLAUSES = st.frozensets(st.sampled_from([*KEYS, "absent"]), max_size=5) | st.just(LARGE_CLASS)
ASKED = st.tuples(st.lists(CLAUSES, min_size=1, max_size=2), st.lists(CONDITIONS, max_size=2))


@settings(max_examples=40)
@given(st.lists(ASKED, min_size=1, max_size=2))
def test_a_store_finds_the_facts_that_the_oracle_finds(corpus, asked):
    snapshot, notes = corpus
    terms = []
    for clauses, conditions in asked:
        terms.append(FactTerm(tuple(clauses)))
        for narrowed, _ in conditions:
            terms[-1] = narrowed(terms[-1])
    found = Counter(
        (patient_id, note_id, fact.sentence)
        for note_id, (patient_id, facts) in notes.items()
        for fact in facts
        if any(
            all(clause & fact.keys for clause in clauses) and all(holds(fact) for _, holds in conditions)
            for clauses, conditions in asked
        )
    )
    owners = Counter(patient_id for patient_id, _ in {place[:2] for place in found})

    assert snapshot.patients_matching(terms) == owners
    assert {header.note_id for header in snapshot.headers_matching(terms)} == {place[1] for place in found}
    some = {f"p{number}" for number in range(0, 120, 2)}
    theirs = {place[:2] for place in found if place[0] in some}
    assert {(each.patient_id, each.note_id) for each in snapshot.headers_matching(terms, some)} == theirs
    months = [("", len(theirs), len(some & owners.keys()))] * bool(theirs)
    assert snapshot.months_matching(terms, some) in (None, months)
    counted = snapshot.sentences_matching(terms)
    assert sorted(snapshot.sentences_matching(terms, None, some)) == sorted(
        each for each in counted if each.patient_id in some
    )
    assert {(each.patient_id, each.note_id, each.sentence): each.facts for each in counted} == found
    assert snapshot.sentence_shapes(terms) == Counter((count, 5) for count in found.values())
    assert sorted(snapshot.sentences_matching(terms, [(2, 5)])) == sorted(
        each for each in counted if each.facts == 2
    )
    assert {each.word_count for each in counted} <= {5}
    assert found == Counter(
        (stored.note.patient_id, stored.note.note_id, fact.sentence)
        for stored in snapshot.notes_matching(terms, set(owners))
        for fact in indexed_facts(stored.facts, stored.sentences)
        if any(term.accepts(fact) for term in terms)
    )


def test_a_note_can_have_more_facts_than_opensearch_allows_by_default(new_store, tmp_path):
    facts = [Fact(0, 0, 4, (), frozenset([f"key{number}"]), 0) for number in range(10_050)]
    store, info = new_index(new_store(), tmp_path)
    with closing(store):
        with store.writer(info) as writer:
            assert writer.put([prepared("n", "p", facts)]) == {}
        with store.snapshot(info) as snapshot:
            assert snapshot.patients_matching([FactTerm((frozenset(["key10049"]),))]) == {"p": 1}


def test_a_large_load_leaves_sqlite_one_segment_to_search(tmp_path):
    store, info = new_index("", tmp_path)
    with store.writer(info) as writer:
        for batch in range(3):
            own = ([Fact(0, 0, 4, (), frozenset(["pain", f"key{batch}.{n}"]), 0)] for n in range(400))
            writer.put([prepared(f"{batch}.{n}", "p", facts) for n, facts in enumerate(own)])
        writer.flush()
        assert writer.faults() == []
    with closing(sqlite3.connect(tmp_path / "index" / "one.sqlite")) as database:
        assert database.execute("SELECT count(DISTINCT segid) FROM fact_keys_idx").fetchone() == (1,)
    with store.snapshot(info) as snapshot:
        assert snapshot.patients_matching([FactTerm((frozenset(["pain"]),))]) == {"p": 1200}
