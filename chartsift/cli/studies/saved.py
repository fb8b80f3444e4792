"""query and export."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import chartsift
from chartsift.cli.options import (
    DEFAULT_WORKSPACE,
    Format,
    FormatOption,
    ReplaceOption,
    StoreOption,
    WorkspaceOption,
    emit,
)
from chartsift.cli.studies.reviews import VersionOption
from chartsift.cli.studies.reviews import app as review

if TYPE_CHECKING:
    from chartsift.query_api.export.files import Export
    from chartsift.query_api.studies.saved import Rerun, RunChanges, SavedQuery

app = typer.Typer()
saved = typer.Typer(help="Keep named queries, and run them again.", no_args_is_help=True)
app.add_typer(saved, name="query")
app.add_typer(review, name="review")


def _show_queries(queries: list["SavedQuery"]) -> None:
    from chartsift.cli.display import counted, say

    for each in queries:
        version = f" (version {each.version})" * (each.latest_version > 1)
        patients = counted(each.patient_count, "patient") + f" ({each.new_count:,} new)" * bool(
            each.new_count
        )
        say(f"{each.name}{version}: {patients} at {each.last_run_at}: {each.query}")
    if not queries:
        say("No saved queries yet.")


@saved.command()
def save(
    name: str,
    query: str,
    replace: ReplaceOption = False,
    keep_verdicts: Annotated[
        bool,
        typer.Option("--keep-verdicts", help="Start a new version with a copy of the last one's verdicts."),
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Run a query and keep it under a name. With --replace, other text makes a new version."""
    with chartsift.Workspace(workspace, store) as opened:
        kept = opened.saved.save(name, query, replace=replace, keep_verdicts=keep_verdicts)
    emit(kept, output, lambda _: _show_queries([kept]))


@saved.command()
def run(
    name: str,
    version: VersionOption = None,
    mark_seen: Annotated[bool, typer.Option(help="Count your new patients from this run on.")] = True,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Run a saved query again, and show who is new and who is gone since you last looked."""
    from chartsift.cli.display import counted, say, show_reading

    def render(rerun: "Rerun") -> None:
        show_reading(rerun, counted(rerun.patient_count, "patient"))
        say(f"New since {rerun.since} ({len(rerun.new):,}): {' '.join(rerun.new)}")
        say(f"Gone ({len(rerun.gone):,}): {' '.join(rerun.gone)}")

    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.saved.rerun(name, version=version, mark_seen=mark_seen), output, render)


@saved.command("show")
def show_queries(
    name: Annotated[str | None, typer.Argument()] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """List the saved queries, or the versions of one."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.saved.all() if name is None else opened.saved.versions(name), output, _show_queries)


@saved.command()
def history(
    name: str,
    version: VersionOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show who joined and who left at each run."""
    from chartsift.cli.display import say

    def render(runs: list["RunChanges"]) -> None:
        for each in runs:
            say(f"Run {each.number} at {each.ran_at}")
            for label, patient_ids in (("Joined", each.joined), ("Left", each.left)):
                if patient_ids:
                    say(f"  {label} ({len(patient_ids):,}): {' '.join(patient_ids)}")

    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.saved.history(name, version=version), output, render)


@saved.command()
def delete(
    name: str,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
    with_verdicts: Annotated[bool, typer.Option("--with-verdicts", help="Even if it was reviewed.")] = False,
) -> None:
    """Delete a saved query."""
    with chartsift.Workspace(workspace, store) as opened:
        opened.saved.delete(name, with_verdicts=with_verdicts)
    emit({"deleted": name}, output, lambda _: typer.echo(f"Deleted the query {name}."))


@app.command()
def export(
    to: Annotated[Path, typer.Option(help="A file ending in .csv, .xlsx, .parquet or .jsonl.")],
    query: Annotated[str | None, typer.Argument()] = None,
    saved: Annotated[str | None, typer.Option(help="A saved query's name, in place of QUERY.")] = None,
    rows: Annotated[
        str, typer.Option(help="patients, mentions, values, patient_values, note_nlp (OMOP) or reviews.")
    ] = "patients",
    version: VersionOption = None,
    new: Annotated[bool, typer.Option("--new", help="Only those new since you last looked.")] = False,
    since_run: Annotated[int | None, typer.Option(help="Only those new since this run.")] = None,
    replace: ReplaceOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Write a whole cohort to a file, with a record of how it was found."""
    from chartsift.cli.display import counted, say, show_notices

    def render(written: "Export") -> None:
        show_notices(written.notices)
        say(
            f"{counted(written.row_count, 'row')} in {written.path}; how they were found is in {written.about_path}"
        )

    with chartsift.Workspace(workspace, store) as opened:
        written = opened.export(
            query, to, rows, saved=saved, replace=replace, version=version, new=new, since_run=since_run
        )
    emit(written, output, render)
