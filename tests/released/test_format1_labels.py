import sqlite3
from contextlib import closing

import pytest

from chartsift.query_api.security.roles import Role, Viewer

pytestmark = pytest.mark.parametrize("archive", ["format1"], indirect=True)


def test_its_label_corrects_results_and_says_nothing_of_status(released):
    assert released.cohort('historical:"spots"').patient_ids == ["C"]
    released.rebuild()
    assert released.cohort("historical:spots").patient_ids == ["C"]
    (mention,) = released.labels.mentions().mentions
    assert list(mention.contexts) == ["negated", "uncertain", "historical", "hypothetical", "other_person"]


def test_its_label_by_a_confined_user_holds_in_their_study_only(released):
    with closing(sqlite3.connect(released.folder / "labels.sqlite")) as connection, connection:
        connection.execute("UPDATE context_labels SET annotator = 'fellow'")
    fellow = released.seen_by(Viewer("fellow", "trial", Role.RESEARCHER))
    assert [each.cohort('historical:"spots"').patient_ids for each in (fellow, released)] == [["C"], []]
