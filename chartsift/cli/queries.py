"""cohort, search and evidence."""

from typing import TYPE_CHECKING, Annotated

import typer

import chartsift
from chartsift.cli.options import DEFAULT_WORKSPACE, Format, FormatOption, StoreOption, WorkspaceOption, emit

if TYPE_CHECKING:
    from query_api.cohort import Cohort
    from query_api.search import SearchResult

app = typer.Typer()

QueryArgument = Annotated[str, typer.Argument(help="Such as: 'pleural effusion AND NOT historical:cancer'")]
TopOption = Annotated[int, typer.Option(help="How many sentences to show.")]


@app.command()
def cohort(
    query: QueryArgument,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """List every patient who satisfies a query."""
    from chartsift.cli import display

    def render(result: "Cohort") -> None:
        display.show_notices(result.notices)
        display.say(
            display.plain(f"{display.counted(result.patient_count, 'patient')}: {result.read_as}", "bold")
        )
        display.show_breakdown(opened.breakdown(query))
        typer.echo("\n".join(result.patient_ids))

    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.cohort(query), output, render)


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
        display.show_notices(result.notices)
        found = (
            f"{display.counted(result.total, 'sentence')}, {display.counted(result.patient_count, 'patient')}"
        )
        display.say(display.plain(f"{found}: {result.read_as}", "bold"))
        for hit in result.hits:
            display.show_hit(hit)
        if result.total > len(result.hits):
            display.say(f"{result.total - len(result.hits):,} more; raise --top to see them.")

    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.search(query, top), output, render)


@app.command()
def evidence(
    patient: Annotated[str, typer.Argument(help="The patient's id.")],
    diagnoses: Annotated[
        list[str], typer.Argument(help="Free text or an ICD code. Quote each; several make a differential.")
    ],
    top: TopOption = 20,
    before: Annotated[str | None, typer.Option(help="Use only notes from before this date.")] = None,
    ranker: Annotated[str, typer.Option(help="attention, or a baseline: tfidf or cosine.")] = "attention",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Rank one patient's sentences by how they bear on a diagnosis."""
    from chartsift.cli import display

    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.evidence(patient, diagnoses, top, before, ranker), output, display.show_evidence)
