"""One viewer's way into an index. Every answer comes through here, cut down to the patients they may see."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TypeVar

from indexer.index import Index
from indexer.store.snapshot import Snapshot
from query_api.cohort.sources import Sources
from query_api.studies.shelf import Shelf

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Viewer:
    name: str
    study: str | None = None
    """The patient list that this user is confined to."""


class Desk:
    def __init__(self, index: Index, viewer: Viewer) -> None:
        self.index = index
        self.viewer = viewer
        self.shelf = Shelf(index.folder, viewer.study)

    def read(self, job: Callable[[Sources], Answer]) -> Answer:
        def with_sources(snapshot: Snapshot) -> Answer:
            with ExitStack() as open_views:
                return job(Sources(self.index, snapshot, self.shelf, self._study(), open_views))

        return self.index.store.read(with_sources)

    def visible(self, patient_ids: Iterable[str]) -> set[str]:
        study = self._study()
        return set(patient_ids) if study is None else study.intersection(patient_ids)

    def _study(self) -> set[str] | None:
        return Shelf(self.index.folder, None).list_members(self.viewer.study) if self.viewer.study else None
