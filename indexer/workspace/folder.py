"""The workspace folder: private to its owner, stamped with a format, and written by one process at a time."""

import json
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from chartsift.core.errors import ChartsiftError
from chartsift.core.files import PRIVATE_FILE, PRIVATE_FOLDER, write_record

WORKSPACE_FORMAT = 1
DOWNLOAD_DRAFTS = ".download-"
"""The start of a folder's name in which the server writes an export before it sends it."""
_GLANCE_SECONDS = 1
"""Longer than `is_being_written` holds the lock."""
_GIVING_WAY_SECONDS = 10 * 60
"""Longer than any one step of a run that gives way."""


class _Wanted(BaseException):
    """Another run is waiting to write. This ends a run as Ctrl+C does, so it is not logged as a failure."""


class WorkspaceFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        stamp = path / "workspace.json"
        try:
            if not stamp.exists():
                self._create(stamp)
            record = json.loads(stamp.read_bytes())
            found_format, self.id = record["format"], record["id"]
        except OSError as error:
            raise ChartsiftError(
                f"{path} cannot be used as a workspace: {error.strerror}. Name a folder of your own."
            ) from None
        except (ValueError, KeyError, TypeError):
            raise ChartsiftError(f"{stamp} is damaged or not chartsift's. Name another folder.") from None
        if found_format != WORKSPACE_FORMAT:
            raise ChartsiftError(
                f"{path} has workspace format {found_format}, and this chartsift reads format "
                f"{WORKSPACE_FORMAT}. Upgrade chartsift."
            )

    @contextmanager
    def sole_writer(self) -> Iterator[None]:
        """Fails at once if another run is writing, unless that one gives way."""
        lock = self._lock("write")
        try:
            if self._is_held("giving-way"):
                with self._lock("waiting").acquire(_GLANCE_SECONDS):
                    held = lock.acquire(_GIVING_WAY_SECONDS)
            else:
                held = lock.acquire(_GLANCE_SECONDS)
        except Timeout:
            raise self._busy() from None
        with held:
            yield

    def giving_way(self, run: Callable[[Callable[[], None]], None]) -> None:
        """Do a long run that must hold up no other, such as an opt-out.

        It calls the function that it is given between its steps. If another run wants to write, it is stopped there,
        and begun again when that one has ended.
        """

        def between_steps() -> None:
            if self._is_held("waiting"):
                raise _Wanted

        if self.is_being_written():
            raise self._busy()
        while True:
            try:
                with self._lock("giving-way"):
                    return run(between_steps)
            except _Wanted:
                with self._lock("waiting"), self._lock("write"):
                    pass

    def is_being_written(self) -> bool:
        return self._is_held("write")

    def _busy(self) -> ChartsiftError:
        return ChartsiftError(f"Another run is writing to {self.path}. Wait for it to end.")

    def _lock(self, name: str) -> FileLock:
        return FileLock(self.path / f"{name}.lock", mode=PRIVATE_FILE)

    def _is_held(self, name: str) -> bool:
        try:
            with self._lock(name).acquire(blocking=False):
                return False
        except Timeout:
            return True

    def _create(self, stamp: Path) -> None:
        self.path.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        # A folder with other things in it keeps its mode; all that chartsift puts there is private anyway.
        if not any(self.path.iterdir()):
            self.path.chmod(PRIVATE_FOLDER)
        with self._lock("write"):
            if not stamp.exists():
                write_record(stamp, {"format": WORKSPACE_FORMAT, "id": uuid.uuid4().hex})
