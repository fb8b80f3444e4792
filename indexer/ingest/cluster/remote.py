"""What runs on the scheduler and the workers.

dask logs the arguments and the error of whatever fails, and may write results to disk. So nothing here raises,
shows notes in its repr, or returns more of a note than its key.
"""

import gc
import hashlib
import json
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from distributed import Worker

from chartsift.core.dates import DateOrder
from chartsift.core.errors import ChartsiftError
from chartsift.indexer.format.notes import NOTE_FIELDS, Note
from chartsift.indexer.ingest.cluster.addresses import is_private
from chartsift.indexer.ingest.preparation import Preparer, fault_of, in_batches
from chartsift.indexer.ingest.workers import Written, as_bulk
from chartsift.indexer.store.info import IndexInfo
from chartsift.indexer.store.opensearch.client import Connection
from chartsift.indexer.store.opensearch.settings import OpenSearchSettings
from chartsift.indexer.store.opensearch.writer import OpenSearchWriter
from chartsift.indexer.workspace.models import ModelCopies, model_names, shipped_models
from chartsift.indexer.workspace.runs import explained

_PACKAGE = Path(sys.modules["chartsift"].__path__[0])
_INDEXING_PACKAGES = ("core", "indexer", "ranker", "terminology")
_SOURCE_SUFFIXES = (".py", ".toml", ".txt", ".tsv")
_DETAILS = [name for name in NOTE_FIELDS if name != "text"]
_details = attrgetter(*_DETAILS)


def _code_fingerprint() -> str:
    """Of the code and word lists that decide what is indexed. A version number would miss a patched install."""
    digest = hashlib.sha256()
    for package in _INDEXING_PACKAGES:
        paths = (path for path in (_PACKAGE / package).rglob("*") if path.suffix in _SOURCE_SUFFIXES)
        for name in sorted(path.relative_to(_PACKAGE).as_posix() for path in paths):
            digest.update(name.encode() + (_PACKAGE / name).read_bytes())
    return f"{digest.hexdigest()[:12]} on Python {sys.version_info.major}.{sys.version_info.minor}"


# Taken at import, since an upgrade changes the files under a worker that goes on with the old code.
RELEASE = _code_fingerprint()


@dataclass(frozen=True)
class Assignment:
    """Where a run's notes go. It holds no password: each worker has its own."""

    store: str
    lease: str
    info: IndexInfo
    retry_seconds: int


class Task:
    """Notes to index, or the keys of those to take from another generation.

    It is no dataclass or tuple, because dask would look inside one, and show what it found.
    """

    def __init__(self, rows: Sequence[object], from_lease: str | None = None, texts: str = "") -> None:
        self.rows, self.from_lease, self.texts = json.dumps(rows).encode(), from_lease, texts.encode()

    @classmethod
    def of_notes(cls, notes: Sequence[Note]) -> "Task":
        """The texts stay out of the JSON, which would take the coordinator several times as long to write."""
        rows = [(len(note.text), note.date_order, _details(note)) for note in notes]
        return cls(rows, texts="".join([note.text for note in notes]))

    def notes(self, connection: Connection) -> Iterator[Note]:
        rows, texts, end = json.loads(self.rows), self.texts.decode(), 0
        if self.from_lease:
            yield from OpenSearchWriter(connection, self.from_lease).notes(rows)
            return
        for length, order, details in rows:
            start, end = end, end + length
            fields = dict(zip(_DETAILS, details, strict=True))
            yield Note(**fields, text=texts[start:end], date_order=DateOrder.named(order))


@dataclass
class _Session:
    """What a worker holds for one run."""

    info: IndexInfo
    connection: Connection
    folder: Path
    preparer: Preparer | None = None


_sessions: dict[str, _Session] = {}
# Python runs one thread at a time, so a second thread is of use only to wait for OpenSearch.
_preparing = threading.Lock()
# A search of all objects for cycles would follow every batch, and take an eighth of a worker's time.
_USUAL_THRESHOLDS = gc.get_threshold()
_THRESHOLDS_IN_A_RUN = (*_USUAL_THRESHOLDS[:2], 2000)


def describe(dask_worker: Any) -> tuple[str, list[str]]:
    """This process's release, and those of its addresses that must not carry patient text."""
    addresses = [listener.listen_address for listener in dask_worker.listeners]
    if isinstance(dask_worker, Worker):  # dask passes the scheduler under this name too
        addresses.append(dask_worker.scheduler.address)
    return RELEASE, [each for each in addresses if not (is_private(each) or each.startswith("inproc://"))]


def join(assignment: Assignment, dask_worker: Any) -> list[str] | str:
    """The models that this worker lacks, or why it cannot take part."""
    try:
        settings = replace(OpenSearchSettings.read({}), retry_seconds=assignment.retry_seconds)
        connection = Connection(assignment.store, settings)
        with connection.explaining_errors():
            if not connection.client.indices.exists_alias(name=assignment.lease):
                return f"It finds another OpenSearch at {assignment.store}. Give the store a name that all can use."
        if assignment.lease not in _sessions:
            folder = Path(tempfile.mkdtemp(prefix="chartsift-", dir=dask_worker.local_directory))
            _sessions[assignment.lease] = _Session(assignment.info, connection, folder)
            gc.set_threshold(*_THRESHOLDS_IN_A_RUN)
        return [name for name in model_names(assignment.info) if name not in shipped_models()]
    except Exception as error:
        return _explained(error)


def receive(lease: str, models: Sequence[dict[str, bytes]]) -> str | None:
    """Take the files of the models that were lacking. Returns why that failed."""
    try:
        session = _sessions[lease]
        copies = ModelCopies(session.folder)
        for files in models:
            with tempfile.TemporaryDirectory(dir=session.folder) as draft:
                for name, content in files.items():
                    Path(draft, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(draft, name).write_bytes(content)
                copies.keep(Path(draft))
        session.preparer = Preparer.of(session.info, copies)
    except Exception as error:
        return _explained(error)
    return None


def write(lease: str, task: Task) -> Written | str | None:
    """What was written, or why that failed. None from a worker that has been restarted since it joined."""
    session = _sessions.get(lease)
    if not (session and session.preparer):
        return None
    writer, written = OpenSearchWriter(session.connection, lease), Written([], {})
    try:
        with session.connection.explaining_errors():
            for notes in in_batches(task.notes(session.connection)):
                with _preparing:
                    actions, faults = as_bulk(session.preparer, notes)
                written.keys.extend([*actions, *faults])
                written.refused.update(faults | writer.send(actions))
    except Exception as error:
        return _explained(error)
    return written


def leave(lease: str) -> None:
    """A site's own models may hold words from its notes, so they do not stay."""
    if session := _sessions.pop(lease, None):
        session.connection.client.close()
        shutil.rmtree(session.folder, ignore_errors=True)
    if not _sessions:
        gc.set_threshold(*_USUAL_THRESHOLDS)


def _explained(error: Exception) -> str:
    return explained(error) if isinstance(error, ChartsiftError | OSError) else f"It met {fault_of(error)}."
