"""The radiologist's job."""

import json
import re

from playwright.sync_api import expect

from tests.browser.actions import ask, button, note, open_patient

STANCES = [
    note("n1", "A", "Large left pneumothorax.", "2019-01-05", note_type="radiology"),
    note("n2", "A", "No pneumothorax.", "2020-06-01"),
    note("n3", "A", "Possible small pneumothorax.", "2021-02-10"),
    note("n4", "A", "His brother had a pneumothorax.", "2022-11-30"),
]


def test_a_radiologist_goes_from_mrn_to_citation_by_keyboard(site, page, assert_accessible):
    site.open(page, token=site.token_of("reader", "clinician"))
    expect(page.get_by_role("navigation").get_by_role("link", name=re.compile("Cohort|Admin"))).to_have_count(
        0
    )
    expect(page.get_by_label("Patient id or MRN")).to_be_focused()
    page.keyboard.type("9001037\n")
    for fact in (
        "Walter Exampleton",
        "21 Aug 1944",
        "9001037",
        "P001",
        "14 notes",
        "12 Mar 2019",
        "Index updated",
    ):
        expect(page.locator(".banner")).to_contain_text(fact)

    page.keyboard.type("urinary incontinence")
    expect(page.get_by_role("option").first).to_contain_text("incontinence")
    assert_accessible()
    page.keyboard.press("Enter")
    expect(page.locator(".hit").first).to_be_focused()
    ranked = sorted(site.workspace.evidence("P001", "urinary incontinence").hits, key=lambda hit: hit.weak)
    expect(page.locator(".hit .sentence")).to_have_text([hit.text for hit in ranked])

    page.keyboard.type("j\n")
    expect(page.locator(".spotlight")).to_have_text(ranked[1].text)
    page.keyboard.press("k")
    expect(page.locator(".spotlight")).to_have_text(ranked[0].text)
    page.keyboard.press("c")
    expect(page.get_by_text("Copied with its citation")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith(f'"{ranked[0].text}" (') and copied.endswith(f"note {ranked[0].note_id})")
    assert_accessible()

    page.keyboard.press("Escape")
    expect(page.get_by_role("heading", name="All notes")).to_be_visible()
    page.get_by_role("button", name="Find more").click()
    expect(page.locator(".hit")).to_have_count(100)
    page.keyboard.press("w")
    more = site.workspace.evidence("P001", "urinary incontinence", top=100).hits
    expect(page.locator(".hit")).to_have_count(sum(not hit.weak for hit in more))

    page.keyboard.type("/normal pressure hydroc")
    expect(page.get_by_role("option").first).to_contain_text("hydrocephalus")
    expect(page.get_by_role("option", name="G91.2")).to_be_visible()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".hit-group h2")).to_contain_text("normal pressure hydrocephalus", ignore_case=True)

    button(page, "MRI safety").click()
    expect(page.get_by_role("heading", name="Pacemaker")).to_be_visible()
    expect(page.get_by_role("heading", name="Aneurysm clip")).to_be_visible()
    page.keyboard.press("p")
    expect(page.get_by_label("Patient id or MRN")).to_be_focused()
    assert "Exampleton" not in page.content()


def test_sentences_are_marked_in_words_and_placed_in_time(serve, page, assert_accessible):
    serve(STANCES).open(page)
    open_patient(page, "A")
    ask(page, "pneumothorax")
    page.keyboard.press("s")
    expect(page.locator(".hit-marks > :first-child")).to_have_text(
        ["Family or other", "Uncertain", "Denied", "Supporting"]
    )
    expect(page.locator(".hit .cue")).to_contain_text(["brother", "Possible", "No"])
    markers = [
        page.get_by_role("button", name=re.compile(f"{year}: 1 sentence")) for year in range(2019, 2023)
    ]
    places = [marker.bounding_box()["x"] for marker in markers]
    assert places == sorted(set(places))
    markers[1].click()
    expect(page.locator(".hit[aria-current]")).to_contain_text("No pneumothorax.")
    assert_accessible()

    page.keyboard.type("d2021-01-01\n")
    expect(page.get_by_text("2 later notes left out")).to_be_visible()
    assert sorted(page.locator(".hit-marks > :first-child").all_inner_texts()) == ["Denied", "Supporting"]
    page.keyboard.type("d2001-01-01\n")
    expect(page.get_by_text("No note is dated before the cut-off")).to_be_visible()
    page.keyboard.type("dsoon\n")
    expect(page.get_by_role("alert")).to_contain_text("before")
    expect(page.locator(".hit")).to_have_count(0)


def test_a_sentence_copied_forward_shows_once_with_its_first_date(serve, page):
    serve([STANCES[0], STANCES[0] | {"note_id": "n2", "date": "2022-02-02"}]).open(page)
    open_patient(page, "A")
    ask(page, "pneumothorax")
    expect(page.locator(".hit")).to_contain_text("2× since Jan 2019")
    expect(page.locator(".hit time")).to_have_text("2 Feb 2022")
    expect(page.locator(".timeline .since")).to_be_visible()


def test_highlights_are_exact_and_markup_stays_text(serve, page):
    markup = '<img src=x onerror="alert(1)"><b>bold</b>'
    cited = f"Seen 👩‍⚕️ 𝛼 today {markup} with no 🫁\r\npneumothorax on film."
    text = "Doing well 😀😀.\r\n\r\n" + "Routine check 🩺 done.\r\n\r\n" * 60 + cited + "\r\n\r\nEnd 🎉."
    serve([note(markup, "<i>A</i>", text, note_type=markup)]).open(page)
    open_patient(page, "<i>A</i>")
    ask(page, "pneumothorax")
    hit = page.locator(".hit", has_text="pneumothorax")
    assert hit.locator("mark").all_text_contents() == ["pneumothorax"]
    assert hit.locator(".cue").all_text_contents() == ["no"]
    shown = hit.locator(".sentence").text_content()
    assert markup in shown

    hit.dblclick()
    expect(page.locator(".spotlight")).to_be_in_viewport()
    assert page.locator(".spotlight").text_content() == shown
    assert page.locator(".note-text mark").all_text_contents() == ["pneumothorax"]
    button(page, "Contexts").click()
    assert page.locator(".note-text").text_content() == text
    expect(page.locator("main img, main b, .banner i")).to_have_count(0)

    page.locator(".note-text mark", has_text="pneumothorax").select_text()
    with page.expect_request(lambda request: "/labels/" in request.url) as sent:
        button(page, "Correct the context of the selected words").click()
    asked = sent.value.post_data_json
    assert text[asked["start"] : asked["end"]] == "pneumothorax"


def test_a_note_that_changed_after_the_search_is_not_highlighted(serve, page, tmp_path):
    site = serve(STANCES[:1])
    site.open(page)
    open_patient(page, "A")
    ask(page, "pneumothorax")
    (tmp_path / "later.jsonl").write_text(
        json.dumps(STANCES[0] | {"text": "Correction: the lungs are clear."})
    )
    site.workspace.index(tmp_path / "later.jsonl")
    page.keyboard.press("Enter")
    expect(page.get_by_text("This note has changed since the search")).to_be_visible()
    expect(page.locator(".spotlight")).to_have_count(0)


def test_failures_say_what_happened_and_can_be_tried_again(serve, page, assert_accessible):
    serve(STANCES).open(page)
    page.get_by_label("Patient id or MRN").fill("nobody")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("No patient")
    assert_accessible()

    open_patient(page, "A")
    page.route("**/api/v1/evidence", lambda route: route.abort(), times=1)
    page.keyboard.type("pneumothorax\n")
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached")
    button(page, "Try again").click()
    expect(page.locator(".hit")).to_have_count(4)
