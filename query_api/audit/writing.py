"""Appends to the trail. An event is on disk before its answer is given."""

import hashlib
import json
import sqlite3
import threading
import zlib
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from indexer.databases import DatabaseError
from query_api.access.roles import Viewer
from query_api.folders import database_apart
from ranker.errors import ChartsiftError

OK = "ok"
LARGEST_SPELLED_OUT = 100


class AuditError(ChartsiftError):
    pass


@dataclass
class Entry:
    """An event in the making. Its details hold ids and queries, never a note's text."""

    action: str
    details: dict[str, object] = field(default_factory=dict)
    patients: Collection[str] = ()
    """Each one once."""
    outcome: str = OK
    is_recorded: bool = False


def storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def chained(previous: str, row: Sequence[object]) -> str:
    return hashlib.sha256(json.dumps([previous, *row]).encode()).hexdigest()


class _Pending:
    """All that takes time is worked out here, before the wait for the file."""

    def __init__(self, viewer: Viewer, entry: Entry) -> None:
        self.ids = sorted(entry.patients)
        listed = json.dumps(self.ids, separators=(",", ":")).encode()
        self.digest, self.packed = hashlib.sha256(listed).hexdigest(), zlib.compress(listed, 1)
        details = {name: value for name, value in entry.details.items() if value is not None}
        self.row = (
            *(storable(viewer.name), viewer.role, viewer.study, viewer.via, storable(viewer.origin)),
            *(entry.action, storable(json.dumps(details, ensure_ascii=False, default=str)), entry.outcome),
            *(len(self.ids), self.digest),
        )
        self.is_written = False


class Writer:
    """Threads that arrive while the disk is busy share the next commit."""

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._waiting = deque[_Pending]()
        self._turn = threading.Lock()

    def write(self, viewer: Viewer, entry: Entry) -> None:
        own = _Pending(viewer, entry)
        self._waiting.append(own)
        with self._turn:
            if own.is_written:
                return
            waiting = [self._waiting.popleft() for _ in range(len(self._waiting))]
            self._commit(waiting if own in waiting else [own, *waiting])

    def check(self) -> None:
        with self._turn:
            self._commit([])

    def _commit(self, batch: list[_Pending]) -> None:
        # The file is opened anew each time: a kept connection would go on writing to one that was deleted.
        try:
            with database_apart(self._workspace, "audit").writing() as connection:
                for pending in batch:
                    _append(connection, pending)
        except (DatabaseError, OSError) as error:
            raise AuditError(
                f"The audit trail cannot be written, so the request is refused. {error}"
            ) from None
        for pending in batch:
            pending.is_written = True


@cache
def writer_for(workspace: Path) -> Writer:
    return Writer(workspace)


def _append(connection: sqlite3.Connection, pending: _Pending) -> None:
    is_new = connection.execute(
        "INSERT OR IGNORE INTO patient_sets VALUES (?, ?)", (pending.digest, pending.packed)
    ).rowcount
    if is_new and len(pending.ids) <= LARGEST_SPELLED_OUT:
        members = ((storable(patient_id), pending.digest) for patient_id in pending.ids)
        connection.executemany("INSERT OR IGNORE INTO set_members VALUES (?, ?)", members)
    last = connection.execute("SELECT id, chain FROM events ORDER BY id DESC LIMIT 1").fetchone()
    number, chain = last or (0, "")
    row = (number + 1, datetime.now(UTC).isoformat(timespec="milliseconds"), *pending.row)
    connection.execute(f"INSERT INTO events VALUES ({'?, ' * len(row)}?)", (*row, chained(chain, row)))
