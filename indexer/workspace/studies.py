"""The patient lists that confine researchers, which an undo or a restore must never widen."""

import sqlite3
from collections.abc import Collection
from pathlib import Path

from chartsift.indexer.workspace.changes.merged_rows import PatientRows, Row
from chartsift.indexer.workspace.rules import Rules
from chartsift.mappings.databases import Database

ACCESS_FOLDER = "access"
LIST_MEMBERS = "list_members"


def study_names(workspace: Path) -> set[str]:
    """The lists to which some user is confined."""
    users = Database(workspace / ACCESS_FOLDER, "access")
    if not users.path.exists():
        return set()
    with users.reading() as connection:
        return {name for (name,) in connection.execute("SELECT study FROM users WHERE study NOT NULL")}


def gives_access(studies: Collection[str], table: str, row: Row) -> bool:
    return table == LIST_MEMBERS and not row["study"] and row["name"] in studies


def add_members(
    connection: sqlite3.Connection, workspace: Path, study: str, name: str, found: Collection[str]
) -> set[str]:
    """Fill an empty list, following any opt-out or merge made since the patients were found. Returns its members.

    The rules are read within the caller's transaction, so a change that is recorded later moves these rows itself.
    """
    rules = Rules(workspace)
    filed = {each: rules.resolve(each) for each in found if not rules.bars(each)}
    members, survivors = set(filed.values()), {new for old, new in filed.items() if new != old}
    connection.executemany(
        "INSERT INTO list_members (study, name, patient_id) VALUES (?, ?, ?)",
        ((study, name, patient_id) for patient_id in members),
    )
    forget_withdrawn(connection)
    if survivors:
        rows = ({"study": study, "name": name, "patient_id": old} for old in filed if filed[old] in survivors)
        PatientRows(connection, LIST_MEMBERS).claim(rows, rules.merges)
    return members


def forget_withdrawn(connection: sqlite3.Connection) -> None:
    """After a change to a list, so that no undo of a merge puts back a patient who was taken out."""
    PatientRows(connection, LIST_MEMBERS).forget_deleted()


def carry_withdrawals(
    live: Path, restored: Path, studies: Collection[str], *, is_origin: bool
) -> dict[str, int]:
    """Take out of each study the patients whom the live workspace no longer has in it, and count them.

    Where the workspace that was backed up lacks a list, it has been deleted. Another need never have had it.
    """
    theirs, ours = Database(live, "studies"), Database(restored, "studies")
    if not (studies and theirs.path.exists() and ours.path.exists()):
        return {}
    with theirs.reading() as now, ours.writing() as then:
        lists = {name for (name,) in now.execute("SELECT name FROM lists WHERE study = ''")}
        members, live_members = PatientRows(then, LIST_MEMBERS), PatientRows(now, LIST_MEMBERS)
        return {
            name: lost
            for name in sorted(studies)
            if (is_origin or name in lists)
            and (lost := members.keep_only(live_members, "study = '' AND name = ?", [name]))
        }
