"""context activate and ranker activate."""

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
    from indexer.index import Activation

ModelArgument = Annotated[
    Path, typer.Argument(help="The model's folder, or `shipped` for this release's own.")
]


def activate(
    invocation: typer.Context,
    model: ModelArgument,
    workers: WorkersOption = 1,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Rebuild the index from its stored notes with this model. Searches go on meanwhile."""
    from chartsift.cli import display

    def render(result: "Activation") -> None:
        notes = display.counted(result.notes, "note")
        display.say(f"{notes} rebuilt with profile {result.profile} and ranker {result.ranker}")

    is_profile = invocation.parent is not None and invocation.parent.info_name == "context"
    with chartsift.Workspace(workspace, store) as opened, display.note_progress("Rebuilt") as progress:
        rebuild = opened.activate_profile if is_profile else opened.activate_ranker
        result = rebuild(None if model == Path("shipped") else model, workers=workers, progress=progress)
    emit(result, output, render)
