"""rebuild, rollback, prune, context activate and ranker activate."""

from pathlib import Path
from typing import Annotated

import typer

import chartsift
from chartsift.cli.loading.upkeep_output import say, show_activation
from chartsift.cli.options import (
    DEFAULT_WORKSPACE,
    Format,
    FormatOption,
    SchedulerOption,
    StoreOption,
    WorkersOption,
    WorkspaceOption,
    emit,
)

_MODEL = "The model's folder, or `shipped` for this release's own."

app = typer.Typer()


def activate(
    invocation: typer.Context,
    model: Annotated[Path, typer.Argument(help=_MODEL)],
    workers: WorkersOption = 1,
    scheduler: SchedulerOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Rebuild the index from its stored notes with this model. Searches go on meanwhile."""
    is_profile = invocation.parent is not None and invocation.parent.info_name == "context"
    rebuild(
        model if is_profile else None,
        None if is_profile else model,
        None,
        workers,
        scheduler,
        workspace,
        store,
        output,
    )


@app.command()
def rebuild(
    profile: Annotated[Path | None, typer.Option(help=_MODEL)] = None,
    ranker: Annotated[Path | None, typer.Option(help=_MODEL)] = None,
    terminology: Annotated[Path | None, typer.Option(help=_MODEL)] = None,
    workers: WorkersOption = 1,
    scheduler: SchedulerOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Build a new index from the stored notes, check it and swap to it. Searches go on meanwhile."""
    from chartsift.cli import display

    with chartsift.Workspace(workspace, store) as opened, display.note_progress("Rebuilt") as progress:
        result = opened.rebuild(
            profile, ranker, terminology, workers=workers, scheduler=scheduler, progress=progress
        )
    emit(result, output, show_activation)


@app.command()
def rollback(
    workers: WorkersOption = 1,
    scheduler: SchedulerOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Go back to the models from before the last rebuild. The notes stay as they are now."""
    from chartsift.cli import display

    with chartsift.Workspace(workspace, store) as opened, display.note_progress("Rebuilt") as progress:
        result = opened.rollback(workers=workers, scheduler=scheduler, progress=progress)
    emit(result, output, show_activation)


@app.command()
def prune(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Free the space of the index kept for a rollback, and of any unfinished one."""
    with chartsift.Workspace(workspace, store) as opened:
        emit({"deleted": opened.prune()}, output, lambda result: say(f"Indexes deleted: {result['deleted']}"))
