"""The workspace folder: private to its owner, stamped with a format, and written by one process at a time."""

import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ranker.errors import ChartsiftError

WORKSPACE_FORMAT = 1
PRIVATE_FOLDER = 0o700
PRIVATE_FILE = 0o600
DOWNLOAD_DRAFTS = ".download-"
"""The start of a folder's name in which the server writes an export before it sends it."""
_RESERVE_BYTES, _RESERVE_SHARE = 100_000_000, 0.02
_GLANCE_SECONDS = 1
"""Longer than `is_being_written` holds the lock."""


def write_record(path: Path, record: dict[str, Any]) -> None:
    """Replace a private JSON file in one step."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        json.dump(record, draft)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)


def require_room(folder: Path, needed: int) -> None:
    """Stop short of a full disk, on which searches would be refused for want of an audit entry."""
    disk = shutil.disk_usage(folder)
    wanted = needed + min(_RESERVE_BYTES, _RESERVE_SHARE * disk.total)
    if disk.total and disk.free < wanted:
        raise ChartsiftError(
            f"The disk of {folder} has {disk.free / 1e6:,.0f} MB free, and the next step needs {wanted / 1e6:,.0f}. "
            "Make room and run the command again, which goes on from here."
        )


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
        try:
            held = FileLock(self.path / "write.lock", mode=PRIVATE_FILE).acquire(_GLANCE_SECONDS)
        except Timeout:
            raise ChartsiftError(f"Another run is writing to {self.path}. Wait for it to end.") from None
        with held:
            yield

    def is_being_written(self) -> bool:
        try:
            with FileLock(self.path / "write.lock", mode=PRIVATE_FILE).acquire(blocking=False):
                return False
        except Timeout:
            return True

    def _create(self, stamp: Path) -> None:
        self.path.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        # A folder with other things in it keeps its mode; all that chartsift puts there is private anyway.
        if not any(self.path.iterdir()):
            self.path.chmod(PRIVATE_FOLDER)
        with FileLock(self.path / "write.lock", mode=PRIVATE_FILE):
            if not stamp.exists():
                write_record(stamp, {"format": WORKSPACE_FORMAT, "id": uuid.uuid4().hex})
