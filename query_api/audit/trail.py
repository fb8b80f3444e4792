"""Searches and checks the trail. Reading it is an event too."""

import hashlib
import json
import sqlite3
import zlib
from dataclasses import dataclass
from datetime import UTC, datetime, time
from functools import cache, partial
from typing import Any

from indexer.dates import DateError, earliest, parse_date
from query_api.audit.writing import LARGEST_SPELLED_OUT, AuditError, chained, storable
from query_api.desk import Desk
from query_api.folders import database_apart
from query_api.periods import days_of
from query_api.studies.shelf import UnknownNameError
from ranker.errors import ChartsiftError

MAX_EVENTS = 10_000
IDS_SHOWN = 20

_CONDITIONS = {
    "user": "user = :user COLLATE NOCASE",
    "action": "(action = :action OR instr(action, :action || '.') = 1)",
    "text": "instr(folded(details), :text)",
    "since": "at >= :since",
    "until": "at <= :until",
    "before": "id < :before",
    "patient_id": f"""(patients IN (SELECT digest FROM set_members WHERE patient_id = :patient_id)
        OR (patient_count > {LARGEST_SPELLED_OUT} AND holds(patients, :patient_id)))""",
}


@dataclass(frozen=True)
class Event:
    id: int
    at: str
    user: str
    role: str | None
    study: str | None
    via: str
    origin: str
    action: str
    details: dict[str, Any]
    outcome: str
    """Either "ok" or the kind of error."""
    patient_count: int
    patient_ids: list[str]
    """The first twenty."""


@dataclass(frozen=True)
class Events:
    events: list[Event]
    next: int | None
    """Pass it as `before` for older events. None if there are no more."""


@dataclass(frozen=True)
class Verified:
    events: int
    chain: str
    """The last event's hash, which covers all before it."""


class Trail:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def search(
        self,
        *,
        user: str | None = None,
        patient_id: str | None = None,
        action: str | None = None,
        text: str | None = None,
        since: str | None = None,
        until: str | None = None,
        limit: int = 50,
        before: int | None = None,
    ) -> Events:
        """The newest events that meet every condition. `text` is looked for in their details."""
        if not 1 <= limit <= MAX_EVENTS:
            raise ChartsiftError(f"A page has 1 to {MAX_EVENTS:,} events.")
        typed = {"user": user, "patient_id": patient_id, "action": action, "text": text}
        typed |= {"since": since, "until": until}
        asked = {name: storable(value.strip()) for name, value in typed.items() if value and value.strip()}
        values: dict[str, object] = {name: _comparable(name, value) for name, value in asked.items()}
        values |= {} if before is None else {"before": before}
        where = " AND ".join(_CONDITIONS[name] for name in values) or "1"
        with (
            self._desk.audited("audit.search", conditions=asked),
            database_apart(self._desk.index.folder, "audit").reading() as connection,
        ):
            connection.create_function("holds", 2, cache(partial(_holds, connection)))
            connection.create_function("folded", 1, str.casefold)
            rows = connection.execute(
                f"SELECT * FROM events WHERE {where} ORDER BY id DESC LIMIT {limit + 1:d}", values
            ).fetchall()
            first_ids = cache(partial(_first_ids, connection))
            events = [_event(row, first_ids(row[-2])) for row in rows[:limit]]
        return Events(events, events[-1].id if len(rows) > limit else None)

    def patients(self, event: int) -> list[str]:
        """All the patients of one event."""
        with (
            self._desk.audited("audit.patients", event=event),
            database_apart(self._desk.index.folder, "audit").reading() as connection,
        ):
            found = connection.execute("SELECT patients FROM events WHERE id = ?", (event,)).fetchone()
            if found is None:
                raise UnknownNameError("No event has this number.")
            return list(json.loads(_listed(connection, found[0])))

    def verify(self) -> Verified:
        """Raise an error at the first event that was changed, or that follows a removed one."""
        with database_apart(self._desk.index.folder, "audit").reading() as connection:
            is_intact = cache(partial(_is_intact, connection))
            count, chain = 0, ""
            for *row, recorded in connection.execute("SELECT * FROM events ORDER BY id"):
                count, chain = count + 1, chained(chain, row)
                if chain != recorded or not is_intact(row[-1]):
                    raise AuditError(f"The audit trail was altered at event {count}.")
        return Verified(count, chain)


def _comparable(name: str, value: str) -> str:
    if name == "text":
        return json.dumps(value.casefold(), ensure_ascii=False)[1:-1]
    if name not in ("since", "until"):
        return value.lower() if name == "action" else value
    try:
        iso = parse_date(value)
        if name == "until" and len(iso) <= len("2021-03-04"):
            moment = datetime.combine(days_of(iso)[1], time.max)
        else:
            moment = earliest(iso)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat(timespec="milliseconds")
    except (DateError, OverflowError) as error:
        raise DateError(f"{name}: {error}.") from None


def _event(row: tuple[Any, ...], first_ids: list[str]) -> Event:
    number, at, user, role, study, via, origin, action, details, outcome, count, *_ = row
    return Event(
        number, at, user, role, study, via, origin, action, json.loads(details), outcome, count, first_ids
    )


def _listed(connection: sqlite3.Connection, digest: str) -> bytes:
    found = connection.execute("SELECT ids FROM patient_sets WHERE digest = ?", (digest,)).fetchone()
    try:
        return zlib.decompress(found[0] if found else b"")
    except zlib.error:
        raise AuditError("The audit trail was altered: an event's patients are missing.") from None


def _first_ids(connection: sqlite3.Connection, digest: str) -> list[str]:
    """Without parsing the rest, of which there may be a million."""
    listed, decoder = _listed(connection, digest).decode(), json.JSONDecoder()
    ids: list[str] = []
    position = 1
    while len(ids) < IDS_SHOWN and listed.startswith('"', position):
        patient_id, end = decoder.raw_decode(listed, position)
        ids.append(patient_id)
        position = end + 1
    return ids


def _holds(connection: sqlite3.Connection, digest: str, patient_id: str) -> bool:
    listed = _listed(connection, digest)
    return json.dumps(patient_id).encode() in listed and patient_id in json.loads(listed)


def _is_intact(connection: sqlite3.Connection, digest: str) -> bool:
    listed = _listed(connection, digest)
    if hashlib.sha256(listed).hexdigest() != digest:
        return False
    lookup = "SELECT 1 FROM set_members WHERE patient_id = ? AND digest = ?"
    ids = json.loads(listed)
    return len(ids) > LARGEST_SPELLED_OUT or all(
        connection.execute(lookup, (storable(patient_id), digest)).fetchone() for patient_id in ids
    )
