"""Rejected rows with their reasons: one private JSON Lines file for each run that had any."""

import json
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from indexer.folder import PRIVATE_FILE, PRIVATE_FOLDER
from indexer.readers.events import BadRow, Rejection


class Quarantine:
    def __init__(self, workspace: Path) -> None:
        self._folder = workspace / "quarantine"

    def path(self, run: int) -> Path:
        return self._folder / f"run-{run}.jsonl"

    def add(self, run: int, row: BadRow) -> None:
        self._folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
        entry = vars(row.rejection) | {"patient_id": row.patient_id, "row": row.content}
        with os.fdopen(
            os.open(self.path(run), os.O_WRONLY | os.O_CREAT | os.O_APPEND, PRIVATE_FILE), "w"
        ) as file:
            file.write(json.dumps(entry) + "\n")

    def rejections(self, run: int, limit: int = 100, offset: int = 0) -> list[Rejection]:
        """Places and reasons, never content."""
        page = islice(_entries(self.path(run)), offset, offset + limit)
        return [Rejection(entry["file"], entry["line"], entry["reason"]) for entry in page]


def _entries(path: Path) -> Iterator[dict[str, Any]]:
    if path.exists():
        with path.open("rb") as lines:
            yield from (json.loads(line) for line in lines if line.endswith(b"\n"))
