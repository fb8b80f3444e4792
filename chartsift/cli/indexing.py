"""index and status."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import chartsift
from chartsift.cli.options import (
    DEFAULT_WORKSPACE,
    Format,
    FormatOption,
    StoreOption,
    WorkersOption,
    WorkspaceOption,
    emit,
)

if TYPE_CHECKING:
    from indexer.index import Status
    from indexer.loading import IndexReport

SOME_ROWS_REJECTED = 3

app = typer.Typer()


@app.command()
def index(
    paths: Annotated[list[Path], typer.Argument(help="CSV or JSON Lines with note_id, patient_id and text.")],
    workers: WorkersOption = 1,
    date_order: Annotated[str | None, typer.Option(help="dmy or mdy, for dates like 03/04/2021.")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Add notes to the index, and replace those that changed."""
    from chartsift.cli import display

    def render(report: "IndexReport") -> None:
        counts = ("added", "updated", "unchanged", "deleted", "rejected")
        display.say(", ".join(f"{getattr(report, name):,} {name}" for name in counts))

    with chartsift.Workspace(workspace, store) as opened, display.note_progress("Indexed") as progress:
        report = opened.index(paths, workers=workers, date_order=date_order, progress=progress)
    for rejection in report.rejections:
        display.say(f"{rejection.file}, line {rejection.line}: {rejection.reason}", stderr=True)
    if unlisted := report.rejected - len(report.rejections):
        display.say(f"{display.counted(unlisted, 'more row')} rejected", stderr=True)
    emit(report, output, render)
    if report.rejected:
        raise typer.Exit(SOME_ROWS_REJECTED)


@app.command()
def status(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show what is indexed, and with which models."""

    def render(result: "Status") -> None:
        for name, value in asdict(result).items():
            if value is not None and name != "runs":
                typer.echo(f"{name:<10} {value:,}" if isinstance(value, int) else f"{name:<10} {value}")

    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.status(), output, render)
