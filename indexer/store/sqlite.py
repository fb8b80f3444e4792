"""The embedded store: one SQLite file per generation, and a small file that names the current one."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path

from indexer.folder import PRIVATE_FILE, PRIVATE_FOLDER, write_record
from indexer.store.contract import Store, Writer
from indexer.store.info import IndexInfo, StoreError
from indexer.store.snapshot import Snapshot
from indexer.store.sqlite_snapshot import SqliteSnapshot
from indexer.store.sqlite_writer import SqliteWriter

_BUSY_SECONDS = 60


class SqliteStore(Store):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pointer = folder / "current.json"
        self.name = str(folder)

    def info(self) -> IndexInfo | None:
        if not self._pointer.exists():
            return None
        return IndexInfo.from_record(json.loads(self._pointer.read_bytes()), self.name)

    @contextmanager
    def snapshot(self, info: IndexInfo) -> Iterator[Snapshot]:
        with self._connect(info) as connection:
            connection.execute("BEGIN")
            connection.execute("SELECT 1 FROM notes LIMIT 1").fetchall()  # the first read takes the snapshot
            if self.info() != info:  # its log may have been removed while it was being opened
                raise StoreError(f"The index in {self.name} was just replaced. Try again.")
            yield SqliteSnapshot(connection, info)

    @contextmanager
    def writer(self, info: IndexInfo) -> Iterator[Writer]:
        with self._connect(info) as connection:
            connection.execute("PRAGMA secure_delete = ON")
            yield SqliteWriter(connection)

    @contextmanager
    def new_generation(self, info: IndexInfo) -> Iterator[Writer]:
        self._folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
        self._remove_other_generations()
        self._path(info).touch(PRIVATE_FILE)
        try:
            with self._connect(info) as connection:
                connection.executescript(files("mappings").joinpath("sqlite.sql").read_text("utf-8"))
                yield SqliteWriter(connection)
            write_record(self._pointer, asdict(info))
        finally:
            self._remove_other_generations()

    def close(self) -> None:
        """No connection outlives its snapshot or writer."""

    def _path(self, info: IndexInfo) -> Path:
        return self._folder / f"{info.generation}.sqlite"

    def _remove_other_generations(self) -> None:
        current = self.info()
        for path in self._folder.glob("*.sqlite*"):
            if current is None or path.stem != current.generation:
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
        except sqlite3.DatabaseError as error:
            raise StoreError(
                f"SQLite failed in {self.name} ({error.sqlite_errorname}). "
                "Check that the disk has room and that the workspace's files are all there and yours."
            ) from None
