"""`chartsift codes`: the dated diagnosis codes that the ranker learns from."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chartsift.cli.options import DEFAULT_WORKSPACE, Format, FormatOption, StoreOption, WorkspaceOption, emit
from indexer.dates import DateOrder
from ranker.code_shapes import System

if TYPE_CHECKING:
    from indexer.codes import CodesReport

app = typer.Typer(help="Load dated diagnosis codes, which the ranker learns from.", no_args_is_help=True)


@app.command()
def load(
    paths: Annotated[
        list[Path],
        typer.Argument(help="CSV or JSON Lines with patient_id, code, date and optionally system."),
    ],
    system: Annotated[
        System | None, typer.Option(case_sensitive=False, help="For rows that name none.")
    ] = None,
    date_order: Annotated[
        DateOrder | None, typer.Option(case_sensitive=False, help="How to read a date such as 03/04/2021.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Drop all the codes loaded before.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Add ICD-10-CM or ICD-9-CM codes to the workspace. Loading a file again changes nothing."""
    from indexer.codes import CodeBook

    report = CodeBook(workspace.expanduser()).load(paths, system, date_order, replace)
    emit(report, output, _show)
    if report.rejected:
        raise typer.Exit(1)


def _show(report: "CodesReport") -> None:
    for rejection in report.rejections:
        typer.echo(f"{rejection.file}, line {rejection.line}: {rejection.reason}", err=True)
    typer.echo(f"{report.added:,} added, {report.unchanged:,} unchanged, {report.rejected:,} rejected.")
    if report.unmapped:
        commonest = ", ".join(f"{code} ({rows:,})" for code, rows in report.commonest_unmapped.items())
        typer.echo(f"{report.unmapped:,} map to no ICD-10-CM code, so training leaves them out: {commonest}")
