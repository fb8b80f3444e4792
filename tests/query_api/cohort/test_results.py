"""Counts, attrition, what context kept out, and the sentences behind each patient."""

import math

import pytest

from chartsift import ChartsiftError, QueryError, Workspace
from chartsift.query_api.cohort.evaluation import QueryEvaluator
from tests.notes import index, note

NOTES = [
    note("a", "🙂 Seen today.\r\nShe has gout. Gout again, more gout.", "a1", date="2020-03-01"),
    note("a", "History of gout.", "a2", date="2021-05-02"),
    note("b", "He has gout. He has asthma.", "b1", date="2021"),
    note("c", "She has gout.", "c1"),
    note("denied", "No gout.", "d1", date="2021-01-01"),
    note("hedged", "Possible gout. Her mother has gout.", "h1", date="2021-01-01"),
    note("other", "She has asthma.", "o1", date="2021-01-01"),
]
CODES = """patient_id,code,date,system
a,I63.9,2020-01-01,icd10
b,434.91,2014-01-01,icd9
absent,I63.9,2020-01-01,icd10
"""


@pytest.fixture(scope="module")
def indexed(new_store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    (folder / "codes.csv").write_text(CODES)
    with Workspace(folder / "workspace", new_store()) as workspace:
        index(workspace, *NOTES)
        workspace.index(folder / "codes.csv")
        yield workspace


def test_attrition_goes_criterion_by_criterion(indexed):
    report = indexed.report("gout AND NOT asthma")
    assert (report.patient_count, report.note_count) == (2, 3)
    assert [(step.remaining, step.removed) for step in report.attrition] == [(6, 0), (3, 3), (2, 1)]


def test_those_kept_out_by_context_can_be_seen(indexed):
    (term,) = indexed.report("gout").terms
    assert (term.matched, term.kept_out) == (3, 2)
    assert {reason.context: indexed.cohort(reason.query).patient_ids for reason in term.kept_out_by} == {
        "negated": ["denied"],
        "uncertain": ["hedged"],
    }


def test_a_patient_comes_with_dates_sentences_and_cues(indexed):
    report = indexed.report("gout", limit=1)
    (patient,) = report.patients
    assert (patient.first_date, patient.last_date, patient.sentence_count) == ("2020-03-01", "2021-05-02", 3)
    assert [cue.text for cue in patient.sentences[-1].matches[0].context.cues] == ["History of"]
    assert [each.patient_id for each in indexed.report("gout", limit=5, offset=1).patients] == ["b", "c"]
    assert {period.period: period.notes for period in report.timeline} == dict.fromkeys(
        [None, "2020-03", "2021", "2021-05"], 1
    )


@pytest.mark.parametrize(
    ("query", "patients", "undated"),
    [
        ("gout [from: 2021]", ["a", "b"], 1),
        ("gout [from: 2021-03]", ["a"], 2),
        ("gout [from: 2021-05-02, to: 2021-05-02]", ["a"], 2),
        ("gout [days: 1]", ["a"], 2),
    ],
)
def test_a_note_too_vaguely_dated_is_left_out_and_counted(indexed, query, patients, undated):
    cohort = indexed.cohort(query)
    assert (cohort.patient_ids, cohort.undated) == (patients, undated)
    assert cohort.notices


@pytest.mark.parametrize("query", ["code:I63", "code:i60-i69", "icd9:434.91", 'code:"Cerebral infarction"'])
def test_codes_meet_across_icd_9_and_10(indexed, query):
    assert "b" in indexed.cohort(query).patient_ids
    assert indexed.cohort(f"{query} AND asthma").patient_ids == ["b"]


def test_a_coded_patient_without_notes_is_counted_apart(indexed):
    cohort = indexed.cohort("code:I63")
    assert cohort.patient_ids == ["a", "b"]
    assert "no indexed note, who are left out: 1" in cohort.notices[0]


def test_a_code_that_does_not_exist_is_an_error(indexed):
    with pytest.raises(QueryError, match="no ICD code"):
        indexed.cohort("code:I63.77")


def test_search_ranks_the_cohorts_sentences_by_bm25(indexed):
    result = indexed.search("gout AND NOT asthma", top=2)
    assert (result.total, result.patient_count, len(result.hits)) == (4, 2, 2)
    best = result.hits[0]
    assert NOTES[0]["text"][best.start : best.end] == best.text == "Gout again, more gout."
    sentences, words, holders = 11, 32, 4
    rarity = math.log(1 + (sentences - holders + 0.5) / (holders + 0.5))
    assert best.score == pytest.approx(rarity * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 4 / (words / sentences))))


def test_a_result_comes_from_one_snapshot(workspace):
    index(workspace, note("early", "She has gout."))

    def while_indexing(sources):
        index(workspace, note("late", "He has gout."))
        return QueryEvaluator(sources, "gout OR NOT gout").patients

    assert workspace.user_scope.read(while_indexing) == {"early"}
    assert workspace.cohort("gout").patient_ids == ["early", "late"]


def test_an_empty_index_is_an_error_not_an_empty_cohort(workspace):
    with pytest.raises(ChartsiftError, match="No notes are indexed"):
        workspace.cohort("gout")


def test_a_cohort_of_more_than_ten_thousand_patients_is_exact(workspace, tmp_path):
    texts = {f"{number:05}": "No gout." if number % 25 == 0 else "Has gout." for number in range(10_600)}
    index(workspace, *(note(patient, text, date="2021-01-01") for patient, text in texts.items()))
    affirmed = [patient for patient, text in texts.items() if text == "Has gout."]
    assert len(affirmed) > 10_000
    assert workspace.cohort("gout").patient_ids == affirmed
    assert workspace.cohort("gout [from: 2021]").patient_ids == affirmed
    assert workspace.cohort("NOT gout").patient_count == len(texts) - len(affirmed)
    assert workspace.export("gout", tmp_path / "all.csv", "mentions").row_count == len(affirmed)


def test_a_timeline_counts_the_notes_that_support_the_cohort(embedded):
    dates = ["2021-03-04", "2021-03-20T10:00:00", "2021", None]
    index(
        embedded,
        *(note("a", "Has gout. ER+.", f"a{number}", date=date) for number, date in enumerate(dates)),
        note("a", "Seen in the ER.", "a-other", date="2021-03-05"),
        note("b", "Has gout. ER+.", "b", date="2021-03-06"),
        note("c", "Has gout and asthma. ER+.", "c", date="2021-04-01"),
    )
    for term in ("gout", '"gout"', "ER+", "gout SAME NOTE gout"):
        timeline = embedded.report(f"({term}) AND NOT asthma").timeline
        counts = [(each.period, each.notes, each.patients) for each in timeline]
        assert counts == [(None, 1, 1), ("2021", 1, 1), ("2021-03", 3, 2)], term
