"""A store together with the workspace that may write to it, and the models it is built with."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from indexer.context.tagger import SHIPPED_PROFILE
from indexer.folder import WorkspaceFolder
from indexer.models import ModelShelf, fingerprint
from indexer.store.contract import Role, Store
from indexer.store.info import IndexInfo
from indexer.store.opensearch_settings import OpenSearchSettings
from indexer.store.sqlite import SqliteStore
from indexer.upkeep.quarantine import Quarantine
from indexer.upkeep.rules import Backlog, Change, Step
from indexer.upkeep.runs import Run, RunLog
from ranker.compact import SHIPPED_RANKER


@dataclass(frozen=True)
class Models:
    profile: str
    ranker: str


@dataclass
class Status:
    store: str
    patients: int = 0
    notes: int = 0
    sentences: int = 0
    format: int | None = None
    profile: str | None = None
    ranker: str | None = None
    last_load: str | None = None
    """When the last load that ran to its end finished, in UTC."""
    sources: dict[str, str] = field(default_factory=dict)
    """The same for each source."""
    opt_outs: int = 0
    shipped: Models | None = None
    """This release's own models."""
    previous: Models | None = None
    """What a rollback would go back to."""
    warnings: list[str] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)

    def hours_since_stalest_load(self) -> float:
        ages = (datetime.now(UTC) - datetime.fromisoformat(at) for at in self.sources.values())
        return max((age / timedelta(hours=1) for age in ages), default=math.inf)


class Index:
    def __init__(
        self, folder: Path, address: str | None, settings: Mapping[str, object] | None = None
    ) -> None:
        self.folder = folder
        self.embedded_folder = folder / "index"
        self.is_remote = bool(address)
        tuning = OpenSearchSettings.read(settings or {})
        self.store = _opensearch(address, tuning) if address else SqliteStore(self.embedded_folder)
        self.models = ModelShelf(folder / "models")
        self.home = WorkspaceFolder(folder)
        self.runs = RunLog(self.home)
        self.quarantine = Quarantine(folder)

    def status(self) -> Status:
        backlog = Backlog(self.folder)
        status = Status(self.store.name, opt_outs=backlog.opt_out_count(), runs=self.runs.latest())
        status.last_load, status.sources = self.runs.last_load(), self.runs.last_loads()
        status.shipped = Models(fingerprint(SHIPPED_PROFILE), fingerprint(SHIPPED_RANKER))
        if not (info := self.store.info()):
            return status
        status.format, status.profile, status.ranker = info.format, info.profile, info.ranker
        with self.store.snapshot(info) as snapshot:
            status.notes, status.sentences, _ = snapshot.totals()
            status.patients = len(snapshot.patient_ids())
        generations = self.store.generations(self.home.id)
        if previous := generations.get(Role.PREVIOUS):
            status.previous = Models(previous.profile, previous.ranker)
        if not self.home.is_being_written():
            status.warnings = _unfinished_work(backlog, generations)
        return status


def _unfinished_work(backlog: Backlog, generations: dict[Role, IndexInfo]) -> list[str]:
    places = [Backlog.WORKSPACE, *(info.generation for info in generations.values())]
    owed = ((Step.APPLIED, Change.MERGE), (Step.PURGED, Change.ERASE))
    warnings = []
    if any(backlog.waiting(place, *each) for place in places for each in owed):
        warnings.append("An opt-out, patient deletion or merge is unfinished. The next run finishes it.")
    if Role.UNFINISHED in generations:
        warnings.append(
            "A rebuild or restore is unfinished. Run it again, or drop it with `chartsift prune`."
        )
    return warnings


def _opensearch(address: str, settings: OpenSearchSettings) -> Store:
    from indexer.store.opensearch import OpenSearchStore  # its client is slow to import

    return OpenSearchStore(address, settings)
