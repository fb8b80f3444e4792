"""Moves the rows of any table about patients as merges are made and undone, and remembers whose each was."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any, NamedTuple

from chartsift.indexer.format.notes import note_key
from chartsift.indexer.workspace.changes.merges import Merges

MERGED_ROWS = "merged_rows"
_AMONG = "IN (SELECT value FROM json_each(?))"
_IN_TRANSIT = "\x1f"
"""No id has it, so rows that change places never meet."""

Row = dict[str, Any]


class Place(NamedTuple):
    """Where a row is: under which patient, and with which values in the rest of its key."""

    patient_id: str
    key: str


@dataclass(frozen=True)
class Claim:
    """That a row belongs to an id. Several ids claim one row where each had it before they were merged."""

    patient_id: str
    could_be: list[str]
    """More than the one id for a row that was made while they were merged."""
    set_aside: Row | None = None
    """This id's own row, where another's is in its place."""


@dataclass(frozen=True)
class Refiling:
    """What to move, and where to."""

    patient_ids: Collection[str]
    """Those who lose or gain rows."""
    merges: Merges
    were_merged: Mapping[str, Collection[str]]
    """The retired ids of each, up to now."""
    note_origins: Callable[[Collection[str]], Mapping[str, str]]
    gives_access: Callable[[str, Row], bool]
    """Whether a row of this table lets someone read its patient's notes."""


class PatientRows:
    """One table, within the caller's transaction."""

    def __init__(self, connection: sqlite3.Connection, table: str) -> None:
        self._connection, self._table = connection, table
        self._execute = connection.execute
        described = self._execute("SELECT name, pk FROM pragma_table_info(?)", (table,)).fetchall()
        self._columns = [name for name, _ in described]
        keys = [[name for name, is_key in described if is_key]]
        for (index,) in self._execute(
            'SELECT name FROM pragma_index_list(?) WHERE "unique"', (table,)
        ).fetchall():
            keys.append(
                [name for (name,) in self._execute("SELECT name FROM pragma_index_info(?)", (index,))]
            )
        key = max([*filter(None, keys)] or [self._columns], key=lambda columns: "patient_id" in columns)
        self._key = sorted(set(key) - {"patient_id"})
        self._at = " AND ".join(f'"{column}" IS ?' for column in ("patient_id", *self._key))

    def refile(self, refiling: Refiling) -> list[Row]:
        """Where two ids have a row with one key, the survivor's stays.

        A row that was made while two ids were merged stays with the survivor of an undo, unless it gives access.
        Returns those, whether kept or deleted.
        """
        if not (rows := self._rows(refiling.patient_ids)):
            self._record(refiling.patient_ids, {})
            return []
        claims = self._claims(refiling.patient_ids) | self._claims_by_note(rows, refiling)
        wanted: dict[Place, list[tuple[Claim, Place]]] = defaultdict(list)
        doubtful = []
        for place, row in rows.items():
            everyone = sorted({place.patient_id, *refiling.were_merged.get(place.patient_id, ())})
            for claim in claims.get(place) or [Claim(place.patient_id, everyone)]:
                if len(set(map(refiling.merges.resolve, claim.could_be))) > 1:
                    doubtful.append(row)
                    if refiling.gives_access(self._table, row):
                        continue
                    claim = replace(claim, could_be=[claim.patient_id])
                wanted[Place(refiling.merges.resolve(claim.patient_id), place.key)].append((claim, place))
        self._record(refiling.patient_ids, self._move(rows, wanted))
        return doubtful

    def claim(self, rows: Iterable[Row], merges: Merges) -> None:
        """For rows that were filed straight under a survivor. Each has the id that it came with."""
        self._add(
            (Place(merges.resolve(row["patient_id"]), self._key_of(row)), Claim(row["patient_id"], []))
            for row in rows
        )

    def keep_only(self, other: "PatientRows", where: str, values: Iterable[object]) -> int:
        """Of the rows that meet a condition, delete those that another copy of the table lacks, and count them.

        The rest become whoever's the other copy says they are.
        """
        mine, theirs = (each._select(where, [*values]) for each in (self, other))
        lost, kept = mine.keys() - theirs.keys(), mine.keys() & theirs.keys()
        self._connection.executemany(f'DELETE FROM "{self._table}" WHERE {self._at}', map(_values, lost))
        if _has_record(self._connection):
            self._connection.executemany(
                "DELETE FROM merged_rows WHERE table_name = ? AND filed_under = ? AND row_key = ?",
                ((self._table, *place) for place in mine),
            )
        claims = other._claims({place.patient_id for place in kept})
        self._add((place, claim) for place in kept for claim in claims.get(place, ()))
        return len(lost)

    def forget_deleted(self) -> None:
        """Drop the claims to rows that are gone, or a row made later with the same key would be taken for theirs."""
        if _has_record(self._connection):
            same_key = "".join(
                f""" AND "{column}" IS json_extract(row_key, '$[{n}]')"""
                for n, column in enumerate(self._key)
            )
            self._execute(
                "DELETE FROM merged_rows WHERE table_name = ? AND NOT EXISTS "
                f'(SELECT 1 FROM "{self._table}" AS live WHERE live.patient_id = filed_under{same_key})',
                (self._table,),
            )

    def _move(
        self, rows: Mapping[Place, Row], wanted: Mapping[Place, list[tuple[Claim, Place]]]
    ) -> dict[Place, list[Claim]]:
        """Give each place the row of its best claim, and set the rows of the others aside."""
        moved: dict[Place, Place] = {}
        added: list[Row] = []
        claims: dict[Place, list[Claim]] = {}
        for target, rivals in wanted.items():
            best, source = min(
                rivals,
                key=lambda rival: (
                    rival[1] != target or bool(rival[0].set_aside),
                    rival[0].patient_id != target.patient_id,
                ),
            )
            if best.set_aside or source in moved:
                added.append((best.set_aside or rows[source]) | {"patient_id": target.patient_id})
            else:
                moved[source] = target
            claims[target] = [
                replace(claim, set_aside=None if claim is best else claim.set_aside or rows[place])
                for claim, place in rivals
            ]
        many, table = self._connection.executemany, self._table
        many(f'DELETE FROM "{table}" WHERE {self._at}', map(_values, rows.keys() - moved.keys()))
        moves = [(old, new) for old, new in moved.items() if old != new]
        moving = f'UPDATE "{table}" SET patient_id = ? WHERE {self._at}'
        many(moving, ((_IN_TRANSIT + old.patient_id, *_values(old)) for old, _ in moves))
        many(
            moving, ((new.patient_id, _IN_TRANSIT + old.patient_id, *_values(old)[1:]) for old, new in moves)
        )
        for row in added:
            names = [name for name in self._columns if name in row]
            quoted, marks = ", ".join(f'"{name}"' for name in names), ", ".join("?" * len(names))
            self._execute(
                f'INSERT OR IGNORE INTO "{table}" ({quoted}) VALUES ({marks})', [row[n] for n in names]
            )
        return claims

    def _rows(self, patient_ids: Collection[str]) -> dict[Place, Row]:
        return self._select(f"patient_id {_AMONG}", [json.dumps([*patient_ids])])

    def _select(self, where: str, values: list[object]) -> dict[Place, Row]:
        quoted = ", ".join(f'"{name}"' for name in self._columns)
        found = self._execute(f'SELECT {quoted} FROM "{self._table}" WHERE {where}', values)
        rows = (dict(zip(self._columns, each, strict=True)) for each in found)
        return {Place(row["patient_id"], self._key_of(row)): row for row in rows}

    def _key_of(self, row: Row) -> str:
        return json.dumps([row[column] for column in self._key])

    def _claims(self, patient_ids: Collection[str]) -> dict[Place, list[Claim]]:
        claims = defaultdict(list)
        if _has_record(self._connection):
            for filed_under, key, patient_id, could_be, set_aside in self._execute(
                "SELECT filed_under, row_key, patient_id, could_be, set_aside FROM merged_rows "
                f"WHERE table_name = ? AND filed_under {_AMONG}",
                (self._table, json.dumps([*patient_ids])),
            ):
                claim = Claim(patient_id, json.loads(could_be), set_aside and json.loads(set_aside))
                claims[Place(filed_under, key)].append(claim)
        return claims

    def _claims_by_note(self, rows: Mapping[Place, Row], refiling: Refiling) -> dict[Place, list[Claim]]:
        """A row about a note goes where the note goes."""
        if not {"source", "note_id"} <= {*self._columns}:
            return {}
        keys = {place: note_key(row["source"], row["note_id"]) for place, row in rows.items()}
        origins = refiling.note_origins(keys.values())
        return {
            place: [Claim(origins[key], [])]
            for place, key in keys.items()
            if origins.get(key) in refiling.were_merged.get(place.patient_id, ())
        }

    def _record(self, patient_ids: Collection[str], claims: Mapping[Place, list[Claim]]) -> None:
        """In place of all their earlier claims, some of which may be to rows that are gone."""
        if _has_record(self._connection):
            self._execute(
                f"DELETE FROM merged_rows WHERE table_name = ? AND filed_under {_AMONG}",
                (self._table, json.dumps([*patient_ids])),
            )
        if claims:
            self._add((place, claim) for place, own in claims.items() for claim in own)

    def _add(self, claims: Iterable[tuple[Place, Claim]]) -> None:
        self._execute(files("chartsift.mappings").joinpath("merged_rows.sql").read_text("utf-8"))
        self._connection.executemany(
            "INSERT OR IGNORE INTO merged_rows (table_name, filed_under, row_key, patient_id, could_be, set_aside) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            (
                (
                    self._table,
                    *place,
                    c.patient_id,
                    json.dumps(c.could_be),
                    c.set_aside and json.dumps(c.set_aside),
                )
                for place, c in claims
            ),
        )


def _has_record(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("SELECT 1 FROM sqlite_schema WHERE name = ?", (MERGED_ROWS,)).fetchone())


def _values(place: Place) -> tuple[object, ...]:
    return (place.patient_id, *json.loads(place.key))
