"""overview."""

from typing import TYPE_CHECKING, Annotated

import typer

import chartsift
from chartsift.cli.options import DEFAULT_WORKSPACE, Format, FormatOption, StoreOption, WorkspaceOption, emit

if TYPE_CHECKING:
    from chartsift.query_api.overview.records import Overview, OverviewItem, OverviewValue
    from chartsift.query_api.view.hits import Hit

_LISTS = {
    "allergies": "Allergies",
    "devices": "Devices in place",
    "follow_up": "Follow-up imaging not yet done",
    "problems": "Problems",
    "operations": "Operations",
    "medications": "Medications",
}
_EARLIER_SHOWN = 3

app = typer.Typer()


@app.command()
def overview(
    patient: Annotated[str, typer.Argument(help="The patient's id.")],
    before: Annotated[str | None, typer.Option(help="Use only notes from before this date.")] = None,
    top: Annotated[int, typer.Option(min=1, help="Items to print of each list. JSON has them all.")] = 10,
    sentences: Annotated[bool, typer.Option("--sentences", help="Print each item's sentences.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show one patient's problems, operations, devices, allergies, medications, follow-up and values."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.overview(patient, before), output, lambda found: _show(found, top, sentences))


def _show(found: "Overview", top: int, with_sentences: bool) -> None:
    from chartsift.cli.display import citation, counted, highlighted, plain, say

    def show_list(title: str, rows: list[tuple[str, list["Hit"]]], if_empty: str = "none found") -> None:
        say(plain(title, "bold") + plain("" if rows else f": {if_empty}", "dim"))
        for text, hits in rows[:top]:
            say(plain(text), indent=2)
            for hit in hits if with_sentences else ():
                say(plain(f"{citation(hit)}  ", "dim") + highlighted(hit), indent=6)
        if len(rows) > top:
            say(plain(f"and {len(rows) - top:,} more; raise --top", "dim"), indent=2)

    read = counted(found.notes_read, "note") + (f", to {found.last_date}" if found.last_date else "")
    say(plain(f"Patient {found.patient_id}", "bold cyan") + plain(f"  {read}", "dim"))
    left_out = found.notes_left_out
    if left_out.later or left_out.undated:
        say(
            f"Left out: {counted(left_out.later, 'note')} not before the cut-off, {left_out.undated:,} undated"
        )
    for name, title in _LISTS.items():
        rows = [(_item(item, name), item.hits) for item in getattr(found, name)]
        is_denied = name == "allergies" and found.no_known_allergies
        show_list(title, rows, "a note says that none is known" if is_denied else "none found")
    show_list("Latest values", [(_value(value), value.hits) for value in found.values])
    over = [item for items in vars(found.no_longer_current).values() for item in items]
    if over:
        show_list("No longer current", [(_item(item), item.hits) for item in over])
    say(plain(found.caution, "dim"))


def _item(item: "OverviewItem", name: str = "") -> str:
    when = item.date and (f"due {item.date}" if name == "follow_up" else item.date if name else None)
    notes = "; ".join(filter(None, [item.detail, when]))
    return item.name + (f" ({notes})" if notes else "") + _conflict(item.conflict)


def _value(value: "OverviewValue") -> str:
    latest = " ".join(filter(None, [value.name, value.text, value.unit, value.flag]))
    earlier = ", ".join(each.text for each in value.earlier[:_EARLIER_SHOWN])
    return f"{latest} ({value.date or 'undated'}{earlier and '; before that ' + earlier}){_conflict(value.conflict)}"


def _conflict(conflict: str | None) -> str:
    return f"  CONFLICT: {conflict}" if conflict else ""
