"""cohort, suggest and search."""

from typing import TYPE_CHECKING, Annotated

import typer

import chartsift
from chartsift.cli.options import DEFAULT_WORKSPACE, Format, FormatOption, StoreOption, WorkspaceOption, emit

if TYPE_CHECKING:
    from chartsift.query_api.cohort.report import CohortReport
    from chartsift.query_api.cohort.search import SearchResult
    from chartsift.query_api.cohort.suggestions import Suggestion

_PATIENTS_SHOWN = 20

app = typer.Typer()

QueryArgument = Annotated[str, typer.Argument(help="Such as: 'pleural effusion AND NOT historical:cancer'")]
TopOption = Annotated[int, typer.Option(help="How many sentences to show.")]


@app.command()
def cohort(
    query: QueryArgument,
    show: Annotated[int | None, typer.Option(help="How many patients to show with their sentences.")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Find every patient who satisfies a query."""
    from chartsift.cli import display

    def render(report: "CohortReport") -> None:
        display.show_report(report)
        if rest := report.patient_count - len(report.patients):
            display.say()
            display.say(
                f"{display.counted(rest, 'more patient')}. Raise --show, or list all with `chartsift export`."
            )

    with chartsift.Workspace(workspace, store) as opened:
        if output is Format.JSON and show is None:
            emit(opened.cohort(query), output, print)
        else:
            emit(opened.report(query, _PATIENTS_SHOWN if show is None else show), output, render)


@app.command()
def suggest(
    query: QueryArgument,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """List misspellings, related words and abbreviations in the index that a query does not find."""
    from chartsift.cli import display

    def render(suggestions: list["Suggestion"]) -> None:
        for each in suggestions:
            display.say(
                f"{each.typed}: {each.suggestion} ({each.kind}, {display.counted(each.patients, 'patient')})"
            )
        if not suggestions:
            display.say("Nothing to suggest.")

    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.suggest(query), output, render)


@app.command()
def search(
    query: QueryArgument,
    top: TopOption = 20,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show the sentences that put patients in a cohort."""
    from chartsift.cli import display

    def render(result: "SearchResult") -> None:
        found = (
            f"{display.counted(result.total, 'sentence')}, {display.counted(result.patient_count, 'patient')}"
        )
        display.show_reading(result, found)
        for hit in result.hits:
            display.show_hit(hit)
        if result.total > len(result.hits):
            display.say(f"{result.total - len(result.hits):,} more; raise --top to see them.")

    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.search(query, top), output, render)
