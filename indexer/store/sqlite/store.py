"""The embedded store: one SQLite file per generation, and a small file that gives each its role."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from chartsift.core.files import PRIVATE_FILE, PRIVATE_FOLDER, require_room, write_record
from chartsift.indexer.store.contract import GenerationRole, Store, Writer
from chartsift.indexer.store.info import INDEX_FORMAT, IndexInfo, StoreError
from chartsift.indexer.store.snapshot import Snapshot
from chartsift.indexer.store.sqlite import schema
from chartsift.indexer.store.sqlite.snapshot import SqliteSnapshot
from chartsift.indexer.store.sqlite.writer import SqliteWriter

_BUSY_SECONDS = 60
_FIRST_FORMAT = "first_format"


class SqliteStore(Store):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pointer = folder / "generations.json"
        self.name = str(folder)

    def info(self) -> IndexInfo | None:
        return self._roles().get(GenerationRole.CURRENT)

    def generations(self, owner: str) -> dict[GenerationRole, IndexInfo]:
        return {role: info for role, info in self._roles().items() if info.owner == owner}

    def layout(self) -> str:
        return schema.fingerprint()

    def create(self, info: IndexInfo) -> None:
        self._folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
        self._path(info).touch(PRIVATE_FILE)
        with self._connect(info) as connection:
            schema.create(connection)
        with self._assigning() as roles:
            roles[GenerationRole.UNFINISHED] = info

    def promote(self, info: IndexInfo, taking_from: str | None = None) -> None:
        with self._assigning() as roles:
            for role, other in list(roles.items()):
                if other == info or other.owner != info.owner:
                    del roles[role]
            if GenerationRole.CURRENT in roles:
                roles[GenerationRole.PREVIOUS] = roles[GenerationRole.CURRENT]
            roles[GenerationRole.CURRENT] = info

    def drop(self, info: IndexInfo) -> None:
        with self._assigning() as roles:
            for role in [role for role, other in roles.items() if other == info]:
                del roles[role]

    def move(self, info: IndexInfo, generation: str) -> None:
        """Copy what a generation holds now to a new one with its role, and delete its files.

        A search that has them open goes on to its end.
        """
        moved = replace(info, generation=generation)
        require_room(self._folder, self._path(info).stat().st_size)
        self._path(moved).touch(PRIVATE_FILE)
        with self._connect(info) as connection:
            connection.execute("VACUUM INTO ?", (str(self._path(moved)),))
        with self._connect(moved) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
        with self._assigning() as roles:
            roles |= {role: moved for role, other in roles.items() if other == info}

    @contextmanager
    def snapshot(self, info: IndexInfo) -> Iterator[Snapshot]:
        with self._connect(info) as connection:
            self._upgrade(connection)
            connection.execute("BEGIN")
            connection.execute("SELECT 1 FROM notes LIMIT 1").fetchall()  # the first read takes the snapshot
            # Its log may have been removed while it was being opened.
            if info not in map(self._roles().get, (GenerationRole.CURRENT, GenerationRole.UNFINISHED)):
                raise StoreError(f"The index in {self.name} was just replaced. Try again.")
            yield SqliteSnapshot(connection, info)

    @contextmanager
    def writer(self, info: IndexInfo) -> Iterator[Writer]:
        self._remove_strays()
        with self._connect(info) as connection:
            self._upgrade(connection)
            yield SqliteWriter(connection, self._folder, info.has_facts)

    def close(self) -> None:
        """No connection outlives its snapshot or writer."""

    def _path(self, info: IndexInfo) -> Path:
        return self._folder / f"{info.generation}.sqlite"

    def _roles(self) -> dict[GenerationRole, IndexInfo]:
        try:
            records = json.loads(self._pointer.read_bytes())
            return {GenerationRole(role): self._info_of(record) for role, record in records.items()}
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError, AttributeError):
            raise StoreError(
                f"{self._pointer} is damaged. Restore a backup, or index the notes into a new workspace."
            ) from None

    def _info_of(self, record: dict[str, Any]) -> IndexInfo:
        first_format = record.pop(_FIRST_FORMAT, None)
        info = IndexInfo.from_record(record, self.name)
        return replace(info, format=first_format) if first_format else info

    def _write_roles(self, roles: dict[GenerationRole, IndexInfo]) -> None:
        """Each is stamped with today's format, so that an earlier release refuses what it could not read."""
        stamp = {"format": INDEX_FORMAT}
        records = {
            role.value: asdict(info) | stamp | {_FIRST_FORMAT: info.format} for role, info in roles.items()
        }
        write_record(self._pointer, records)

    @contextmanager
    def _assigning(self) -> Iterator[dict[GenerationRole, IndexInfo]]:
        """The roles, to be changed. A generation that is left with none is deleted."""
        with self._lock():
            yield (roles := self._roles())
            self._write_roles(roles)
        self._remove_strays()

    def _upgrade(self, connection: sqlite3.Connection) -> None:
        if not schema.is_current(connection):
            with self._lock():
                self._write_roles(self._roles())
            schema.upgrade(connection)

    def _lock(self) -> FileLock:
        """Besides the one writer, the first reader of an older index writes the roles."""
        return FileLock(self._folder / "generations.lock", mode=PRIVATE_FILE)

    def _remove_strays(self) -> None:
        wanted = {info.generation for info in self._roles().values()}
        for path in self._folder.glob("*.sqlite*"):
            if path.stem not in wanted:
                with suppress(PermissionError):  # Windows keeps a file that a search still has open
                    path.unlink(missing_ok=True)

    @contextmanager
    def _connect(self, info: IndexInfo) -> Iterator[sqlite3.Connection]:
        address = f"{self._path(info).resolve().as_uri()}?mode=rw"
        try:
            with closing(
                sqlite3.connect(address, _BUSY_SECONDS, isolation_level=None, uri=True)
            ) as connection:
                yield connection
        except (sqlite3.DatabaseError, zlib.error) as error:
            raise StoreError(
                f"SQLite failed in {self.name} ({getattr(error, 'sqlite_errorname', 'damaged data')}). "
                "Check that the disk has room and that the workspace's files are all there and yours."
            ) from None
