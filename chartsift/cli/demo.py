"""demo: the main job on bundled, model-written patients."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import chartsift
from chartsift.cli.options import Format, FormatOption, emit
from chartsift.cli.server.serve import run_server

if TYPE_CHECKING:
    from chartsift import Workspace

FILES = [
    Path(__file__).parent.parent / "demo" / name for name in ("notes.jsonl", "patients.csv", "codes.csv")
]
FINDING = "pulmonary embolism"
PATIENT, DIAGNOSIS = "P001", "normal pressure hydrocephalus"
_SENTENCES_SHOWN = 6

app = typer.Typer()


@app.command()
def demo(
    # Neither option reads the environment, which may name an index of real patients.
    workspace: Annotated[Path, typer.Option(help="Where to keep the demo's index.")] = Path("chartsift-demo"),
    store: Annotated[str, typer.Option(help="An OpenSearch index to use instead of SQLite.")] = "",
    serve: Annotated[bool, typer.Option("--serve", help="Then serve the pages, until Ctrl+C.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="For --serve. 0 takes any free port.")] = 0,
    output: FormatOption = Format.TEXT,
) -> None:
    """Index fictional patients, find a cohort, and rank one patient's evidence."""
    from chartsift.cli import display

    with chartsift.Workspace(workspace, store) as opened:
        _refuse_other_notes(opened)
        with display.note_progress("Indexed") as progress:
            indexed = opened.index(FILES, progress=progress)
        results = {
            "index": indexed,
            "cohort": opened.report(FINDING),
            "evidence": opened.evidence(PATIENT, DIAGNOSIS, top=_SENTENCES_SHOWN),
        }
        emit(results, output, lambda results: _tour(opened, results))
    if output is Format.TEXT:
        where = ["--workspace", str(workspace), *(["--store", "ADDRESS"] if store else [])]
        display.say(f"Try: chartsift search family:cancer {shlex.join(where)}")
    if serve:
        from chartsift.query_api.admin.users import new_secret
        from chartsift.query_api.web.settings import ServerSettings

        with chartsift.Workspace(workspace, store) as opened:
            run_server(opened, ServerSettings(new_secret(), token_is_temporary=True, port=port), output)


def _refuse_other_notes(workspace: "Workspace") -> None:
    import json

    if workspace.status().notes:
        rows = map(json.loads, FILES[0].read_bytes().splitlines())
        own = {(row["note_id"], row["patient_id"]) for row in rows}
        with workspace.snapshot() as snapshot:
            if any((stored.note.note_id, stored.note.patient_id) not in own for stored in snapshot.notes()):
                raise chartsift.ChartsiftError(
                    "This index holds other notes. Give the demo a new --workspace."
                )


def _tour(workspace: "Workspace", results: dict[str, Any]) -> None:
    from chartsift.cli.display import counted, plain, say, show_hit, show_report
    from chartsift.cli.queries.evidence_output import show_evidence

    status = workspace.status()
    say(
        f"{counted(status.notes, 'note')} of {counted(status.patients, 'fictional patient')}, all model-written."
    )
    say()
    say(plain(f"$ chartsift cohort '{FINDING}'", "bold green"))
    show_report(results["cohort"])
    say()
    for reason in results["cohort"].terms[0].kept_out_by:
        show_hit(workspace.search(reason.query, top=1).hits[0])
    say()
    say(plain(f"$ chartsift evidence {PATIENT} '{DIAGNOSIS}'", "bold green"))
    show_evidence(results["evidence"])
    say()
