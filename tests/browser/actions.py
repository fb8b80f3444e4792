"""What users do, for tests to share."""

from playwright.sync_api import expect


def note(note_id, patient_id, text, date="2021-03-04", **more):
    return {"note_id": note_id, "patient_id": patient_id, "date": date, "text": text, **more}


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def open_patient(page, typed):
    page.get_by_label("Patient id or MRN").fill(typed)
    page.keyboard.press("Enter")
    expect(page.locator(".banner")).to_contain_text(typed)


def ask(page, diagnosis):
    page.get_by_role("combobox", name="Diagnosis").fill(diagnosis)
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_be_visible()


def run_query(page, query):
    page.get_by_role("textbox", name="Query").fill(query)
    page.keyboard.press("Enter")
    expect(page.locator(".results")).to_be_visible()


def patient_count(page):
    return page.locator(".results .figures dd").first


def submit_dialog(page, action, **fields):
    """Fill the dialog's text fields by label, send it, and wait for it to close."""
    dialog = page.get_by_role("dialog").last
    for label, value in fields.items():
        dialog.get_by_label(label, exact=True).fill(value)
    opened = dialog.element_handle()
    button(dialog, action).click()
    opened.wait_for_element_state("hidden")
