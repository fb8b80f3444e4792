"""demo: the main job on bundled, model-written patients."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import chartsift
from chartsift.cli.options import Format, FormatOption, emit

if TYPE_CHECKING:
    from chartsift import Workspace

NOTES = Path(__file__).parent.parent / "demo" / "notes.jsonl"
FINDING = "pulmonary embolism"
PATIENT, DIAGNOSIS = "P001", "normal pressure hydrocephalus"
_SENTENCES_SHOWN = 6

app = typer.Typer()


@app.command()
def demo(
    # Neither option reads the environment, which may name an index of real patients.
    workspace: Annotated[Path, typer.Option(help="Where to keep the demo's index.")] = Path("chartsift-demo"),
    store: Annotated[str, typer.Option(help="An OpenSearch index to use instead of SQLite.")] = "",
    output: FormatOption = Format.TEXT,
) -> None:
    """Index fictional patients, find a cohort, and rank one patient's evidence."""
    from dataclasses import asdict

    from chartsift.cli import display

    with chartsift.Workspace(workspace, store) as opened:
        _refuse_other_notes(opened)
        with display.note_progress("Indexed") as progress:
            report = opened.index(NOTES, progress=progress)
        results: dict[str, Any] = {
            "index": report,
            "cohort": opened.cohort(FINDING),
            "breakdown": opened.breakdown(FINDING),
            "evidence": opened.evidence(PATIENT, DIAGNOSIS, top=_SENTENCES_SHOWN),
        }
        emit(
            {name: asdict(result) for name, result in results.items()},
            output,
            lambda _: _tour(opened, results),
        )
    if output is Format.TEXT:
        display.say(f"Try: chartsift search 'family:cancer' --workspace {shlex.quote(str(workspace))}")


def _refuse_other_notes(workspace: "Workspace") -> None:
    from indexer.readers.events import ReadNote
    from indexer.readers.notes import open_notes

    if workspace.status().notes:
        own = {(row.note.key, row.note.patient_id) for row in open_notes(NOTES) if isinstance(row, ReadNote)}
        with workspace.snapshot() as snapshot:
            if any((stored.note.key, stored.note.patient_id) not in own for stored in snapshot.notes()):
                raise chartsift.ChartsiftError(
                    "This index holds other notes. Give the demo a new --workspace."
                )


def _tour(workspace: "Workspace", results: dict[str, Any]) -> None:
    from chartsift.cli.display import counted, plain, say, show_breakdown, show_evidence, show_hit

    status = workspace.status()
    say(
        f"{counted(status.notes, 'note')} of {counted(status.patients, 'fictional patient')}, all model-written."
    )
    say()
    say(plain(f"$ chartsift cohort '{FINDING}'", "bold green"))
    say(plain(f"{counted(results['cohort'].patient_count, 'patient')}: {results['cohort'].read_as}", "bold"))
    best = {hit.patient_id: hit for hit in reversed(workspace.search(FINDING, top=100).hits)}
    for patient in sorted(best):
        show_hit(best[patient])
    say()
    show_breakdown(results["breakdown"])
    for context in ("negated", "uncertain", "family", "hypothetical"):
        for hit in workspace.search(f"{context}:{FINDING} AND NOT {FINDING}", top=1).hits:
            show_hit(hit)
    say()
    say(plain(f"$ chartsift evidence {PATIENT} '{DIAGNOSIS}'", "bold green"))
    show_evidence(results["evidence"])
    say()
