"""Starting Chromium and the server, for the tests and for the screenshots."""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Thread

from playwright.sync_api import expect
from waitress import wasyncore
from waitress.server import create_server

from chartsift import Workspace
from query_api.web.app import create_app
from query_api.web.settings import Settings

TOKEN = "token-for-the-browser-tests-only"
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@dataclass(frozen=True)
class Site:
    url: str
    workspace: Workspace
    requested: list[str]
    """The URL and the referrer of each request, as a proxy would log them."""

    def token_of(self, name, role, study=None):
        self.workspace.users.add(name, role, study=study)
        return self.workspace.users.issue_token(name).token

    def open(self, page, page_id="history", token=TOKEN):
        """Sign in by the link that `serve` prints, and go to a page."""
        page.goto(f"{self.url}/#token={token}")
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        page.locator(f"nav a[href='#/{page_id}']").click()
        expect(page.locator(f"nav a[href='#/{page_id}']")).to_have_attribute("aria-current", "page")
        expect(page.locator(".page:visible > *").first).to_be_attached()


def launch_chromium(playwright):
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    assert path, f"The browser tests need one of these on PATH: {', '.join(BROWSERS)}."
    return playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@contextmanager
def serving(workspace, **settings):
    app = create_app(workspace, Settings(**{"token": TOKEN, **settings}))
    requested, sockets = [], {}

    def logged(environ, start_response):
        requested.append(f"{environ['REQUEST_URI']} {environ.get('HTTP_REFERER', '')}")
        return app(environ, start_response)

    server = create_server(logged, map=sockets, host="127.0.0.1", port=0, threads=6)
    thread = Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield Site(f"http://127.0.0.1:{server.effective_port}", workspace, requested)
    finally:
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: wasyncore.close_all(sockets))
        thread.join()
