"""Bring a store up to date with a stream of notes."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field

from indexer.notes import Note
from indexer.preparation import Preparer, in_batches
from indexer.readers.events import ReadNote, Rejection
from indexer.store.contract import Writer

LISTED_REJECTIONS = 1000

Progress = Callable[[int], None]
"""Called with the number of notes dealt with so far."""


@dataclass
class IndexReport:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    deleted: int = 0
    rejected: int = 0
    rejections: list[Rejection] = field(default_factory=list)
    """The first thousand."""

    def reject(self, rejection: Rejection) -> None:
        self.rejected += 1
        if len(self.rejections) < LISTED_REJECTIONS:
            self.rejections.append(rejection)


def load_notes(
    rows: Iterable[ReadNote | Rejection], writer: Writer, preparer: Preparer, workers: int, progress: Progress
) -> IndexReport:
    report = IndexReport()
    written = 0

    def new_and_changed() -> Iterator[Note]:
        for batch in in_batches(_first_versions(rows, report)):
            stored = writer.fingerprints([note.key for note in batch])
            for note in batch:
                if note.key not in stored:
                    report.added += 1
                    yield note
                elif stored[note.key] != note.fingerprint:
                    report.updated += 1
                    yield note
                else:
                    report.unchanged += 1
            progress(written + report.unchanged + report.rejected)

    for prepared in preparer.prepare_all(new_and_changed(), workers):
        writer.put(prepared)
        written += len(prepared)
        progress(written + report.unchanged + report.rejected)
    return report


def _first_versions(rows: Iterable[ReadNote | Rejection], report: IndexReport) -> Iterator[Note]:
    """Each id's first note. A different note under the same id is rejected: neither is known to be the newer."""
    with closing(sqlite3.connect("")) as seen:  # spills to a temporary file, so it holds only hashes
        seen.execute("CREATE TABLE seen (key PRIMARY KEY, fingerprint, place) WITHOUT ROWID")
        for row in rows:
            if isinstance(row, Rejection):
                report.reject(row)
                continue
            note = row.note
            earlier = seen.execute(
                "SELECT fingerprint, place FROM seen WHERE key = ?", (note.key,)
            ).fetchone()
            if earlier is None:
                place = f"{row.file}, line {row.line}"
                seen.execute("INSERT INTO seen VALUES (?, ?, ?)", (note.key, note.fingerprint, place))
                yield note
            elif earlier[0] == note.fingerprint:
                report.unchanged += 1
            else:
                reason = f"a different note has this note_id ({earlier[1]}); give each note its own"
                report.reject(Rejection(row.file, row.line, reason))
