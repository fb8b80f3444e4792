"""Named patient lists."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from chartsift.core.dates import now
from chartsift.core.errors import ChartsiftError
from chartsift.indexer.readers.id_files import ids_in
from chartsift.indexer.workspace.patient_ids import patients_called
from chartsift.indexer.workspace.studies import add_members, forget_withdrawn
from chartsift.query_api.cohort.evaluation import QueryEvaluator
from chartsift.query_api.language.errors import QueryError
from chartsift.query_api.language.parser import parse
from chartsift.query_api.language.tree import Listed, parts
from chartsift.query_api.security.audit_entries import AuditEntry
from chartsift.query_api.view.arguments import as_path, as_texts
from chartsift.query_api.view.index_view import IndexView
from chartsift.query_api.view.saved_work import tidy_name
from chartsift.query_api.view.user_scope import UserScope

OPERATIONS: dict[str, Callable[[set[str], set[str]], set[str]]] = {
    "union": set.union,
    "intersection": set.intersection,
    "difference": set.difference,
}
_UNKNOWN_LISTED = 10
_ID_SHOWN = 40


@dataclass(frozen=True)
class PatientList:
    """A named list, with any ids that were given for it and match no one."""

    name: str
    patient_count: int
    patient_ids: list[str]
    unknown: list[int] = field(default_factory=list)
    """The lines, or places in what was given, whose id is of no known patient and was left out."""
    unknown_ids: list[str] = field(default_factory=list)
    """What stood in those places."""


@dataclass(frozen=True)
class ListUses:
    """What would stop working without a list."""

    users: list[str]
    """Those confined to it."""
    queries: list[str]
    """Saved queries that name it, in any version."""


class _User(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def study(self) -> str | None: ...


@dataclass(frozen=True)
class ListComparison:
    """Who is in one list, the other or both."""

    only_first: list[str]
    both: list[str]
    only_second: list[str]


class Lists:
    """Named lists of patients."""

    def __init__(self, user_scope: UserScope, users: Callable[[], Iterable[_User]]) -> None:
        self._users = users
        self._user_scope = user_scope
        self._saved_work = user_scope.saved_work

    def sizes(self) -> dict[str, int]:
        return {name: len(self._members(name)) for name in self._saved_work.list_names()}

    def get(self, name: str) -> PatientList:
        with self._user_scope.audited("list.view", name=name) as entry:
            entry.patients = members = sorted(self._members(name))
        return PatientList(name, len(members), members)

    def from_query(self, name: str, query: str, *, replace: bool = False) -> PatientList:
        """The cohort as it is now."""
        with self._user_scope.audited("list.save", name=name, query=query) as entry:
            patients = self._user_scope.read(lambda view: QueryEvaluator(view, query).patients)
            return self._save(name, patients, replace, entry)

    def from_ids(
        self, name: str, ids: Iterable[str], *, replace: bool = False, skip_unknown: bool = False
    ) -> PatientList:
        """From patient ids, MRNs or other aliases."""
        with self._user_scope.audited("list.save", name=name) as entry:
            numbered = [(n, given.strip(), None) for n, given in enumerate(as_texts("An id", ids), 1)]
            return self._resolved(name, numbered, "item", replace, skip_unknown, entry)

    def from_file(
        self, name: str, path: str | os.PathLike[str], *, replace: bool = False, skip_unknown: bool = False
    ) -> PatientList:
        """From a table with a patient_id or mrn column, or from a file of one id a line."""
        with self._user_scope.audited("list.save", name=name) as entry:
            if not (ids := list(ids_in(as_path(path)))):
                raise ChartsiftError(f"{path} holds no ids.")
            return self._resolved(name, ids, f"{path}, line", replace, skip_unknown, entry)

    def combine(
        self, name: str, operation: str, first: str, second: str, *, replace: bool = False
    ) -> PatientList:
        with self._user_scope.audited("list.save", name=name) as entry:
            if str(operation) not in OPERATIONS:
                raise ChartsiftError(f"Lists combine by {', '.join(OPERATIONS)}.")
            entry.details[operation] = [first, second]
            members = OPERATIONS[operation](self._members(first), self._members(second))
            return self._save(name, members, replace, entry)

    def compare(self, first: str, second: str) -> ListComparison:
        with self._user_scope.audited("list.compare", names=[first, second]) as entry:
            left, right = self._members(first), self._members(second)
            entry.patients = left | right
        return ListComparison(sorted(left - right), sorted(left & right), sorted(right - left))

    def uses(self, name: str) -> ListUses:
        with self._saved_work.database.reading() as connection:
            name = self._saved_work.existing(connection, "lists", name)
            rows = connection.execute(
                "SELECT name, query FROM versions WHERE study = ?", (self._saved_work.study,)
            ).fetchall()
        users = [] if self._saved_work.study else [user.name for user in self._users() if user.study == name]
        return ListUses(users, sorted({saved for saved, query in rows if _names_list(query, name)}))

    def delete(self, name: str, *, force: bool = False) -> None:
        """Refused while users or saved queries need it, unless forced."""
        with self._user_scope.audited("list.delete", name=name) as entry:
            uses = self.uses(name)
            needs = [f"{kind}: {', '.join(names)}" for kind, names in vars(uses).items() if names]
            if needs and not force:
                raise ChartsiftError(
                    f"This list is needed by {'; and by '.join(needs)}. Ask to delete it by force, if you mean to."
                )
            with self._saved_work.database.writing() as connection:
                self._remove(connection, tidy_name(name))
                forget_withdrawn(connection)
                self._user_scope.record(entry)

    def _remove(self, connection: sqlite3.Connection, name: str) -> None:
        for table in ("lists", "list_members"):
            connection.execute(
                f"DELETE FROM {table} WHERE study = ? AND name = ?", (self._saved_work.study, name)
            )

    def _members(self, name: str) -> set[str]:
        return self._user_scope.visible(self._saved_work.list_members(name))

    def _resolved(
        self,
        name: str,
        ids: Sequence[tuple[int, str, str | None]],
        place: str,
        replace: bool,
        skip_unknown: bool,
        entry: AuditEntry,
    ) -> PatientList:
        def look_up(view: IndexView) -> list[tuple[int, set[str]]]:
            is_indexed = view.everyone.__contains__
            return [
                (n, view.visible(patients_called(given, kind, view.patients, is_indexed)))
                for n, given, kind in ids
            ]

        found = self._user_scope.read(look_up)
        if shared := [number for number, patients in found if len(patients) > 1]:
            raise ChartsiftError(
                f"{place} {shared[0]}: this id could mean several patients. Head the column patient_id or mrn."
            )
        unknown = [
            (n, given) for (n, given, _), (_, patients) in zip(ids, found, strict=True) if not patients
        ]
        if unknown and (not skip_unknown or len(unknown) == len(ids)):
            listed = ", ".join(f"{n} ({given[:_ID_SHOWN]})" for n, given in unknown[:_UNKNOWN_LISTED])
            remedy = "and that they are loaded" if len(unknown) == len(ids) else "or ask to skip unknown ids"
            raise ChartsiftError(
                f"{place} {listed}: no patient has this id ({len(unknown):,} of {len(ids):,} in all). "
                f"Check leading zeros, {remedy}."
            )
        saved = self._save(name, {patient for _, patients in found for patient in patients}, replace, entry)
        places, texts = [n for n, _ in unknown], [given for _, given in unknown]
        return PatientList(saved.name, saved.patient_count, saved.patient_ids, places, texts)

    def _save(self, name: str, members: set[str], replace: bool, entry: AuditEntry) -> PatientList:
        entry.patients = members
        with self._saved_work.database.writing() as connection:
            name = self._saved_work.unused(connection, "lists", name, replace)
            key = self._saved_work.study, name
            self._remove(connection, name)
            connection.execute("INSERT INTO lists (study, name, saved_at) VALUES (?, ?, ?)", (*key, now()))
            members = add_members(connection, self._user_scope.index.folder, *key, members)
            self._user_scope.record(entry)
        return PatientList(name, len(members), sorted(members))


def _names_list(query: str, name: str) -> bool:
    with suppress(QueryError):  # a later release may refuse what an earlier one saved
        named = (part.name.text for part in parts(parse(query)) if isinstance(part, Listed))
        return any("_".join(text.lower().replace("_", " ").split()) == name for text in named)
    return False
