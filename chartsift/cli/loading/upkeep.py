"""status, opt-out, merge, delete, backup and restore."""

from pathlib import Path
from typing import Annotated

import typer

import chartsift
from chartsift.cli.loading.upkeep_output import (
    say,
    show_status,
    show_unknown,
    show_warnings,
    show_work_left,
)
from chartsift.cli.options import (
    DEFAULT_WORKSPACE,
    PARTIAL,
    Format,
    FormatOption,
    ReplaceOption,
    SchedulerOption,
    StoreOption,
    WorkersOption,
    WorkspaceOption,
    emit,
)

app = typer.Typer()


@app.command()
def status(
    max_age: Annotated[
        float | None,
        typer.Option(min=0, help="Exit 3 if a source's newest export is more hours old than this."),
    ] = None,
    source: Annotated[list[str] | None, typer.Option(help="Hold only this source to --max-age.")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show what is indexed, how fresh it is, its models and the last runs."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(result := opened.status(), output, show_status)
    if max_age is not None and (stale := result.stale_sources(max_age, source or ())):
        say(f"No export from the last {max_age:g} hours has been loaded: {', '.join(stale)}", stderr=True)
        raise typer.Exit(PARTIAL)


@app.command()
def opt_out(
    ids: Annotated[list[str] | None, typer.Argument(help="Patient ids or MRNs.", show_default=False)] = None,
    file: Annotated[
        Path | None, typer.Option(help="One id a line, or a table with patient_id or mrn.")
    ] = None,
    kind: Annotated[
        str | None, typer.Option(help="patient_id or mrn, where an id could be either.", show_default=False)
    ] = None,
    undo: Annotated[
        bool, typer.Option("--undo", help="Withdraw it. The next load puts the notes back.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Erase patients, and keep them out of every later load, rebuild and restore."""
    if not (ids or file):
        raise typer.BadParameter("Name a patient, or give --file.")
    with chartsift.Workspace(workspace, store) as opened:
        result = (opened.opt_in if undo else opened.opt_out)(ids or (), file=file, kind=kind)
    show_unknown(
        result.unknown, "has not opted out" if undo else "matches no patient yet, and will be kept out"
    )
    show_work_left(result)
    done = f"New opt-outs: {result.patients:,}; notes erased: {result.notes:,}"
    emit(result, output, lambda _: say(f"Opt-outs withdrawn: {result.patients:,}" if undo else done))
    raise typer.Exit(PARTIAL if result.warnings or (result.other_stores and not store) else 0)


@app.command()
def merge(
    retired_id: str,
    surviving_id: str,
    undo: Annotated[bool, typer.Option("--undo", help="Put back all that the merge moved.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """File all that is under one patient id, now and in later loads, under another."""
    with chartsift.Workspace(workspace, store) as opened:
        result = (opened.unmerge if undo else opened.merge)(retired_id, surviving_id)
    show_work_left(result)
    emit(result, output, lambda _: say(f"Notes moved{' back' * undo}: {result.notes:,}"))
    raise typer.Exit(PARTIAL if result.warnings or (result.other_stores and not store) else 0)


@app.command()
def delete(
    note_ids: list[str],
    source: Annotated[str, typer.Option(help="The name the notes were loaded under.")] = "default",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Delete notes by id. One comes back if its source still has it and is loaded again."""
    with chartsift.Workspace(workspace, store) as opened:
        result = opened.delete(note_ids, source=source)
    show_unknown(result.unknown, f"is no note of source {source}")
    emit(result, output, lambda _: say(f"Notes deleted: {result.notes:,}"))
    raise typer.Exit(PARTIAL if result.unknown else 0)


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The zip file to write. It holds every note, unencrypted.")],
    replace: ReplaceOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Write the notes and the workspace to one file, while searches go on."""
    from chartsift.cli import display

    with chartsift.Workspace(workspace, store) as opened, display.note_progress("Saved") as progress:
        result = opened.backup(file, replace=replace, progress=progress)
    emit(result, output, lambda _: say(f"Wrote {result.path} with {display.counted(result.notes, 'note')}"))


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="What `chartsift backup` wrote.")],
    replace: Annotated[bool, typer.Option("--replace", help="Replace the index that is there.")] = False,
    opt_outs: Annotated[Path | None, typer.Option(help="Your current list of opt-outs.")] = None,
    no_later_opt_outs: Annotated[
        bool, typer.Option("--no-later-opt-outs", help="No one has opted out since the backup.")
    ] = False,
    workers: WorkersOption = 1,
    scheduler: SchedulerOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Build a workspace and its index, in either store, from a backup."""
    from chartsift.cli import display

    with chartsift.Workspace(workspace, store) as opened, display.note_progress("Restored") as progress:
        result = opened.restore(
            file,
            replace=replace,
            opt_outs=opt_outs,
            no_later_opt_outs=no_later_opt_outs,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    show_warnings(result.warnings)
    done = f"Restored {display.counted(result.notes, 'note')} as of {result.made_at}"
    emit(result, output, lambda _: say(f"{done}; left out for opt-outs: {result.left_out:,}"))
