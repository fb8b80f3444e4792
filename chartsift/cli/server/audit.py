"""audit: who asked what."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

import chartsift
from chartsift.cli.options import DEFAULT_WORKSPACE, Format, FormatOption, StoreOption, WorkspaceOption, emit

if TYPE_CHECKING:
    from chartsift.query_api.admin.audit_trail import AuditEvents, Verified

app = typer.Typer(help="Search and verify the audit trail.", no_args_is_help=True)

_IDS_SHOWN = 3


@app.command()
def search(
    user: str | None = None,
    patient: Annotated[str | None, typer.Option(help="A patient id, not an MRN.")] = None,
    action: Annotated[str | None, typer.Option(help="Such as evidence, note, export or list.")] = None,
    text: Annotated[str | None, typer.Option(help="Words in the query or other details.")] = None,
    since: Annotated[
        str | None, typer.Option(help="A date or time, in UTC unless it says otherwise.")
    ] = None,
    until: Annotated[str | None, typer.Option(help="A date counts with its whole day.")] = None,
    limit: int = 50,
    before: Annotated[
        int | None, typer.Option(min=0, max=2**53, help="Only events older than this one.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show the newest events that meet every condition."""
    with chartsift.Workspace(workspace, store) as opened:
        found = opened.audit.search(
            user=user,
            patient_id=patient,
            action=action,
            text=text,
            since=since,
            until=until,
            limit=limit,
            before=before,
        )
    emit(found, output, _show_events)


@app.command()
def patients(
    event: Annotated[int, typer.Argument(min=0, max=2**53)],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """List all the patients of one event."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.audit.patients(event), output, lambda ids: typer.echo("\n".join(map(_printable, ids))))


@app.command()
def verify(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Check the trail's chain of hashes, and print the last one to keep elsewhere."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.audit.verify(), output, _show_verified)


def _show_events(found: "AuditEvents") -> None:
    for event in found.events:
        typer.echo(
            _printable(
                f"{event.id}  {event.at}  {event.user} ({event.via}, {event.origin})  {event.action}: {event.outcome}"
            )
        )
        if event.details:
            typer.echo(f"    {_printable(json.dumps(event.details, ensure_ascii=False))}")
        if event.patient_count:
            more = f" and {event.patient_count - _IDS_SHOWN:,} more" * (event.patient_count > _IDS_SHOWN)
            typer.echo(f"    patients: {_printable(', '.join(event.patient_ids[:_IDS_SHOWN]))}{more}")
    if found.next:
        typer.echo(f"There are older events: add --before {found.next}", err=True)
    elif not found.events:
        typer.echo("No event meets these conditions.", err=True)


def _show_verified(verified: "Verified") -> None:
    typer.echo(f"{verified.events:,} events are intact. The last hash is {verified.chain or 'empty'}.")


def _printable(text: str) -> str:
    """Users typed this, and it must not be able to steer the auditor's terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
