"""An opt-out that comes between a search and the saving of what it found."""

import pytest

from chartsift import UnknownPatientError
from chartsift.indexer.workspace.rules import Rules
from chartsift.indexer.workspace.side_tables import SideTables
from tests.notes import index, note
from tests.query_api.labelling.annotating import label, new_round, record

GOUT = note("leaves", "She has gout.", "n1")


def test_a_patient_who_opts_out_during_a_search_is_not_saved(embedded, monkeypatch):
    index(embedded, GOUT, note("stays", "He has gout.", "n2"))
    embedded.saved.save("gout", "gout")
    store = embedded.user_scope.index.store
    read = store.read

    def overtaken(job, **_):
        monkeypatch.undo()
        return read(lambda snapshot: (snapshot.patient_ids(), embedded.opt_out("leaves"), job(snapshot))[2])

    monkeypatch.setattr(store, "read", overtaken)
    assert embedded.saved.rerun("gout").patient_ids == ["stays"]
    assert not SideTables(embedded.folder).mentioned(["leaves"])
    assert embedded.saved.rerun("gout").gone == []


def test_nothing_is_saved_of_an_opt_out_whose_notes_are_not_deleted_yet(embedded):
    index(embedded, GOUT, note("stays", "He has gout.", "n2"), *record("leaves"), *record("stays"))
    rules = Rules(embedded.folder)
    rules.bar(["leaves"])
    rules.save()

    assert embedded.lists.from_query("gout", "gout").patient_ids == ["stays"]
    assert embedded.saved.save("gout", "gout").patient_count == 1
    assert embedded.reviews.draw_sample("gout", 5).population == 1
    assert embedded.reviews.draw_near_misses("gout", 5, coded="gout").patient_ids == []
    new_round(embedded)
    with pytest.raises(UnknownPatientError):
        label(embedded, GOUT, "gout", ["negated"])
    assert SideTables(embedded.folder).mentioned(["leaves", "stays"]) == {"stays"}
