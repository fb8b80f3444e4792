"""The trail on disk: one JSON line for each event, chained by hashes, and one file for each large set of patients.

A line costs one flush to disk, where a database costs several, and any log collector can follow the file.
"""

import gzip
import hashlib
import json
import os
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock

from chartsift.core.errors import ChartsiftError
from chartsift.core.files import PRIVATE_FILE, PRIVATE_FOLDER, atomic_write

FORMAT = 1
_OPENING = b'{"format":'
_BLOCK_BYTES = 16_384
_LOCK_SECONDS = 30
_one_thread = threading.Lock()


class AuditError(ChartsiftError):
    code = "AuditError"


def encoded(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), default=str).encode()


def chained(previous: str, event: dict[str, Any]) -> str:
    return hashlib.sha256(previous.encode() + encoded(event)).hexdigest()


class TrailFiles:
    """Nothing stays open, so an event never goes to a file that was moved or deleted."""

    def __init__(self, workspace: Path) -> None:
        self.folder = workspace / "audit"
        self._events = self.folder / "events.jsonl"

    def append(self, facts: dict[str, Any]) -> None:
        with self._opened() as file:
            with self._turn():
                last = self._last(file)
                moment = datetime.now(UTC).isoformat(timespec="milliseconds")
                event = {"format": FORMAT, "id": last["id"] + 1, "at": moment, **facts}
                line = encoded(event | {"chain": chained(last["chain"], event)}) + b"\n"
                while line:  # unbuffered, or closing the file would retry a failed write outside the lock
                    line = line[os.write(file.fileno(), line) :]
            os.fsync(file.fileno())  # outside the lock, so that requests share the wait for the disk

    def check(self) -> None:
        with self._opened() as file, self._turn():
            self._last(file)

    def newest_first(self) -> Iterator[bytes]:
        with self._opened() as file:
            yield from (line for line in _lines_backwards(file) if line.endswith(b"\n"))

    def oldest_first(self) -> Iterator[bytes]:
        with self._opened() as file:
            file.seek(0)
            yield from (line for line in file if line.endswith(b"\n"))

    def parse(self, line: bytes) -> dict[str, Any]:
        try:
            event: dict[str, Any] = json.loads(line)
            found, _, _ = event["format"], int(event["id"]), event["chain"]
        except (ValueError, LookupError, TypeError):
            raise self._damaged() from None
        if found != FORMAT:
            raise AuditError(f"{self._events} has format {found}, and this chartsift reads format {FORMAT}.")
        return event

    def keep_set(self, patient_ids: list[str]) -> str:
        """Stored once, under its digest, however often it recurs."""
        listed = encoded(patient_ids)
        digest = hashlib.sha256(listed).hexdigest()
        with self._explained():
            if not self._set_path(digest).exists():
                self.folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
                with atomic_write(self._set_path(digest)) as draft:
                    draft.write_bytes(gzip.compress(listed, 1))
        return digest

    def read_set(self, digest: str) -> bytes:
        """A JSON array."""
        try:
            listed = gzip.decompress(self._set_path(digest).read_bytes())
        except (OSError, EOFError, zlib.error):
            listed = b""
        if hashlib.sha256(listed).hexdigest() != digest:
            raise AuditError(f"The audit trail was altered: {self._set_path(digest)} is missing or changed.")
        return listed

    def _set_path(self, digest: str) -> Path:
        return self.folder / f"patients-{digest}.json.gz"

    def _last(self, file: BinaryIO) -> dict[str, Any]:
        lines = _lines_backwards(file)
        line = next(lines, b"")
        unfinished, line = (b"", line) if line.endswith(b"\n") else (line, next(lines, b""))
        last = self.parse(line) if line else {"id": 0, "chain": ""}
        if unfinished:  # a full disk or a power cut stopped it, so its request was never answered
            if not _OPENING.startswith(unfinished[: len(_OPENING)].rstrip(b"\0")):
                raise self._damaged()
            file.truncate(file.seek(0, os.SEEK_END) - len(unfinished))
        return last

    def _damaged(self) -> AuditError:
        return AuditError(
            f"The audit trail was altered or damaged: a line of {self._events} is no event. "
            f"Move {self.folder} to a safe place, and a new trail begins."
        )

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with _one_thread, _lock_in(self.folder).acquire(poll_interval=0.002):
            yield

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        with self._explained():
            self.folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
            with open(self._events, "a+b", opener=lambda path, how: os.open(path, how, PRIVATE_FILE)) as file:
                yield file

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise AuditError(
                f"The audit trail in {self.folder} cannot be written, so the request is refused: "
                f"{error.strerror or 'another program holds its lock'}."
            ) from None


@lru_cache(maxsize=8)
def _lock_in(folder: Path) -> FileLock:
    return FileLock(folder / "write.lock", _LOCK_SECONDS, PRIVATE_FILE)


def _lines_backwards(file: BinaryIO) -> Iterator[bytes]:
    position, rest = file.seek(0, os.SEEK_END), b""
    while position:
        size = min(position, max(_BLOCK_BYTES, len(rest)))
        position = file.seek(position - size)
        rest, *whole = (file.read(size) + rest).splitlines(keepends=True) or [b""]
        yield from reversed(whole)
    if rest:
        yield rest
