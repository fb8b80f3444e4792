"""What a profile would change, and the jobs that the admin page starts."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from chartsift import ChartsiftError
from chartsift.indexer.context.profile import SHIPPED_PROFILE
from chartsift.query_api.security.roles import ForbiddenError
from chartsift.query_api.tuning.profile_jobs import JobKind, ProfileJobs
from tests.notes import index, note
from tests.query_api.labelling.annotating import command, label, seen_by

NOTES = [
    note("p1", "Exam gainsays pneumonia.", "n1"),
    note("p2", "Exam gainsays pneumonia.", "n2"),
    note("labelled", "Exam gainsays pneumonia.", "n3"),
    note("plain", "She has pneumonia.", "n4"),
]


@pytest.fixture
def profile(tmp_path):
    folder = shutil.copytree(SHIPPED_PROFILE, tmp_path / "profile")
    with (folder / "negated.cues.txt").open("a") as cues:
        cues.write("gainsays\n")
    return folder


def test_a_preview_changes_nothing_and_says_what_activation_then_does(workspace, profile):
    index(workspace, *NOTES)
    label(workspace, NOTES[2], "pneumonia", [])
    workspace.lists.from_ids("trial", ["p2", "plain"])
    member = seen_by(workspace, "member", study="trial")
    for queries in (workspace, member):
        queries.saved.save("cases", "pneumonia")

    preview = workspace.profiles.preview(profile)
    assert [(each.before, each.after, each.mentions) for each in preview.changes] == [([], ["negated"], 2)]
    assert [each.mention.text for each in preview.mentions] == ["pneumonia"]
    cohorts = [(each.study, each.before, each.after, each.leaving) for each in preview.cohorts]
    assert cohorts == [(None, 4, 2, ["p1", "p2"]), ("trial", 2, 1, ["p2"])]
    assert workspace.cohort("pneumonia").patient_count == 4
    with pytest.raises(ForbiddenError):
        member.profiles.last_preview()

    assert workspace.activate_profile(profile).processed == 0
    assert workspace.cohort("pneumonia").patient_ids == ["labelled", "plain"]


def test_an_opt_out_reaches_a_preview_and_discarding_leaves_no_index(embedded, profile):
    index(embedded, *NOTES)
    embedded.saved.save("cases", "pneumonia")
    assert "cases: 4 -> 1 patients, 0 join, 3 leave" in command(embedded, "context", "preview", profile)

    embedded.opt_out("labelled")
    assert embedded.profiles.last_preview().cohorts[0].leaving == ["p1", "p2"]
    assert b"labelled" not in (embedded.folder / "labels.sqlite").read_bytes().replace(b"labelled_at", b"")
    assert embedded.status().warnings
    assert ProfileJobs(embedded.user_scope).discard().previewed is None
    assert embedded.status().warnings == []


def test_a_preview_gives_way_to_an_opt_out_and_then_goes_on(embedded, profile):
    index(embedded, *NOTES)
    embedded.saved.save("cases", "pneumonia")
    opt_outs = []

    def progress(*_):
        if not opt_outs:
            opt_outs.append(other.submit(embedded.opt_out, "p1"))
            while not (embedded._index.home._is_held("waiting") or opt_outs[0].done()):
                time.sleep(0.01)

    with ThreadPoolExecutor(1) as other:
        preview = embedded.profiles.preview(profile, progress=progress)
    assert opt_outs[0].result().notes == 1
    assert preview.cohorts[0].leaving == ["labelled", "p2"]


def test_one_job_runs_at_a_time_and_one_whose_process_is_gone_has_stopped(embedded):
    index(embedded, *NOTES)
    jobs = ProfileJobs(embedded.user_scope)
    with jobs.begun(JobKind.LEARN):
        assert jobs.status().job.state == "running"
        with pytest.raises(ChartsiftError, match="Another job is under way"):
            jobs.start(JobKind.ROLLBACK)
        assert jobs.stop().job.state == jobs.report("Learning") == "stopping"
    assert jobs.status().job.state == "stopped"
    with pytest.raises(ChartsiftError, match="Learn one first"), jobs.begun(JobKind.ACTIVATE):
        pass


def test_a_job_that_fails_says_why(embedded):
    index(embedded, *NOTES)
    jobs = ProfileJobs(embedded.user_scope)
    jobs.start(JobKind.LEARN)
    while (job := jobs.status().job).state == "running":
        time.sleep(0.1)
    assert job.state == "failed" and "no labels to learn from" in job.step
