"""An opt-out erases the person meant, or the run fails."""

import json
from contextlib import ExitStack

import pytest

from chartsift import ChartsiftError, Workspace
from chartsift.indexer.workspace.patients import PatientTable
from chartsift.indexer.workspace.side_tables import SideTables
from tests.indexer.maintenance.keeping import command, export, files_holding, found, hl7_merge, ward
from tests.notes import index, note, write_notes

CONFIG = 'workspace = "state"\nopt_outs = "list.csv"\n[sources.default]\npaths = ["export/*"]\n'
IDS = ["0101", "0102", "0103"]


@pytest.mark.parametrize("is_loaded", [True, False])
@pytest.mark.parametrize(
    ("mrns", "listed", "erased", "error"),
    [
        pytest.param(None, "MRN\n0101\n", {"0101"}, "", id="the ids are MRNs"),
        pytest.param(None, "MRN\nM1\n", set(), "cannot be checked", id="no MRN is known"),
        pytest.param("M1 M2 M3", "patient_id,mrn\n0101,\n,M2\n", {"0101", "0102"}, "", id="either column"),
        pytest.param("M1 M2 M3", "PAT_ID,Patient MRN\nother,M2\n", {"0102"}, "", id="only the MRN is ours"),
        pytest.param("M1 M2 M3", "patient_id,name\n0101,\n,Ann\n", {"0101"}, "line 3: the row", id="no id"),
        pytest.param("0102 M2 M3", "mrn\n0102\n", {"0101"}, "", id="an MRN that is also an id"),
        pytest.param("0102 M2 M3", "patient_id\n0102\n", {"0102"}, "", id="an id that is also an MRN"),
        pytest.param("M1 M2 M3", "mrn\n0102\n", set(), "", id="the MRN of someone who is not here"),
        pytest.param("M1 M2 M3", "101\n0103\n", {"0103"}, "leading zeros", id="saved by a spreadsheet"),
    ],
)
def test_a_list_does_the_same_every_night(tmp_path, is_loaded, mrns, listed, erased, error):
    (tmp_path / "export").mkdir()
    (tmp_path / "nightly.toml").write_text(CONFIG)
    write_notes(tmp_path / "export/notes.jsonl", [note(each, "Has cough.", each) for each in IDS])
    if mrns:
        rows = (f"{each},{mrn}\n" for each, mrn in zip(IDS, mrns.split(), strict=True))
        (tmp_path / "export/patients.csv").write_text("patient_id,mrn\n" + "".join(rows))
    with Workspace(tmp_path / "state") as workspace:
        if is_loaded:
            workspace.index(tmp_path / "export")
        (tmp_path / "list.csv").write_text(listed)
        for _ in range(2):
            ended = command("nightly", tmp_path / "nightly.toml")
            assert set(found(workspace, "cough")) == set(IDS) - erased
            assert (ended.status, error in ended.err) == (1 if error else 0, True)
            assert ("matches no patient" in ended.err) == (not erased)


def with_mrns(workspace, rows):
    path = workspace.folder.parent / "patients.csv"
    path.write_text(f"patient_id,mrn\n{rows}")
    return workspace.index([export(workspace, ward(4)), path])


@pytest.mark.parametrize(
    ("rows", "listed", "message"),
    [
        ("p0,p1\n", "p1\np3\n", "one patient's id and another's MRN"),
        ("p0,M\np1,M\n", "mrn,patient_id\nM,\n,p3\n", "several patients have this MRN"),
        ("p0,M0\np1,M1\n", "mrn,patient_id\nM0,p1\n,p3\n", "its MRN another's"),
        ("p0,M0\n", "mrn,patient_id\np1,\n,p3\n", "whose MRN is not on record"),
    ],
)
def test_an_entry_in_doubt_erases_no_one_and_the_others_apply(embedded, tmp_path, rows, listed, message):
    with_mrns(embedded, rows)
    (tmp_path / "list.csv").write_text(listed)
    with pytest.raises(ChartsiftError, match=f"line [12]: .*{message}"):
        embedded.opt_out(file=tmp_path / "list.csv")
    assert found(embedded, "cough") == ["p0", "p1", "p2"]


def test_an_id_that_turns_out_to_be_an_mrn_too_is_reported_until_its_kind_is_given(embedded):
    embedded.opt_out("p1")
    assert with_mrns(embedded, "p0,p1\n").is_partial
    embedded.opt_out("p1", kind="patient_id")
    assert not with_mrns(embedded, "p0,p1\n").is_partial
    embedded.opt_out("p1", kind="mrn")
    assert found(embedded, "cough") == ["p2", "p3"]
    with pytest.raises(ChartsiftError, match="Nothing was withdrawn"):
        embedded.opt_in("p1")
    embedded.opt_in("p1", kind="mrn")
    with_mrns(embedded, "p0,p1\n")
    assert found(embedded, "cough") == ["p0", "p2", "p3"]


def test_a_retired_id_is_not_taken_for_an_mrn(embedded):
    with_mrns(embedded, "p0,M0\np1,M1\np2,p0\n")
    embedded.merge("p0", "p1")
    embedded.opt_out("p0", kind="mrn")
    with_mrns(embedded, "p0,M0\np1,M1\np2,p0\n")
    assert found(embedded, "cough") == ["p1", "p3"]


def test_an_mrn_reaches_a_named_source_whose_ids_are_mrns(embedded):
    embedded.opt_out("p0", kind="mrn")
    index(embedded, *ward(3), source="rad")
    embedded.opt_out("p1", kind="mrn")
    assert found(embedded, "cough") == ["rad:p2"]


def test_a_retired_id_is_not_merged_a_second_time(embedded):
    index(embedded, *ward(3))
    embedded.merge("p0", "p1")
    with pytest.raises(ChartsiftError, match="already been merged"):
        embedded.merge("p0", "p2")
    assert embedded.opt_out("p0").notes == 2
    assert found(embedded, "cough") == ["p2"]


def test_a_source_that_merges_an_id_anew_takes_its_notes_along(embedded, tmp_path):
    index(embedded, *ward(2), note("p2", "Has cough."), note("p0", "Has asthma."))
    for survivor in ("p1", "p2"):
        embedded.index(hl7_merge(tmp_path / "merge.hl7", ("p0", survivor)))
        assert found(embedded, "asthma") == [survivor]


def test_a_merge_with_an_opt_out_is_refused_or_announced_and_its_undo_frees_the_other(embedded, tmp_path):
    index(embedded, *ward(3))
    embedded.opt_out("p0")
    for pair in (("p0", "p1"), ("p1", "p0")):
        with pytest.raises(ChartsiftError, match="would erase"):
            embedded.merge(*pair)
    assert "erased too: 1" in embedded.index(hl7_merge(tmp_path / "merge.hl7", ("p0", "p1"))).warnings[0]
    embedded.opt_out("p0")
    embedded.unmerge("p0", "p1")
    index(embedded, *ward(3))
    assert found(embedded, "cough") == ["p1", "p2"]


def test_a_long_search_neither_fails_an_opt_out_nor_keeps_the_text(embedded, tmp_path, monkeypatch, caplog):
    """The search has the index open to the end, and the patient table until it has been waited for."""

    def purge(tables):
        monkeypatch.setattr("time.sleep", lambda _: reading.close())
        real_purge(tables)

    real_purge = SideTables.purge
    monkeypatch.setattr("chartsift.core.sqlite._SILENT_SECONDS", 0)
    monkeypatch.setattr(SideTables, "purge", purge)
    (tmp_path / "patients.csv").write_text("patient_id,name,sex\nleaver,xxgname,f\n")
    embedded.index([export(embedded, [*ward(2), note("leaver", "Has qzxword.")]), tmp_path / "patients.csv"])
    with embedded.snapshot() as searching, ExitStack() as reading:
        reading.enter_context(PatientTable(embedded.folder).view())
        assert embedded.opt_out("leaver").notes == 1
        assert files_holding(embedded.folder, "qzxword", "xxgname") == []
        assert len(searching.patient_ids()) == 3
        assert "patients.sqlite. Waiting up to 30 minutes" in caplog.text
    assert index(embedded, *ward(3)).added == 1
    assert (embedded.verify().ok, embedded.status().warnings) == (True, [])


def test_a_rejected_file_is_not_named_where_its_path_may_hold_an_id(embedded, tmp_path):
    for patient, content in (("MRN7001", b"Has cough."), ("MRN7002", b"Has \xff\xfe cough.")):
        (tmp_path / "notes" / patient).mkdir(parents=True)
        (tmp_path / "notes" / patient / "a.txt").write_bytes(content)
    load = ("index", tmp_path / "notes", "--path-pattern", "{patient_id}/*", "--workspace", embedded.folder)
    ended = command(*load, "--format", "json")
    assert (json.loads(ended.out)["rejected"], "MRN7002" in ended.out + ended.err) == (1, False)
    assert files_holding(embedded.folder / "quarantine", "mrn7002/a.txt")
    embedded.opt_out("MRN7002")
    command(*load)
    assert files_holding(embedded.folder / "quarantine", "mrn7002") == []
