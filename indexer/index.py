"""A store together with the workspace that may write to it, and the models it is built with."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from indexer.context.tagger import SHIPPED_PROFILE
from indexer.folder import WorkspaceFolder
from indexer.models import ModelShelf, fingerprint
from indexer.notes import DEFAULT_SOURCE
from indexer.store.contract import Role, Store
from indexer.store.info import EmptyIndexError, IndexInfo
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
    """Not counting ids that have matched no patient."""
    shipped: Models | None = None
    """This release's own models."""
    previous: Models | None = None
    """What a rollback would go back to."""
    warnings: list[str] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)

    def stale_sources(self, hours: float, names: Collection[str] = ()) -> list[str]:
        """Of those named, or of all."""

        def is_fresh(at: str | None) -> bool:
            return (
                at is not None
                and (datetime.now(UTC) - datetime.fromisoformat(at)) / timedelta(hours=1) <= hours
            )

        return [
            name for name in names or self.sources or [DEFAULT_SOURCE] if not is_fresh(self.sources.get(name))
        ]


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
        status.shipped = _shipped()
        if not (info := self.store.info()):
            return status
        status.format, status.profile, status.ranker = info.format, info.profile, info.ranker
        with suppress(EmptyIndexError):
            totals, status.patients = self.store.read(lambda view: (view.totals(), len(view.patient_ids())))
            status.notes, status.sentences = totals.notes, totals.sentences
        generations = self.store.generations(self.home.id)
        if previous := generations.get(Role.PREVIOUS):
            status.previous = Models(previous.profile, previous.ranker)
        if not self.home.is_being_written():
            status.warnings = _unfinished_work(backlog, generations)
        return status


@cache
def _shipped() -> Models:
    return Models(fingerprint(SHIPPED_PROFILE), fingerprint(SHIPPED_RANKER))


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
