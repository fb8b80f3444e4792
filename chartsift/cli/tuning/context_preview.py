"""context preview: what activating a profile would change."""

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
from chartsift.cli.tuning.labelling import axes_named, marked

if TYPE_CHECKING:
    from chartsift.query_api.tuning.profile_preview import ProfilePreview


def preview(
    profile: Annotated[Path, typer.Argument(help="The profile's folder, or `shipped`.")],
    limit: Annotated[int, typer.Option(help="How many of the changed mentions to show, up to 1,000.")] = 20,
    workers: WorkersOption = 1,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show the mentions and saved cohorts that a profile would change. Activating it afterwards is quick."""
    from chartsift.cli import display

    with chartsift.Workspace(workspace, store) as opened, display.note_progress("Read") as advance:
        found = opened.profiles.preview(
            profile,
            limit=limit,
            workers=workers,
            progress=lambda doing, done, total: advance(done) if doing.endswith("notes") else None,
        )
    emit(found, output, _show)


def _show(found: "ProfilePreview") -> None:
    from chartsift.cli.display import counted, say

    say(f"{counted(found.changed_mentions, 'mention')} in {counted(found.notes, 'note')} would change")
    for change in found.changes:
        say(f"{axes_named(change.before)} -> {axes_named(change.after)}: {change.mentions:,}", 2)
    for each in found.mentions:
        say(
            f"{each.mention.patient_id}, {each.mention.note_id}: {axes_named(each.before)} -> {axes_named(each.after)}"
        )
        say(marked(each.mention), 2)
    changed = [each for each in found.cohorts if each.joining or each.leaving or each.error]
    say(f"Saved cohorts that would change, or cannot be compared: {len(changed):,} of {len(found.cohorts):,}")
    for cohort in changed:
        name = f"{cohort.name} (study {cohort.study})" if cohort.study else cohort.name
        sizes = f"{cohort.before} -> {cohort.after} patients"
        moves = f"{sizes}, {len(cohort.joining):,} join, {len(cohort.leaving):,} leave"
        say(f"{name}: {cohort.error or moves}", 2)
    say("No result has changed. `chartsift context activate` makes it so.")
