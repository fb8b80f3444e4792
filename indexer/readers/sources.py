"""Files, folders and queries, recognised and streamed as events."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from indexer.readers.events import BadRow, Event, ReadNote, Rejection
from indexer.readers.notes import open_notes
from indexer.readers.options import OPTION_NAMES as OPTION_NAMES
from indexer.readers.options import ReadOptions as ReadOptions
from indexer.readers.options import SqlQuery as SqlQuery
from indexer.readers.table import UnreadableFileError as UnreadableFileError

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
    rows = chain(*[open_notes(Path(str(location)), options.date_order) for location in locations])
    return (
        replace(row, note=replace(row.note, source=options.source))
        if isinstance(row, ReadNote)
        else BadRow(row, "")
        for row in rows
    )


def preview(locations: Sequence[Location], options: ReadOptions) -> Preview:
    files = [
        FilePreview(str(at), "notes", counts=Counter(type(e).__name__ for e in open_sources([at], options)))
        for at in locations
    ]
    return Preview(files, sum(file.counts["BadRow"] for file in files))
