"""The small SQLite files beside the index: private, stamped with a format, and the same with either store.

In those at the top of the workspace, a table that is about patients has a `patient_id` column, through which
opt-outs and merges reach it.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

from filelock import FileLock

from indexer.folder import PRIVATE_FILE, require_room
from ranker.errors import ChartsiftError

_BUSY_SECONDS = 60


class DatabaseError(ChartsiftError):
    pass


@contextmanager
def connected(path: Path) -> Iterator[sqlite3.Connection]:
    with _explaining(path), closing(sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None)) as connection:
        yield connection


def rewrite(connection: sqlite3.Connection) -> None:
    """Leave no trace of deleted rows: not in a page's spare room, nor in the write-ahead log."""
    path = Path(connection.execute("PRAGMA database_list").fetchone()[2])
    require_room(path.parent, path.stat().st_size)
    connection.execute("VACUUM")
    (is_busy, *_) = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_busy:
        raise DatabaseError(
            "The removed data is no longer found, but a long search or export keeps its bytes in a file. "
            "The next run erases them."
        )


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise DatabaseError(
            f"{path} cannot be used ({getattr(error, 'sqlite_errorname', 'misuse')}). "
            "Check that the disk has room and that the file is yours and undamaged."
        ) from None


class Database:
    """`folder/NAME.sqlite`, made on first use from `mappings/NAME.sql`."""

    def __init__(self, folder: Path, name: str, format_version: int = 1) -> None:
        self.path = folder / f"{name}.sqlite"
        self._format = format_version

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One unchanging view, taken now."""
        with self._connect() as connection:
            connection.execute("BEGIN")
            connection.execute("SELECT count(*) FROM sqlite_schema").fetchall()
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        with self._connect() as connection, connection:
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        with _explaining(self.path):
            if not self.path.exists():
                self._create()
        with connected(self.path) as connection:
            (found,) = connection.execute("PRAGMA user_version").fetchone()
            if found != self._format:
                raise DatabaseError(
                    f"{self.path} has format {found}, and this chartsift reads format {self._format}. "
                    "Upgrade chartsift."
                )
            yield connection

    def _create(self) -> None:
        """Built aside and then moved in, so that no one opens it half made."""
        with FileLock(self.path.with_name("create.lock"), mode=PRIVATE_FILE):
            if self.path.exists():
                return
            draft = self.path.with_suffix(".draft")
            draft.unlink(missing_ok=True)
            draft.touch(PRIVATE_FILE)
            schema = files("mappings").joinpath(f"{self.path.stem}.sql").read_text("utf-8")
            with closing(sqlite3.connect(draft)) as connection:
                connection.executescript(
                    f"BEGIN; {schema} PRAGMA user_version = {self._format}; COMMIT; PRAGMA journal_mode = WAL;"
                )
            draft.rename(self.path)
