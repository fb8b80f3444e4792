"""A label overrides its own mention in every answer, on both stores."""

import json
import random
from collections import Counter
from dataclasses import replace
from itertools import product
from operator import methodcaller
from pathlib import Path

import pytest

from chartsift import Workspace
from chartsift.core.words import find_words
from chartsift.indexer.format.facts import FactTerm, indexed_facts
from chartsift.indexer.format.matching import tagged_sentences
from chartsift.indexer.format.terms import Term
from chartsift.indexer.text.sections import AXES
from chartsift.indexer.text.tags import ALL_AXES
from chartsift.query_api.cohort.evaluation import QueryEvaluator
from chartsift.query_api.security.roles import ForbiddenError
from chartsift.query_api.view.corrections import snapshot
from chartsift.query_api.view.corrections.extent import Extent
from chartsift.query_api.view.index_view import header_of
from tests.notes import index, note
from tests.query_api.labelling.annotating import command, label, seen_by

TEXTS = {
    "plain": "There is a small left pleural effusion.",
    "denied": "No pleural effusion or pneumothorax.",
    "twice": "There is a pneumothorax. The pneumothorax is large.",
    "valves": "There is mitral and tricuspid regurgitation.",
    "migraine": "She has migraine without aura.",
    "afebrile": "He is afebrile.",
    "stroke": "History of stroke.",
    "drug": "She takes warfarin. She is allergic to penicillin.",
    "nodule": "There is an 8 mm lung nodule.",
    "heart": "The ejection fraction is 30%.",
    "smoker": "He smokes 1 ppd.",
}
NOTES = {who: note(who, text, who, date="2021-03-04") for who, text in TEXTS.items()}
NOTES["second"] = note(
    "plain", "Pleural effusion is possible. Warfarin was stopped.", "second", date="2022-01-01"
)


@pytest.fixture(scope="module")
def indexed(new_store, tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("corrections") / "workspace", new_store()) as workspace:
        index(workspace, *NOTES.values())
        yield workspace


@pytest.fixture
def site(indexed):
    yield indexed
    remove_all(indexed)


def remove_all(workspace):
    for own in workspace.labels.own(100).labels:
        workspace.labels.remove(own.patient_id, own.note_id, own.start, own.end)


def finds(workspace, who, query):
    found = who in workspace.cohort(query).patient_ids
    assert found == (who in {hit.patient_id for hit in workspace.search(query, top=100).hits})
    return found


# The note, the words labelled and their axes; then queries that gain the patient, lose them, and keep them.
CASES = [
    (
        "denied",
        "effusion",
        [],
        ["pleural effusion", '"pleural effusion"'],
        ["negated:effusion"],
        ["negated:pneumothorax"],
    ),
    (
        "plain",
        "effusion",
        ["negated"],
        ["negated:left pleural effusion", 'negated:"left pleur*"'],
        ["left effusion"],
        [],
    ),
    ("denied", "pleural", [], ["pleural effusion"], [], ["negated:pneumothorax"]),
    ("twice", "pneumothorax", ["uncertain"], ["uncertain:pneumothorax"], [], ["pneumothorax"]),
    ("valves", "mitral", ["negated"], [], ["mitral regurgitation"], ["tricuspid regurgitation"]),
    (
        "valves",
        "tricuspid regurgitation",
        ["negated"],
        [],
        ["tricuspid regurgitation"],
        ["mitral regurgitation"],
    ),
    ("migraine", "migraine without aura", ["historical"], ["historical:migraine"], [], ["negated:aura"]),
    ("afebrile", "afebrile", ["historical"], ["historical:negated:fever"], [], ["negated:fever"]),
    (
        "stroke",
        "stroke",
        [],
        ["stroke [occurred: 2021]"],
        ["historical:stroke", "stroke [occurred: undated]"],
        ["stroke"],
    ),
    ("drug", "warfarin", ["ended"], ["ended:anticoagulant"], ["current:warfarin [latest]"], ["warfarin"]),
    ("drug", "penicillin", [], ["penicillin"], ["penicillin allergy"], ["current:warfarin"]),
    ("nodule", "nodule", ["other_person"], ["family:lung nodule > 6 mm"], ["lung nodule > 6 mm"], []),
    ("heart", "30", ["hypothetical"], ["hypothetical:EF < 40"], ["EF < 40"], []),
    ("smoker", "smokes 1 ppd", ["other_person"], [], ["current smoker"], []),
]


@pytest.mark.parametrize(("who", "words", "axes", "gained", "lost", "kept"), CASES)
def test_a_label_changes_its_mention_and_no_other(site, who, words, axes, gained, lost, kept):
    def found():
        return {query for query in (*gained, *lost, *kept) if finds(site, who, query)}

    assert found() == {*lost, *kept}
    assert label(site, NOTES[who], words, axes).state == "differs"
    assert found() == {*gained, *kept}


def test_a_correction_is_shown_counted_and_undone(site, tmp_path):
    label(site, NOTES["denied"], "pneumothorax", ["uncertain"])
    label(site, NOTES["stroke"], "stroke", [])
    label(site, NOTES["nodule"], "nodule", [])

    (hit,) = site.search("uncertain:pneumothorax").hits
    assert (hit.matches[0].context.corrected, hit.matches[0].context.cues) == (True, ())
    assert not site.search("negated:effusion").hits[0].matches[0].context.corrected
    assert not site.search("nodule").hits[0].matches[0].context.corrected
    assert site.evidence("denied", "pneumothorax").hits[0].stance == "uncertain"
    assert (11, True) in [
        (each.start, each.context.corrected) for each in site.note("stroke", "stroke").contexts
    ]
    written = site.export("any:pneumothorax", tmp_path / "rows.jsonl", "mentions")
    rows = map(json.loads, (tmp_path / "rows.jsonl").read_text().splitlines())
    assert Counter((row["patient_id"], row["corrected"]) for row in rows) == {
        ("denied", True): 1,
        ("twice", False): 2,
    }
    about = json.loads(Path(written.about_path).read_bytes())
    assert about["corrections"] == {"corrected": 2, "corrected_in_cohort": 1, "disputed": 0}

    remove_all(site)
    assert site.cohort("negated:pneumothorax").patient_ids == ["denied"]


def test_the_overview_follows_a_label(site):
    assert site.overview("drug").allergies
    label(site, NOTES["drug"], "penicillin", ["negated", "allergy"])
    assert not site.overview("drug").allergies


def test_a_query_corrects_only_the_notes_that_it_could_be_about(site, monkeypatch):
    label(site, NOTES["stroke"], "stroke", ["uncertain"])
    monkeypatch.setattr(snapshot, "corrected_annotation", None)
    assert site.cohort('warfarin OR "pleural effusion"').patient_ids == ["drug", "plain"]


def random_label(chance):
    who = chance.choice(sorted(NOTES))
    text = NOTES[who]["text"]
    start, _ = chance.choice(find_words(text))
    ends = [end for _, end in find_words(text, start, text.index(".", start))]
    return who, start, chance.choice(ends[:3]), chance.sample(list(AXES), chance.randrange(3))


TERMS = [
    *("pleural effusion", '"pleural effusion"', "left effusion", "pneumo*", "regurgitation", "aura", "fever"),
    *("stroke", "anticoagulant", "penicillin", "lung nodule > 6 mm", "EF < 40", '"is"', "tobacco use"),
]
PREFIXES = ["", "negated:", "uncertain:", "family:", "historical:", "current:", "ended:", "allergy:"]
QUERIES = [*map("".join, product(PREFIXES, TERMS)), "current smoker", "never smoker"]


@pytest.fixture(scope="module")
def store_terms(indexed):
    def planned(view):
        evaluations = (QueryEvaluator(view, query) for query in QUERIES)
        terms = (each.searches.of(each.wanted_mentions[0]).terms for each in evaluations)
        return [[term.loosened if isinstance(term, Term) else term for term in own] for own in terms]

    return indexed.user_scope.read(planned)


def matching_facts(stored, terms):
    facts = indexed_facts(stored.facts, stored.sentences)
    return Counter(f.sentence for f in facts if any(isinstance(t, FactTerm) and t.accepts(f) for t in terms))


def holds(stored, terms):
    phrases = [term for term in terms if isinstance(term, Term)]
    return matching_facts(stored, terms) or any(s.find(t) for s in tagged_sentences(stored) for t in phrases)


@pytest.mark.parametrize("seed", range(6))
def test_every_answer_is_that_of_reading_all_the_corrected_notes(site, store_terms, seed):
    chance = random.Random(seed)

    def check(view):
        corrected, notes = view._snapshot, [n for who in TEXTS for n in view.notes_of(who)]
        tagged = list(corrected.uncorrected.notes())
        changed = [t for t in store_terms if _holders(notes, t) != _holders(tagged, t)]
        for terms in [*chance.sample(changed, min(len(changed), 8)), *chance.sample(store_terms, 3)]:
            expected = [stored for stored in notes if holds(stored, terms)]
            assert corrected.headers_matching(terms) == {header_of(stored.note) for stored in expected}
            assert corrected.patients_matching(terms) == Counter(
                stored.note.patient_id for stored in expected
            )
            one = {chance.choice(notes).note.patient_id}
            theirs = {header_of(stored.note) for stored in expected if stored.note.patient_id in one}
            assert corrected.headers_matching(terms, one) == theirs
            months = corrected.months_matching(terms, one)
            assert months is None or sum(month.notes for month in months) == len(theirs)
            read = [stored for stored in corrected.notes_matching(terms, TEXTS) if holds(stored, terms)]
            assert Counter(read) == Counter(replace(stored, vectors=b"") for stored in expected)
            if facts := [term for term in terms if isinstance(term, FactTerm)]:
                assert sorted(each[2:] for each in corrected.sentences_matching(facts)) == sorted(
                    (stored.note.note_id, number, len(tagged_sentences(stored)[number].forms), count)
                    for stored in notes
                    for number, count in matching_facts(stored, facts).items()
                )

    for who, start, end, axes in (random_label(chance) for _ in range(10)):
        place = NOTES[who]["patient_id"], who, start, end
        site.labels.put(*place, site.labels.mention(*place, NOTES[who]["text"][start:end]).version, axes)
        # The latest label holds for its own words, whatever came before.
        notes = site.user_scope.read(methodcaller("notes_of", place[0]))
        (stored,) = (each for each in notes if each.note.note_id == who)
        assert Extent(stored, start, end).is_tagged(sum(AXES[axis] for axis in axes), ALL_AXES), (place, axes)
    site.user_scope.read(check)


def _holders(notes, terms):
    return {stored.note.key for stored in notes if holds(stored, terms)}


def test_a_label_holds_through_upkeep_until_its_note_changes(workspace, tmp_path):
    written, other = NOTES["denied"], note("survivor", "Seen again.")
    index(workspace, written, other)
    with workspace._index.home.sole_writer():
        label(workspace, written, "pneumothorax", [])
        assert workspace.cohort("pneumothorax").patient_ids == ["denied"]

    workspace.rebuild()
    index(workspace, written | {"note_type": "letter"})
    assert workspace.cohort("pneumothorax").patient_ids == ["denied"]
    workspace.rollback()
    workspace.merge("denied", "survivor")
    assert workspace.cohort("pneumothorax").patient_ids == ["survivor"]
    workspace.backup(tmp_path / "backup.zip")
    with Workspace(tmp_path / "restored", "") as restored:
        restored.restore(tmp_path / "backup.zip", no_later_opt_outs=True)
        assert restored.cohort("pneumothorax").patient_ids == ["survivor"]

    index(workspace, written | {"text": written["text"] + " Addendum."})
    assert (workspace.cohort("pneumothorax").patient_ids, workspace.labels.counts().stale) == ([], 1)


def test_where_users_disagree_the_tagger_stands_until_an_admin_decides(embedded):
    written = NOTES["denied"]
    index(embedded, written)
    first, second = seen_by(embedded, "first"), seen_by(embedded, "second")
    label(first, written, "pleural", [])
    assert label(second, written, "effusion", ["uncertain"]).state == "disputed"
    assert embedded.cohort("negated:effusion").patient_count == 1

    (dispute,) = embedded.labels.corrections("disputed").corrections
    mention = dispute.mention
    assert (mention.text, [each.annotator for each in dispute.labels]) == (
        "pleural effusion",
        ["first", "second"],
    )
    place = "denied", "denied", mention.start, mention.end
    with pytest.raises(ForbiddenError):
        first.labels.decide(*place, mention.version, [])
    command(embedded, "labels", "decide", *place, "uncertain")
    assert embedded.cohort("uncertain:effusion").patient_count == 1
    assert "first: affirmed (overruled)" in command(embedded, "labels", "list")
    assert label(seen_by(embedded, "third"), written, "effusion", ["negated"]).state == "overruled"
    assert {m.contexts["uncertain"] for m in embedded.labels.mentions().mentions} == {True}
    (event,) = embedded.audit.search(action="label.decide", patient_id="denied").events
    assert event.details["axes"] == ["uncertain"]

    command(embedded, "labels", "decide", *place, "--undo")
    assert (embedded.cohort("negated:effusion").patient_count, embedded.labels.counts().disputed) == (1, 3)


def test_a_confined_users_label_changes_only_their_studys_results(embedded):
    written = NOTES["denied"]
    index(embedded, written)
    for study in ("one", "two"):
        embedded.lists.from_ids(study, ["denied"])
    member, outsider = seen_by(embedded, "member", study="one"), seen_by(embedded, "outsider", study="two")

    def counts(query):
        return [each.cohort(query).patient_count for each in (member, outsider, embedded)]

    mention = label(member, written, "pneumothorax", [])
    assert counts("pneumothorax") == [1, 0, 0]
    assert outsider.labels.counts().annotators == {}
    assert embedded.labels.corrections("study").total == 1
    label(embedded, written, "effusion", [])
    label(member, written, "effusion", ["negated"])
    assert counts("effusion") == [0, 1, 1]

    embedded.labels.decide("denied", "denied", mention.start, mention.end, mention.version, [])
    assert (counts("pneumothorax"), embedded.labels.corrections("study").total) == ([1, 1, 1], 0)
