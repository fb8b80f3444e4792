"""list: named patient lists."""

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

if TYPE_CHECKING:
    from chartsift.query_api.studies.lists import ListComparison, PatientList

app = typer.Typer(help="Keep named patient lists, to use in queries as list:NAME.", no_args_is_help=True)


def _show_saved(saved: "PatientList") -> None:
    typer.echo(f"{saved.name}: {saved.patient_count:,} patients")
    if saved.unknown:
        from chartsift.cli.display import show_notices

        skipped = (f"{line} ({given})" for line, given in zip(saved.unknown, saved.unknown_ids, strict=True))
        show_notices([f"Skipped as unknown: lines {', '.join(skipped)}"])


@app.command("import")
def import_list(
    name: str,
    path: Annotated[Path, typer.Argument(help="One id or MRN a line, or a table with patient_id or mrn.")],
    skip_unknown: Annotated[
        bool, typer.Option("--skip-unknown", help="Leave out ids of no patient.")
    ] = False,
    replace: ReplaceOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Make a list from a file."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(
            opened.lists.from_file(name, path, replace=replace, skip_unknown=skip_unknown),
            output,
            _show_saved,
        )


@app.command()
def save(
    name: str,
    query: Annotated[str, typer.Argument(help="Lists combine too: 'list:a OR list:b', 'list:a NOT list:b'.")],
    replace: ReplaceOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Make a list from a query's cohort as it is now."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.lists.from_query(name, query, replace=replace), output, _show_saved)


@app.command()
def combine(
    name: str,
    operation: Annotated[str, typer.Argument(help="union, intersection or difference.")],
    first: str,
    second: str,
    replace: ReplaceOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Make a list from two others."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.lists.combine(name, operation, first, second, replace=replace), output, _show_saved)


@app.command()
def compare(
    first: str,
    second: str,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show who is in one list, the other, or both."""

    def render(found: "ListComparison") -> None:
        parts = {f"only {first}": found.only_first, "both": found.both, f"only {second}": found.only_second}
        for label, patient_ids in parts.items():
            typer.echo(f"{label} ({len(patient_ids):,}): {' '.join(patient_ids)}")

    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.lists.compare(first, second), output, render)


@app.command()
def show(
    name: Annotated[str | None, typer.Argument()] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Print a list's ids, or without a name all lists and their sizes."""

    def render_sizes(sizes: dict[str, int]) -> None:
        typer.echo("\n".join(f"{size:>9,}  {each}" for each, size in sizes.items()) or "No lists yet.")

    with chartsift.Workspace(workspace, store) as opened:
        if name is None:
            emit(opened.lists.sizes(), output, render_sizes)
        else:
            emit(opened.lists.get(name), output, lambda found: typer.echo("\n".join(found.patient_ids)))


@app.command()
def delete(
    name: str,
    force: Annotated[bool, typer.Option("--force", help="Even if users or saved queries need it.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Delete a list."""
    with chartsift.Workspace(workspace, store) as opened:
        opened.lists.delete(name, force=force)
    emit({"deleted": name}, output, lambda _: typer.echo(f"Deleted the list {name}."))
