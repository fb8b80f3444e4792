import json
from dataclasses import asdict

import pytest
from opensearchpy import OpenSearch

from chartsift import Workspace
from chartsift.indexer.store.info import INDEX_FORMAT
from chartsift.query_api.admin.users import Directory, hashed
from chartsift.query_api.labelling.results import read_results
from chartsift.query_api.labelling.rounds import Rounds
from chartsift.query_api.patients.prepared import read_prepared
from chartsift.query_api.security.roles import Role, Viewer
from tests.notes import index, note


def holds(now, then):
    """All that was there still is. A result may have gained fields."""
    if isinstance(then, dict):
        return all(holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def assert_same_index(workspace, answers):
    assert {query: workspace.cohort(query).patient_ids for query in answers["cohorts"]} == answers["cohorts"]
    for stored in answers["notes"]:
        # The label on c1 now overrides its tags: see test_format1_labels.py.
        then = {k: v for k, v in stored.items() if (stored["note_id"], k) != ("c1", "contexts")}
        assert holds(asdict(workspace.note(stored["patient_id"], stored["note_id"])), then)
    assert workspace.evidence("A", "anemia").hits[0].text == "Hgb 7.2."


def assert_same_work(workspace, answers):
    patient = workspace.patient("100")
    assert (patient.patient_id, patient.name, patient.birth_date) == ("A", "Test Aa", "1950-02-03")
    assert workspace.patient("RETIRED").patient_id == "C"
    assert workspace.lists.get("trial").patient_ids == ["A", "B", "C"]
    assert workspace.saved.get("effusions").query == '"pleural effusion"'
    verdicts = [(r.patient_id, r.verdict, r.comment) for r in workspace.reviews.of("effusions")]
    assert sorted(verdicts) == [("A", "include", "seen on film"), ("C", "exclude", "")]
    sample = workspace.reviews.sample("effusions")
    assert (sorted(sample.patient_ids), sample.precision) == (["A", "C"], 0.5)
    fellow = workspace.seen_by(Viewer("fellow", "trial", Role.RESEARCHER))
    assert [each.name for each in fellow.saved.all()] == ["own"]
    users = [(user.name, user.role, user.study, user.disabled) for user in workspace.users.all()]
    assert users == [
        ("admin", "admin", None, False),
        ("fellow", "researcher", "trial", False),
        ("left", "clinician", None, True),
    ]
    assert Directory(workspace.folder).holder(hashed(answers["token"])).name == "fellow"
    assert workspace.labels.counts().annotators == {"admin": 1}
    assert len(read_results(Rounds(workspace.user_scope)).references) == 1
    assert [(each.name, each.diagnoses) for each in read_prepared(workspace.folder)] == [
        ("Chest", ["pneumonia"])
    ]
    assert workspace.cohort("wet chest").patient_ids[0] == "A"
    assert workspace.audit.verify().events > answers["audit_events"]
    assert len(workspace.audit.search(patient_id="M100", action="cohort").events) == 1


def assert_same_facts(workspace, answers):
    now = {
        "fact_cohorts": {query: workspace.cohort(query).patient_ids for query in answers["fact_cohorts"]},
        "searches": {query: list(map(asdict, workspace.search(query).hits)) for query in answers["searches"]},
        "overviews": {who: asdict(workspace.overview(who)) for who in answers["overviews"]},
    }
    for name, found in now.items():
        assert holds(json.loads(json.dumps(found)), answers[name]), name
    scores = {hit.text: hit.score for hit in workspace.evidence("A", "anemia").hits}
    assert scores == pytest.approx(answers["evidence"], abs=1e-3)


def test_it_opens_whole_and_answers_as_it_did(archive, released, answers):
    if archive.name != "format1":
        assert_same_facts(released, answers)
    assert_same_index(released, answers)
    assert_same_work(released, answers)
    assert released.verify().ok


def test_it_goes_on_loading_under_its_opt_outs_and_merges(archive, kind, released):
    unchanged = note("C", "No pleural effusion. Café-au-lait spots.", "c1")
    report = index(released, unchanged, *(note(who, "Gout. No rash.") for who in ("OPTED", "RETIRED", "E")))
    assert (report.added, report.unchanged) == (2, 1)
    assert released.cohort("gout AND negated:rash").patient_ids == ["C", "E"]
    if kind == "opensearch":  # the release that made it could not read the new notes, so must refuse it
        url, _, alias = released.status().store.rpartition("/")
        with OpenSearch(url) as client, released.snapshot() as snapshot:
            (mapping,) = (each["mappings"] for each in client.indices.get_mapping(index=alias).values())
            assert mapping["_meta"]["chartsift"]["format"] == INDEX_FORMAT
            assert (f"format{snapshot.info.format}", mapping["dynamic"]) == (archive.name, "strict")
    if archive.name == "format1":  # once is enough, since OpenSearch takes half a minute to erase
        released.opt_out("E")
        assert released.cohort("any:gout").patient_ids == ["C"]


def test_it_rolls_back_rebuilds_and_backs_up(released, answers, tmp_path):
    released.rollback()
    assert_same_index(released, answers)
    released.rebuild()
    assert_same_work(released, answers)
    assert released.cohort('"pleural effusion"').patient_ids == ["A", "C"]
    released.backup(tmp_path / "backup.zip")
    with Workspace(tmp_path / "restored", "") as restored:
        restored.restore(tmp_path / "backup.zip", no_later_opt_outs=True)
        assert restored.status().notes == released.status().notes


def test_its_backup_restores_into_either_store(archive, workspace):
    answers = json.loads((archive / "answers.json").read_bytes())["sqlite"]
    workspace.restore(archive / "backup.zip", no_later_opt_outs=True)
    assert workspace.status().notes == 113
    assert workspace.cohort('"pleural effusion"').patient_ids == ["A", "C"]
    assert_same_work(workspace, answers)


@pytest.mark.parametrize("archive", ["format1"], indirect=True)
def test_its_ranker_scores_as_it_did(archive):
    from chartsift.ranker.icd.question import Question
    from chartsift.ranker.models.loading import load_ranker

    scores = json.loads((archive / "answers.json").read_bytes())["sqlite"]["evidence"]
    model = load_ranker(archive / "ranker")
    found = model.score(Question("anemia"), model.embed(list(scores)))
    assert found.tolist() == pytest.approx(list(scores.values()), abs=1e-4)


def test_its_profile_tags_as_it_did(archive):
    import chartsift

    for stored in json.loads((archive / "answers.json").read_bytes())["sqlite"]["notes"]:
        if (archive.name, stored["note_id"]) == ("format2", "c1"):
            continue  # as its label corrected it
        spans = [(each["start"], each["end"]) for each in stored["contexts"]]
        found = chartsift.tag(stored["text"], spans, profile=archive / "profile")
        assert holds(
            [json.loads(json.dumps(asdict(each))) for each in found],
            [c["context"] for c in stored["contexts"]],
        )
