"""One viewer's way into an index. Every answer comes through here, cut down to the patients they may see."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn, TypeVar

from chartsift.core.errors import code_of
from chartsift.indexer.store.snapshot import Snapshot
from chartsift.indexer.workspace.index import Index
from chartsift.query_api.security.audit_entries import AuditEntry, write_event
from chartsift.query_api.security.audit_files import AuditError
from chartsift.query_api.security.roles import ForbiddenError, Viewer
from chartsift.query_api.view.index_view import IndexView
from chartsift.query_api.view.saved_work import SavedWork, UnknownNameError

__all__ = ["UserScope", "Viewer"]

Answer = TypeVar("Answer")


class UserScope:
    def __init__(self, index: Index, viewer: Viewer) -> None:
        self.index = index
        self.viewer = viewer
        self.saved_work = SavedWork(index.folder, viewer.study)

    def read(self, job: Callable[[IndexView], Answer], *, is_brief: bool = False) -> Answer:
        study = self._study()

        def with_sources(snapshot: Snapshot) -> Answer:
            with ExitStack() as open_views:
                return job(IndexView(self.index, snapshot, self.saved_work, study, open_views))

        return self.index.store.read(with_sources, is_brief=is_brief)

    def visible(self, patient_ids: Iterable[str]) -> set[str]:
        study = self._study()
        return set(patient_ids) if study is None else study.intersection(patient_ids)

    @contextmanager
    def audited(
        self, action: str, patients: Collection[str] = (), /, **details: object
    ) -> Iterator[AuditEntry]:
        """Record the block, whether it succeeds or fails. If it cannot be recorded, it fails."""
        entry = AuditEntry(action, details, patients)
        try:
            yield entry
        except BaseException as error:
            if not isinstance(error, AuditError):
                entry.outcome = code_of(error)
                self.record(entry)
            raise
        if not entry.is_recorded:
            self.record(entry)

    def record(self, entry: AuditEntry) -> None:
        """Record now, as before a file is written."""
        write_event(self.index.folder, self.viewer, entry)
        entry.is_recorded = True

    def refuse(self, reason: str, **details: object) -> NoReturn:
        self.record(AuditEntry("refused", details, outcome=ForbiddenError.code))
        raise ForbiddenError(reason)

    def _study(self) -> set[str] | None:
        if self.viewer.study is None:
            return None
        try:
            return SavedWork(self.index.folder, None).list_members(self.viewer.study)
        except UnknownNameError:  # its message names the lists of other studies
            raise ForbiddenError("Your study's patient list no longer exists. Ask an admin.") from None
