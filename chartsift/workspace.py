"""The Python API."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self

from indexer.context.tagger import SHIPPED_PROFILE
from indexer.index import Activation, Index, Status
from indexer.loading import IndexReport, Progress
from indexer.readers.options import ReadOptions
from indexer.store.snapshot import Snapshot
from query_api.queries import Queries
from ranker.compact import SHIPPED_RANKER

Location = str | os.PathLike[str]


def _silently(done: int) -> None:
    pass


class Workspace(Queries):
    """A private folder, created if missing, and the index that belongs to it.

    `store` names an OpenSearch index, as https://host:9200/name. It defaults to CHARTSIFT_STORE, and without
    that the index is SQLite in the folder. One workspace can be queried from many threads.
    """

    def __init__(self, folder: Location, store: str | None = None) -> None:
        self.folder = Path(folder).expanduser().absolute()
        super().__init__(Index(self.folder, os.environ.get("CHARTSIFT_STORE") if store is None else store))

    def index(
        self,
        paths: Location | Iterable[Location],
        *,
        workers: int = 1,
        date_order: str | None = None,
        progress: Progress = _silently,
    ) -> IndexReport:
        """Add the notes of CSV or JSON Lines files, and replace those that changed. Check `.rejected`."""
        files = [paths] if isinstance(paths, str | os.PathLike) else paths
        return self._index.load(
            list(map(Path, files)), ReadOptions.from_values({"date_order": date_order}), workers, progress
        )

    def activate_profile(
        self, folder: Location | None, *, workers: int = 1, progress: Progress = _silently
    ) -> Activation:
        """Tag the stored notes again with a learned profile (None: the shipped one), while searches go on."""
        return self._index.activate(
            SHIPPED_PROFILE if folder is None else Path(folder), None, workers, progress
        )

    def activate_ranker(
        self, folder: Location | None, *, workers: int = 1, progress: Progress = _silently
    ) -> Activation:
        """Embed the stored notes again with a trained ranker (None: the shipped one), while searches go on."""
        return self._index.activate(
            None, SHIPPED_RANKER if folder is None else Path(folder), workers, progress
        )

    def status(self) -> Status:
        return self._index.status()

    def snapshot(self) -> AbstractContextManager[Snapshot]:
        return self._index.store.snapshot(self._index.store.require_info())

    def ranker_folder(self) -> Path:
        info = self._index.store.info()
        return self._index.models.find(info.ranker) if info else SHIPPED_RANKER

    def close(self) -> None:
        self._index.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()
