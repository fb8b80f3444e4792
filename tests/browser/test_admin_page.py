"""The admin's job."""

import re
from datetime import date

from playwright.sync_api import expect

from tests.browser.actions import button, note, open_patient, patient_count, run_query, submit_dialog
from tests.query_api.labelling.annotating import label, seen_by

NOTES = [note("n1", "A", "Gout."), note("n2", "B", "Gout."), note("n3", "", "Whose is this?")]


def test_an_admin_sees_the_index_and_its_rejected_rows(serve, page, assert_accessible):
    serve(NOTES).open(page, "admin")
    expect(page.locator(".admin .figures dd")).to_contain_text(["2", "2", "2"])
    expect(page.locator(".admin .figures")).to_contain_text("Newest export")
    expect(page.locator(".admin .facts")).to_contain_text(re.compile(r"Terminology\w+ \(shipped\)"))
    expect(page.get_by_role("row", name="Partial")).to_contain_text("2 added")
    assert_accessible()
    button(page, "1 rejected row").click()
    expect(page.get_by_role("dialog").get_by_role("cell")).to_contain_text(["notes.jsonl", "3", "patient"])


def test_an_admin_lets_a_researcher_in_audits_them_and_revokes_their_token(serve, page, assert_accessible):
    site = serve(NOTES)
    site.workspace.lists.from_ids("trial", ["B"])
    site.open(page, "admin")
    page.get_by_role("tab", name="Users").click()
    button(page, "Add a user").click()
    page.get_by_label("Role").select_option("researcher")
    page.get_by_label("Confined to").select_option("trial")
    submit_dialog(page, "Save", Name="analyst")
    button(page, "Issue a token").click()
    submit_dialog(page, "Issue", Label="laptop")
    token = page.get_by_label("Token", exact=True).input_value()
    page.keyboard.press("Escape")
    expect(page.get_by_role("row", name="analyst")).to_contain_text("never used")
    assert token not in page.content()
    assert_accessible()

    button(page, "Sign out").click()
    page.get_by_label("Access token").fill(token)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Study: trial")).to_be_visible()
    page.get_by_role("link", name="Cohort").click()
    run_query(page, "gout")
    expect(patient_count(page)).to_have_text("1")
    button(page, "Sign out").click()
    expect(page.get_by_text("You have signed out")).to_be_visible()

    site.open(page, "admin")
    page.get_by_role("tab", name="Audit trail").click()
    page.get_by_label("User", exact=True).fill("analyst")
    page.get_by_label("From").fill(date.today().isoformat())
    page.get_by_label("To", exact=True).fill("2999-01-01")
    page.get_by_label("Patient id", exact=True).fill("B")
    page.keyboard.press("Enter")
    expect(page.locator(".admin tbody td")).to_contain_text(["analyst", "report", "query: gout", "B"])
    assert_accessible()
    page.get_by_label("Patient id", exact=True).fill("A")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No event matches")).to_be_visible()

    page.get_by_role("tab", name="Users").click()
    button(page, "Revoke laptop").click()
    submit_dialog(page, "Revoke")
    page.goto(f"{site.url}/#token={token}")
    expect(page.get_by_text("wrong, expired or revoked")).to_be_visible()


def test_an_admin_edits_the_prepared_searches(serve, page):
    serve(NOTES).open(page, "admin")
    page.get_by_role("tab", name="Prepared searches").click()
    button(page, "Delete MRI safety").click()
    submit_dialog(page, "Delete")
    button(page, "Add a search").click()
    submit_dialog(page, "Save", **{"Name": "Joints", "Diagnoses and findings": "septic arthritis\n\ngout\n"})

    page.get_by_role("link", name="Patient history").click()
    open_patient(page, "A")
    button(page, "Joints").click()
    expect(page.locator(".diagnosis h2")).to_have_text(["Gout", "Septic arthritis"])
    expect(button(page, "MRI safety")).to_have_count(0)


def test_an_admin_settles_a_dispute_and_takes_that_back(serve, page, assert_accessible):
    site = serve(NOTES)
    for name, axes in {"first": ["negated"], "second": ["ended"]}.items():
        label(seen_by(site.workspace, name), NOTES[0], "Gout", axes)
    site.open(page, "admin")
    page.get_by_role("tab", name="Corrections").click()
    expect(page.locator("td.user-labels .row")).to_contain_text(["firstDeniedDisputed", "EndedDisputed"])
    assert_accessible()
    button(page, "Decide").click()
    page.keyboard.press("d")
    submit_dialog(page, "Save decision")
    expect(page.get_by_text("No users disagree")).to_be_visible()
    assert site.workspace.cohort("gout").patient_ids == ["B"]

    button(page, "All").click()
    button(page, "Undo").click()
    expect(button(page, "Undo")).to_have_count(0)
    assert site.workspace.cohort("gout").patient_ids == ["A", "B"]


def test_an_admin_learns_previews_and_activates_a_profile(serve, page, assert_accessible, monkeypatch):
    monkeypatch.setattr(
        "chartsift.query_api.tuning.profile_jobs._RUNNER", "tests.browser.short_profile_runner"
    )
    findings = ["cough", "fever", "rash", "edema", "nausea", "vertigo", "anemia", "ascites"]
    said = {"gainsays": ["negated"], "shows": []}
    labelled = [
        (note(verb + each, each, f"Exam {verb} {each}."), axes)
        for each in findings
        for verb, axes in said.items()
    ]
    site = serve([note("gout", "gout", "Exam gainsays gout."), *(written for written, _ in labelled)])
    for written, axes in labelled:
        label(site.workspace, written, written["patient_id"], axes)
    site.workspace.saved.save("gout", "gout")
    site.open(page, "admin")
    page.get_by_role("tab", name="Context profile").click()
    button(page, "Learn from the labels").click()
    expect(page.get_by_role("heading", name="Learning is under way")).to_be_visible()

    page.reload()
    page.get_by_role("tab", name="Context profile").click()
    button(page, "Preview").click(timeout=300_000)
    expect(page.get_by_role("heading", name="1 of 1 saved cohort would change")).to_be_visible()
    expect(page.get_by_role("group", name="Changed mentions")).to_contain_text("Exam gainsays gout.")
    assert site.workspace.cohort("gout").patient_ids == ["gout"]
    assert_accessible()

    button(page, "Activate").click()
    submit_dialog(page, "Activate")
    expect(page.get_by_text("The new profile is active.")).to_be_visible()
    assert site.workspace.cohort("gout").patient_ids == []
