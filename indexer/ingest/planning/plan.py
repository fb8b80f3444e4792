"""All that a load is going to do, kept on disk so that memory stays flat however large the source."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from importlib.resources import files
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from chartsift.core.dates import DateOrder
from chartsift.core.files import PRIVATE_FILE, require_room
from chartsift.core.sqlite import connected
from chartsift.indexer.format.notes import NOTE_FIELDS, Note
from chartsift.indexer.ingest.planning.diagnoses import PlannedDiagnoses
from chartsift.indexer.ingest.planning.history import PlannedVersions
from chartsift.indexer.workspace.patients import Patient

_ROOM_AT_ONCE = 500_000
_SPOOLED = (*NOTE_FIELDS, "date_order")


class NoteAction(StrEnum):
    WRITE = "write"
    SAME = "same"
    DELETE = "delete"
    LEAVE = "leave"
    """Its row was rejected or is outdated, so a stored copy stays."""


class PlannedNote(NamedTuple):
    """What a load will do with one note id."""

    action: NoteAction
    held: str | None = None
    """The fingerprint of the stored note."""
    file: str = ""
    line: int = 0
    spooled: int | None = None
    given_patient: str | None = None
    """The id that the source gives, before merges."""


_PLANNED = ", ".join(PlannedNote._fields)
_SET = f"INSERT OR REPLACE INTO ids (key, {_PLANNED}) VALUES (?{', ?' * len(PlannedNote._fields)})"
_SPOOL = f"INSERT INTO spool (key, {', '.join(_SPOOLED)}) VALUES (?{', ?' * len(_SPOOLED)})"
_spooled_fields = attrgetter(*_SPOOLED)


class LoadPlan:
    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._folder, self._room = folder, _ROOM_AT_ONCE
        self._execute = connection.execute
        self.spooled_characters = 0
        self.diagnoses = PlannedDiagnoses(connection)
        self.versions = PlannedVersions(connection)

    def entries(self, keys: Sequence[str]) -> dict[str, PlannedNote]:
        rows = self._execute(
            f"SELECT key, {_PLANNED} FROM ids WHERE key IN (SELECT value FROM json_each(?))",
            (json.dumps(keys),),
        )
        return {key: PlannedNote(NoteAction(action), *rest) for key, action, *rest in rows}

    def set(self, key: str, entry: PlannedNote) -> None:
        self._execute(_SET, (key, *entry))

    def spool(self, note: Note) -> int | None:
        self.spooled_characters += len(note.text)
        self._room -= len(note.text)
        if self._room < 0:
            require_room(self._folder, _ROOM_AT_ONCE + len(note.text))
            self._room = _ROOM_AT_ONCE
        return self._execute(_SPOOL, (note.key, *_spooled_fields(note))).lastrowid

    def spooled(self, number: int | None) -> Note:
        found = self._execute(f"SELECT {', '.join(_SPOOLED)} FROM spool WHERE id = ?", (number,))
        return _note(found.fetchone())

    def to_write(self) -> Iterator[tuple[Note, PlannedNote]]:
        """In the source's order."""
        columns = ", ".join((*_SPOOLED, *PlannedNote._fields))
        rows = self._execute(
            f"SELECT {columns} FROM spool CROSS JOIN ids USING (key) WHERE spooled = id ORDER BY id"
        )
        return ((_note(row), PlannedNote(*row[len(_SPOOLED) :])) for row in rows)

    def held_keys(self, *actions: NoteAction) -> Iterator[str]:
        among = "SELECT key FROM ids WHERE held NOT NULL AND action IN (SELECT value FROM json_each(?))"
        return (key for (key,) in self._execute(among, (json.dumps(actions),)))

    def held_count(self) -> int:
        """How many stored notes the source names."""
        return int(self._execute("SELECT count(held) FROM ids").fetchone()[0])

    def given_patients(self) -> Iterator[tuple[str, str]]:
        """The key of each note that the source has, with the patient id that it gives."""
        return self._execute(
            "SELECT key, given_patient FROM ids WHERE action IN (?, ?)", (NoteAction.WRITE, NoteAction.SAME)
        )

    def withdrawn_count(self) -> int:
        """How many stored notes the source deletes or marks as erroneous. Opt-outs are not among them."""
        counting = "SELECT count(held) FROM ids WHERE action = ? AND given_patient IS NULL"
        return int(self._execute(counting, (NoteAction.DELETE,)).fetchone()[0])

    def add_patient(self, patient: Patient) -> None:
        earlier = self._execute(
            "SELECT record FROM patients WHERE patient_id = ?", (patient.patient_id,)
        ).fetchone()
        self._execute(
            "INSERT OR REPLACE INTO patients (patient_id, record) VALUES (?, ?)",
            (patient.patient_id, patient.over(earlier and Patient.from_json(earlier[0])).as_json()),
        )

    def patients(self) -> Iterator[Patient]:
        return (Patient.from_json(record) for (record,) in self._execute("SELECT record FROM patients"))


def _note(row: Sequence[Any]) -> Note:
    return Note(
        **dict(zip(NOTE_FIELDS, row, strict=False)), date_order=DateOrder.named(row[len(NOTE_FIELDS)])
    )


@contextmanager
def empty_plan(folder: Path) -> Iterator[LoadPlan]:
    path = folder / "plan.sqlite"
    path.unlink(missing_ok=True)
    path.touch(PRIVATE_FILE)
    with connected(path) as connection:
        connection.executescript(files("chartsift.mappings").joinpath("plan.sql").read_text("utf-8"))
        yield LoadPlan(connection, folder)
