"""labels and round: what annotators have said in the web pages, and the rounds that they work through."""

import sys
from enum import StrEnum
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
from chartsift.core.errors import ChartsiftError

if TYPE_CHECKING:
    from chartsift.query_api.export.files import Export
    from chartsift.query_api.labelling.labels import CorrectionPage, LabelCounts
    from chartsift.query_api.labelling.mentions import ShownMention
    from chartsift.query_api.labelling.rounds import Round

labels = typer.Typer(help="Review and export the context labels made in the web pages.", no_args_is_help=True)
rounds = typer.Typer(help="Run the annotation rounds that `ranker evaluate` reads.", no_args_is_help=True)
app = typer.Typer()
app.add_typer(labels, name="labels")
app.add_typer(rounds, name="round")

Destination = Annotated[Path, typer.Argument(help="A .jsonl, .csv, .xlsx or .parquet file.")]


class Only(StrEnum):
    ALL = "all"
    DISPUTED = "disputed"
    STUDY = "study"


class RoundKind(StrEnum):
    REFERENCE = "reference"
    JUDGING = "judging"


def _show_counts(counts: "LabelCounts") -> None:
    from chartsift.cli.display import counted, say

    say(
        f"{counts.differs:,} correct the tagger, {counts.agrees:,} agree with it, {counts.disputed:,} are disputed, "
        f"{counts.overruled:,} are overruled, {counts.stale:,} are stale"
    )
    for name, count in counts.annotators.items():
        say(f"{name}: {counted(count, 'label')}", 2)
    if counts.disputed:
        say("See the disputes with `chartsift labels list --only disputed`.")


def _show_corrections(page: "CorrectionPage") -> None:
    from chartsift.cli.display import counted, say

    for each in page.corrections:
        mention = each.mention
        say(f"{mention.patient_id}, {mention.source}/{mention.note_id}, {mention.start} to {mention.end}")
        say(marked(mention), 2)
        for label in each.labels:
            remarks = [label.state, *["decision"] * label.decides, *[f"in {label.study}"] * bool(label.study)]
            say(f"{label.annotator}: {axes_named(label.axes)} ({', '.join(remarks)})", 2)
    say(f"{len(page.corrections):,} of {counted(page.total, 'mention')}")


def marked(mention: "ShownMention") -> str:
    """Its passage on one line, with its words in brackets."""
    start, end = mention.start - mention.passage_start, mention.end - mention.passage_start
    return " ".join(f"{mention.passage[:start]}[{mention.text}]{mention.passage[end:]}".split())


def axes_named(axes: list[str]) -> str:
    return ", ".join(axes) or "affirmed"


def _show_export(written: "Export") -> None:
    from chartsift.cli.display import counted, say, show_notices

    show_notices(written.notices)
    say(f"{counted(written.row_count, 'row')} in {written.path}")


def _show_round(each: "Round") -> None:
    from chartsift.cli.display import counted, say

    clinicians = ", ".join(each.annotators) or "none"
    say(f"{each.name}: {each.kind}, {counted(len(each.cases), 'case')}. Clinicians named: {clinicians}")
    for own in each.progress:
        say(f"{own.annotator}: {own.finished:,} finished, {own.started:,} started, {own.stale:,} stale", 2)


def _show_rounds(listed: list["Round"]) -> None:
    for each in listed:
        _show_round(each)
    if not listed:
        typer.echo("There are no rounds. Start one with `chartsift round create`.")


@labels.command()
def count(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """How many labels correct the tagger, agree with it, are disputed or overruled, or are stale."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.labels.counts(), output, _show_counts)


@labels.command("list")
def list_corrections(
    only: Annotated[
        Only, typer.Option(help="Or those in dispute, or that hold in one study alone.")
    ] = Only.ALL,
    limit: Annotated[int, typer.Option(min=0)] = 20,
    offset: Annotated[int, typer.Option(min=0)] = 0,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """The mentions that labels override or dispute, latest first."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.labels.corrections(only.value, limit, offset), output, _show_corrections)


@labels.command()
def decide(
    patient_id: str,
    note_id: str,
    start: int,
    end: int,
    axes: Annotated[list[str] | None, typer.Argument(help="All that hold. None means affirmed.")] = None,
    source: str = "default",
    undo: Annotated[bool, typer.Option("--undo", help="Take back your decision.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Settle a mention that `labels list` shows, whatever other labels say."""
    from chartsift.cli.display import say

    place = patient_id, note_id, start, end
    with chartsift.Workspace(workspace, store) as opened:
        if undo:
            opened.labels.remove(*place, source)
            emit({"removed": True}, output, lambda _: say("Your decision is taken back."))
            return
        listed = (each.mention for each in opened.labels.corrections(limit=sys.maxsize).corrections)
        found = [m for m in listed if (m.patient_id, m.note_id, m.start, m.end, m.source) == (*place, source)]
        if not found:
            raise ChartsiftError("`chartsift labels list` shows no such mention. Its note may have changed.")
        decided = opened.labels.decide(*place, found[0].version, axes or (), source)
    emit(decided, output, lambda mention: say(f"{marked(mention)}: {axes_named(mention.label or [])}"))


@labels.command("export")
def export_labels(
    to: Destination,
    replace: ReplaceOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Write the fresh labels with their notes' text. `context evaluate` reads the .jsonl form."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.labels.export(to, replace=replace), output, _show_export)


@rounds.command()
def create(
    name: str,
    kind: Annotated[
        RoundKind, typer.Option(case_sensitive=False, help="Tag the past, or judge two rankers.")
    ],
    cases: Annotated[int, typer.Option(help="How many patients to draw.")] = 20,
    annotator: Annotated[
        list[str] | None, typer.Option(help="A clinician who may open the cases. Repeatable.")
    ] = None,
    ranker: Annotated[
        list[str] | None,
        typer.Option(help="Twice: active, tfidf, cosine or a model's folder.", show_default="active, tfidf"),
    ] = None,
    note_type: Annotated[
        list[str] | None, typer.Option(help="Cut off at a note of this type. Repeatable.", show_default="any")
    ] = None,
    coded: Annotated[
        bool, typer.Option("--coded", help="Cut off before a new, persistent code, as training does.")
    ] = False,
    all_patients: Annotated[
        bool, typer.Option("--all-patients", help="Draw from the ranker's training split too.")
    ] = False,
    seed: int = 0,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Draw the cases of a new round. Annotators find it on the Labelling page."""
    with chartsift.Workspace(workspace, store) as opened:
        created = opened.rounds.create(
            name,
            kind,
            cases,
            annotators=annotator or (),
            rankers=ranker or (),
            note_types=note_type or (),
            coded=coded,
            held_out=not all_patients,
            seed=seed,
        )
    if len(created.cases) < cases:
        typer.echo(f"Fewer than {cases:,} patients qualify.", err=True)
    emit(created, output, _show_round)


@rounds.command("list")
def list_rounds(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Each round's kind, size and named clinicians, and how far each annotator is."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.rounds.all(), output, _show_rounds)


@rounds.command()
def invite(
    name: str,
    annotators: Annotated[list[str] | None, typer.Argument(help="User names.")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Replace the list of clinicians who may open a round's cases."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.rounds.invite(name, annotators or ()), output, _show_round)


@rounds.command("export")
def export_marks(
    name: str,
    to: Destination,
    replace: ReplaceOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Write the marks of a round's finished cases, with their sentences."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.rounds.export(name, to, replace=replace), output, _show_export)


@rounds.command()
def delete(
    name: str,
    with_work: Annotated[bool, typer.Option("--with-work", help="Even if annotators have begun.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Delete a round."""
    with chartsift.Workspace(workspace, store) as opened:
        opened.rounds.delete(name, with_work)
    emit({"deleted": name}, output, lambda _: typer.echo("Deleted."))
