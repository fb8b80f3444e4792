"""A real server and a real browser. A console error, a CSP violation or a request elsewhere fails the test."""

import json
import shutil
from contextlib import ExitStack

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from chartsift import Workspace
from chartsift.cli.demo import FILES
from tests.browser.harness import launch_chromium, served

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


# While Playwright runs it holds the thread's event loop, which tests in other folders need.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "workspace"
    with Workspace(folder, "") as workspace:
        workspace.index(FILES)
    return folder


@pytest.fixture
def serve(tmp_path, demo_folder):
    """`serve(notes=None, **settings)` serves a fresh workspace: these notes (dicts), or else the demo's."""
    with ExitStack() as running:

        def start(notes=None, **settings):
            folder = tmp_path / "workspace"
            if notes is None:
                shutil.copytree(demo_folder, folder)
            workspace = running.enter_context(Workspace(folder, ""))
            if notes:
                (tmp_path / "notes.jsonl").write_text("\n".join(map(json.dumps, notes)), "utf-8")
                workspace.index(tmp_path / "notes.jsonl")
            return running.enter_context(served(workspace, **settings))

        yield start


@pytest.fixture
def site(serve):
    return serve()


@pytest.fixture
def page(browser, serve):
    """Closed before the server stops. Sign in with `site.open(page, "cohort")`."""
    context = browser.new_context(
        viewport={"width": 1366, "height": 850},
        permissions=["clipboard-read", "clipboard-write"],
        reduced_motion="reduce",
    )
    context.set_default_timeout(PATIENCE_MS)
    faults = []

    def on_console(message):
        # Chromium logs each refused API call, and tests provoke those. It logs CSP violations as errors too.
        is_refusal = message.text.startswith("Failed to load resource") and "/api/" in message.location["url"]
        if message.type == "error" and not is_refusal:
            faults.append(f"{message.text} at {message.location['url']}")

    def on_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:")):
            faults.append(f"request to {request.url}")

    context.on("console", on_console)
    context.on("request", on_request)
    context.on("response", lambda response: response.status == 500 and faults.append(f"500 {response.url}"))
    context.on("weberror", lambda error: faults.append(error.error.stack))
    yield context.new_page()
    context.close()
    assert faults == []


@pytest.fixture
def assert_accessible(page):
    """Call it to have axe check what is on screen, and its contrast in the dark theme as well."""

    def check():
        if not page.evaluate("'axe' in window"):
            page.evaluate(Axe().axe_script)
        found = []
        for scheme, rules in (("light", {}), ("dark", {"runOnly": ["color-contrast", "link-in-text-block"]})):
            page.emulate_media(color_scheme=scheme)
            violations = page.evaluate(
                "options => axe.run(options).then(results => results.violations)",
                {"resultTypes": ["violations"], "preload": False, **rules},
            )
            found += [
                f"{scheme}: {violation['id']}: {node['html'][:200]}: {node['failureSummary']}"
                for violation in violations
                if violation["impact"] in ("serious", "critical")
                for node in violation["nodes"]
            ]
        page.emulate_media(color_scheme="light")
        assert not found, "\n".join(found)

    return check
