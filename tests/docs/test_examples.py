"""The manual's examples, run on the demo's patients."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from chartsift import Workspace
from chartsift.cli.main import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
RUN = [page.relative_to(ROOT).as_posix() for page in PAGES if "```pycon" in page.read_text("utf-8")]
RUN.append("docs/terminology.md")  # its examples are all commands
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "chartsift-demo"
    assert CliRunner().invoke(app, ["demo", "--workspace", str(folder)]).exit_code == 0
    return folder


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", RUN)
def test_a_pages_examples_print_what_it_shows(demo, page, tmp_path, monkeypatch):
    shutil.copytree(demo, tmp_path / demo.name)
    monkeypatch.chdir(tmp_path)
    python = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), {}, page, page, 0)
    assert doctest.DocTestRunner(optionflags=LOOSELY).run(python).failed == 0
    commands = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.MULTILINE)
    assert commands or python.examples
    for command, shown in commands:
        program, *arguments = shlex.split(command)
        if program == "export":
            monkeypatch.setenv(*arguments[0].split("="))
            continue
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0
        assert doctest.OutputChecker().check_output(shown, result.stdout, LOOSELY), result.stdout


def test_every_query_in_the_reference_runs(demo, tmp_path):
    queries = re.findall(r"^\| `([^`]+)` \|", (ROOT / "docs/queries.md").read_text("utf-8"), re.MULTILINE)
    assert len(queries) > 30
    with Workspace(shutil.copytree(demo, tmp_path / "copy")) as workspace:
        workspace.lists.from_ids("enrolled", ["P001"])
        for query in queries:
            cohort = workspace.cohort(query)
            assert workspace.cohort(cohort.read_as).patient_ids == cohort.patient_ids


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        headings = (
            re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE) if anchor and path.exists() else []
        )
        anchors = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
        if not path.exists() or (anchor and anchor not in anchors):
            broken.append(f"{target}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
