"""Notes from the plain input: a table with note_id, patient_id and text."""

from collections.abc import Iterator
from pathlib import Path

from indexer.dates import DateOrder
from indexer.notes import Note
from indexer.readers.events import ReadNote
from indexer.readers.table import Rejection, Row, Table
from ranker.errors import ChartsiftError

MAX_NOTE_CHARACTERS = 2_000_000


def open_notes(path: Path, date_order: DateOrder | None = None) -> Iterator[ReadNote | Rejection]:
    """Check the file now, and stream its notes later."""
    table = Table(path, ("note_id", "patient_id", "text"), ("date", "note_type", "encounter_id"), date_order)
    return (_read(table, row) if isinstance(row, Row) else row for row in table)


def _read(table: Table, row: Row) -> ReadNote | Rejection:
    try:
        note = Note(
            note_id=row.identifier("note_id"),
            patient_id=row.identifier("patient_id"),
            text=_text(row),
            date=table.date(row),
            note_type=_optional(row, "note_type"),
            encounter_id=_optional(row, "encounter_id"),
        )
    except ChartsiftError as error:
        return table.reject(row.line, str(error))
    return ReadNote(note, str(table.path), row.line)


def _text(row: Row) -> str:
    text = row.cells["text"]
    if not text.strip():
        raise ChartsiftError("text is missing or empty")
    if len(text) > MAX_NOTE_CHARACTERS:
        raise ChartsiftError(f"text is over {MAX_NOTE_CHARACTERS:,} characters; split the note")
    return text


def _optional(row: Row, column: str) -> str | None:
    return row.identifier(column) if row.cells[column].strip() else None
