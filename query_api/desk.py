"""One viewer's way into an index. Every answer comes through here, cut down to the patients they may see."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn, TypeVar

from indexer.index import Index
from indexer.store.snapshot import Snapshot
from query_api.access.roles import ForbiddenError, Viewer
from query_api.audit.files import AuditError
from query_api.audit.writing import Entry, write_event
from query_api.cohort.sources import Sources
from query_api.studies.shelf import Shelf, UnknownNameError

__all__ = ["Desk", "Viewer"]

Answer = TypeVar("Answer")


class Desk:
    def __init__(self, index: Index, viewer: Viewer) -> None:
        self.index = index
        self.viewer = viewer
        self.shelf = Shelf(index.folder, viewer.study)

    def read(self, job: Callable[[Sources], Answer]) -> Answer:
        study = self._study()

        def with_sources(snapshot: Snapshot) -> Answer:
            with ExitStack() as open_views:
                return job(Sources(self.index, snapshot, self.shelf, study, open_views))

        return self.index.store.read(with_sources)

    def visible(self, patient_ids: Iterable[str]) -> set[str]:
        study = self._study()
        return set(patient_ids) if study is None else study.intersection(patient_ids)

    @contextmanager
    def audited(self, action: str, patients: Collection[str] = (), /, **details: object) -> Iterator[Entry]:
        """Record the block, whether it succeeds or fails. If it cannot be recorded, it fails."""
        entry = Entry(action, details, patients)
        try:
            yield entry
        except BaseException as error:
            if not isinstance(error, AuditError):
                entry.outcome = type(error).__name__
                self.record(entry)
            raise
        if not entry.is_recorded:
            self.record(entry)

    def record(self, entry: Entry) -> None:
        """Record now, as before a file is written."""
        write_event(self.index.folder, self.viewer, entry)
        entry.is_recorded = True

    def refuse(self, reason: str, **details: object) -> NoReturn:
        self.record(Entry("refused", details, outcome=ForbiddenError.__name__))
        raise ForbiddenError(reason)

    def _study(self) -> set[str] | None:
        if self.viewer.study is None:
            return None
        try:
            return Shelf(self.index.folder, None).list_members(self.viewer.study)
        except UnknownNameError:  # its message names the lists of other studies
            raise ForbiddenError("Your study's patient list no longer exists. Ask an admin.") from None
