"""Files, folders and queries, recognised and streamed as events."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from indexer.dates import parse_date
from indexer.patients import Patient
from indexer.readers.diagnoses import read_diagnosis
from indexer.readers.events import BadRow, Event, ReadNote, Rejection
from indexer.readers.notes import open_notes
from indexer.readers.options import OPTION_NAMES as OPTION_NAMES
from indexer.readers.options import ReadOptions as ReadOptions
from indexer.readers.options import SqlQuery as SqlQuery
from indexer.readers.table import Row, Table
from indexer.readers.table import UnreadableFileError as UnreadableFileError
from ranker.errors import ChartsiftError

Location = Path | SqlQuery


@dataclass
class FilePreview:
    file: str
    format: str
    columns: dict[str, str] = field(default_factory=dict)
    dates: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
    rejections: list[Rejection] = field(default_factory=list)


@dataclass
class Preview:
    files: list[FilePreview]
    rejected: int = 0


def open_sources(locations: Sequence[Location], options: ReadOptions) -> Iterator[Event]:
    """Check every location now, and stream its events later."""
    return chain(*[_open(Path(str(location)), options) for location in locations])


def _open(path: Path, options: ReadOptions) -> Iterator[Event]:
    try:
        rows = open_notes(path, options.date_order)
    except UnreadableFileError:
        with suppress(UnreadableFileError):
            codes = Table(path, ("patient_id", "code", "date"), ("system",), options.date_order)
            return _events(codes, lambda row: read_diagnosis(codes, row, options.code_system))
        with suppress(UnreadableFileError):
            return _events(Table(path, ("patient_id", "birth_date"), ("mrn", "name", "sex")), _patient)
        raise
    return (
        replace(row, note=replace(row.note, source=options.source))
        if isinstance(row, ReadNote)
        else BadRow(row, "")
        for row in rows
    )


def _events(table: Table, read: Callable[[Row], Event]) -> Iterator[Event]:
    for row in table:
        try:
            yield read(row) if isinstance(row, Row) else BadRow(row, "", may_be_note=False)
        except ChartsiftError as error:
            yield BadRow(table.reject(row.line, str(error)), "", may_be_note=False)


def _patient(row: Row) -> Patient:
    name, born, sex, mrn = (row.cells[key].strip() or None for key in ("name", "birth_date", "sex", "mrn"))
    return Patient(row.identifier("patient_id"), name, born and parse_date(born), sex, mrn)


def preview(locations: Sequence[Location], options: ReadOptions) -> Preview:
    files = [
        FilePreview(str(at), "notes", counts=Counter(type(e).__name__ for e in open_sources([at], options)))
        for at in locations
    ]
    return Preview(files, sum(file.counts["BadRow"] for file in files))
