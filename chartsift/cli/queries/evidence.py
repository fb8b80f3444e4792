"""`chartsift evidence`."""

from typing import Annotated

import typer

import chartsift
from chartsift.cli.options import DEFAULT_WORKSPACE, Format, FormatOption, StoreOption, WorkspaceOption, emit

app = typer.Typer()


@app.command()
def evidence(
    patient: Annotated[str, typer.Argument(help="The patient's id.")],
    diagnoses: Annotated[
        list[str],
        typer.Argument(
            help="A diagnosis, an ICD code or a question. Quote each; several make a differential."
        ),
    ],
    top: Annotated[int, typer.Option(help="How many sentences to show in each group.")] = 20,
    before: Annotated[str | None, typer.Option(help="Use only notes from before this date.")] = None,
    since: Annotated[str | None, typer.Option(help="Use only notes from this date on.")] = None,
    note_type: Annotated[
        list[str] | None, typer.Option(help="Use only notes of this type. Repeatable.")
    ] = None,
    section: Annotated[list[str] | None, typer.Option(help="Use only this section. Repeatable.")] = None,
    sort: Annotated[str, typer.Option(help="relevance or recency.")] = "relevance",
    meaning: Annotated[
        list[str] | None, typer.Option(help="What an abbreviation means: 'MS=mitral stenosis'. Repeatable.")
    ] = None,
    ranker: Annotated[str, typer.Option(help="attention, or a baseline: tfidf or cosine.")] = "attention",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Rank one patient's sentences by how they bear on a diagnosis."""
    from chartsift.cli.queries.evidence_output import show_evidence

    pairs = (each.rpartition("=") for each in meaning or [])
    meanings = {short.strip() or diagnoses[0]: meant.strip() for short, _, meant in pairs}
    with chartsift.Workspace(workspace, store) as opened:
        found = opened.evidence(
            *(patient, diagnoses, top, before, ranker),
            since=since,
            note_types=note_type or [],
            sections=section or [],
            sort=sort,
            meanings=meanings,
        )
    emit(found, output, show_evidence)
