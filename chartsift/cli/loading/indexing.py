"""index, nightly and verify."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import chartsift
from chartsift.cli.loading import reading
from chartsift.cli.loading.dry_run import show_preview
from chartsift.cli.options import (
    DEFAULT_WORKSPACE,
    FAILED,
    PARTIAL,
    Format,
    FormatOption,
    SchedulerOption,
    StoreOption,
    WorkersOption,
    WorkspaceOption,
    emit,
)

if TYPE_CHECKING:
    from chartsift.indexer.maintenance.config import Config

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show how it would be read, and index nothing.")]

app = typer.Typer()


@app.command()
def index(
    invocation: typer.Context,
    paths: reading.Paths = None,
    sql: reading.Sql = None,
    dry_run: DryRun = False,
    workers: WorkersOption = 1,
    scheduler: SchedulerOption = None,
    snapshot: Annotated[
        bool, typer.Option("--snapshot", help="Delete the notes that the source lacks.")
    ] = False,
    max_shrink: Annotated[
        float | None,
        typer.Option(
            help="The percentage that may be deleted: of notes (5 for a snapshot, else 50), or of patients (5)."
        ),
    ] = None,
    max_change: Annotated[
        float | None,
        typer.Option(
            help="The percentage of notes that may move or lose their date, or of patients that may change (5)."
        ),
    ] = None,
    source: reading.Source = None,
    shared_patient_ids: Annotated[
        bool,
        typer.Option("--shared-patient-ids", help="The named source uses the hospital's common patient ids."),
    ] = False,
    later_files_win: reading.LaterFilesWin = False,
    map: reading.Map = None,
    date_order: reading.DateOrder = None,
    code_system: reading.CodeSystem = None,
    encoding: reading.Encoding = None,
    sheet: reading.Sheet = None,
    path_pattern: reading.PathPattern = None,
    line_joiner: reading.LineJoiner = None,
    hl7_note_id: reading.Hl7NoteId = None,
    hl7_authority: reading.Hl7Authority = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Load notes, patients and diagnoses. Only what is new or changed is processed."""
    from chartsift.cli import display
    from chartsift.cli.loading import upkeep_output

    if not (paths or sql):
        raise typer.BadParameter("Name a file or folder, or give --sql.")
    locations, options = reading.locations(paths, sql), reading.source_options(invocation)
    if dry_run:
        emit(preview := chartsift.Workspace.preview(locations, **options), output, show_preview)
        raise typer.Exit(PARTIAL if preview.rejected else 0)
    with chartsift.Workspace(workspace, store) as opened, display.note_progress("Indexed") as progress:
        report = opened.index(
            locations,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            max_change=max_change,
            **options,
        )
    upkeep_output.show_problems(report)
    emit(report, output, upkeep_output.show_load)
    raise typer.Exit(PARTIAL if report.is_partial else 0)


@app.command()
def nightly(
    invocation: typer.Context,
    config: Annotated[Path, typer.Argument(help="A TOML file that lists the sources.")],
    dry_run: DryRun = False,
    workers: WorkersOption = 1,
    scheduler: SchedulerOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Apply the opt-out list and load every source of a config file. Exits 0, 3 (partial) or 1 (failed)."""
    from chartsift.cli import display
    from chartsift.cli.loading import upkeep_output
    from chartsift.indexer.maintenance.config import Config
    from chartsift.indexer.workspace.runs import Outcome

    if dry_run:
        emit(preview := chartsift.Workspace.preview_nightly(config), output, show_preview)
        raise typer.Exit(PARTIAL if preview.rejected else 0)
    with _configured(invocation, Config(config)) as opened, display.note_progress("Indexed") as progress:
        report = opened.nightly(
            config,
            workers=workers if _is_typed(invocation, "workers") else None,
            scheduler=scheduler,
            progress=progress,
        )
    upkeep_output.show_nightly_problems(report)
    emit(report, output, upkeep_output.show_nightly)
    raise typer.Exit({Outcome.FAILED: FAILED, Outcome.PARTIAL: PARTIAL}.get(report.outcome, 0))


@app.command()
def verify(
    invocation: typer.Context,
    paths: reading.Paths = None,
    sql: reading.Sql = None,
    config: Annotated[Path | None, typer.Option(help="Compare with the sources of a nightly config.")] = None,
    snapshot: Annotated[
        bool, typer.Option("--snapshot", help="A note that the source lacks is a fault.")
    ] = False,
    source: reading.Source = None,
    later_files_win: reading.LaterFilesWin = False,
    map: reading.Map = None,
    date_order: reading.DateOrder = None,
    code_system: reading.CodeSystem = None,
    encoding: reading.Encoding = None,
    sheet: reading.Sheet = None,
    path_pattern: reading.PathPattern = None,
    line_joiner: reading.LineJoiner = None,
    hl7_note_id: reading.Hl7NoteId = None,
    hl7_authority: reading.Hl7Authority = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Check the store, and compare it with a source. Changes nothing, and exits 3 if they differ."""
    from chartsift.cli import display
    from chartsift.cli.loading import upkeep_output
    from chartsift.indexer.maintenance.config import Config

    locations, options = reading.locations(paths, sql), reading.source_options(invocation)
    opened = _configured(invocation, Config(config)) if config else chartsift.Workspace(workspace, store)
    with opened, display.note_progress("Checked") as progress:
        result = opened.verify(locations, config=config, progress=progress, **options)
    emit(result, output, upkeep_output.show_verification)
    raise typer.Exit(0 if result.ok else PARTIAL)


def _is_typed(invocation: typer.Context, option: str) -> bool:
    origin = invocation.get_parameter_source(option)
    return origin is not None and origin.name == "COMMANDLINE"


def _configured(invocation: typer.Context, config: "Config") -> "chartsift.Workspace":
    """The command line wins over the config, and the config over the environment."""

    def chosen(option: str, configured: object) -> Any:
        return (
            invocation.params[option] if configured is None or _is_typed(invocation, option) else configured
        )

    return chartsift.Workspace(
        chosen("workspace", config.workspace), chosen("store", config.store), config.opensearch
    )
