"""One run that changes an index: it holds the writer's lock, and is entered in the run log."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from chartsift.core.errors import ChartsiftError
from chartsift.core.extras import require_extra
from chartsift.core.files import PRIVATE_FOLDER, clear_drafts, explaining_full_disk
from chartsift.indexer.format.notes import Note
from chartsift.indexer.ingest.cluster.addresses import ClusterError
from chartsift.indexer.ingest.cycles import without_cycle_collection
from chartsift.indexer.ingest.planning.history import StoredHistory
from chartsift.indexer.ingest.preparation import Preparer
from chartsift.indexer.ingest.run_options import Progress, RunOptions, silently
from chartsift.indexer.ingest.source import Source
from chartsift.indexer.ingest.workers import LocalWorkers, Workers
from chartsift.indexer.readers.records.events import Event
from chartsift.indexer.store.contract import GenerationRole, Store, Writer
from chartsift.indexer.store.info import IndexInfo, StoreError
from chartsift.indexer.store.sqlite.store import SqliteStore
from chartsift.indexer.workspace.changes.pending import ChangeStep, PendingChanges
from chartsift.indexer.workspace.index import Index
from chartsift.indexer.workspace.models import kept_ranker, kept_tagger
from chartsift.indexer.workspace.rules import Rules
from chartsift.indexer.workspace.runs import Run
from chartsift.indexer.workspace.side_tables import SideTables
from chartsift.terminology.terminology import SHIPPED_TERMINOLOGY

_ELSEWHERE = "drafts-elsewhere"


class Job:
    """What the one run that holds the writer's lock works with."""

    def __init__(self, index: Index, run_options: RunOptions, scratch: Path) -> None:
        self.index = index
        self.store = index.store
        self.run_options = run_options
        self.scratch = scratch
        """A private folder that no run leaves behind for the next."""
        self.rules = Rules(index.folder)
        self.pending = PendingChanges(index.folder)
        self._has_ended_leases = False

    def current(self) -> IndexInfo | None:
        """The current generation, if this workspace may write to it."""
        info = self.store.info()
        if info and info.owner != self.index.home.id:
            raise ChartsiftError(
                f"{self.store.name} belongs to another workspace than {self.index.folder}. "
                "Write from the workspace that created it, or choose another index name."
            )
        if info and not self._has_ended_leases:
            self.store.end_leases()  # the workers of a run that was killed may still be busy
            self._has_ended_leases = True
        return info

    def known_patients(self) -> set[str]:
        """Everyone with a note or a row in some table, and the ids that were merged into theirs."""
        known = SideTables(self.index.folder).patient_ids()
        known |= {retired for retired, _ in self.rules.mixed_records()}  # their notes may be under another id
        if info := self.current():
            with self.store.snapshot(info) as view:
                known |= view.patient_ids()
        return self.rules.with_retired(known)

    def events(self, source: Source) -> Iterator[Event]:
        return source.events(StoredHistory(self.index.folder, self.store, self.rules, source.name))

    def will_write_in(self, folder: Path) -> None:
        """So that the next run can clear a draft that this one leaves outside the workspace, if it is killed."""
        clear_drafts(folder)
        (self.scratch / _ELSEWHERE).write_bytes(os.fsencode(folder.absolute()))

    def generations(self, store: Store | None = None) -> dict[GenerationRole, IndexInfo]:
        return (store or self.store).generations(self.index.home.id)

    def describe(self, profile: Path, ranker: Path, terminology: Path = SHIPPED_TERMINOLOGY) -> IndexInfo:
        """A generation yet to be made. The workspace takes its own copy of the models."""
        models = self.index.models
        profile_name, ranker_name = models.keep(profile), models.keep(ranker)
        model = kept_ranker(models.find(ranker_name))
        names = (secrets.token_hex(6), self.index.home.id, profile_name, ranker_name)
        info = IndexInfo(*names, model.dimensions, model.vector_type, self.store.layout())
        axes = kept_tagger(models.find(profile_name)).axes
        return replace(info, terminology=models.keep(terminology), axes=int(axes))

    def create(self, info: IndexInfo) -> None:
        self.pending.done(info.generation, *ChangeStep)
        if self.index.is_remote:
            self.pending.remember_store(self.store.name)
        self.store.create(info)

    def workers(self, info: IndexInfo) -> AbstractContextManager[Workers]:
        """The cluster's, if the run names one."""
        if not self.run_options.scheduler:
            return self.local_workers(info, self.store)
        with without_cycle_collection():
            require_extra("cluster", "Indexing on a cluster", "distributed")
            from chartsift.indexer.ingest.cluster.coordinator import cluster_workers

        self._has_ended_leases = False  # if this part of a nightly run cannot end its own, the next must
        return cluster_workers(self.run_options.scheduler, self.index, info)

    def local_workers(self, info: IndexInfo, store: Store) -> AbstractContextManager[Workers]:
        preparer = Preparer.of(info, self.index.models)
        return closing(LocalWorkers(preparer, self.run_options.workers, not isinstance(store, SqliteStore)))

    def write_all(
        self, workers: Workers, writer: Writer, notes: Iterable[Note], advance: Progress = silently
    ) -> int:
        """For notes that have been stored before, so that none may be refused."""
        count = 0
        with closing(workers.write(writer, notes)) as written:
            for keys, refused in written:
                if refused:
                    what = f"{len(refused):,} stored notes ({min(refused.values())})"
                    raise StoreError(f"{self.store.name} refused {what}. See its log.")
                count += len(keys)
                advance(count)
        writer.flush()
        return count


@contextmanager
def locked(index: Index, run_options: RunOptions) -> Iterator[Job]:
    if run_options.scheduler and not index.is_remote:
        raise ClusterError(
            "A cluster needs an OpenSearch store, since only one machine can write a SQLite file. "
            "Give --store, or use --workers for this machine's cores."
        )
    scratch = index.folder / ".scratch"
    with explaining_full_disk(index.folder), index.home.sole_writer():
        elsewhere = [Path(os.fsdecode(note.read_bytes())) for note in scratch.glob(_ELSEWHERE)]
        for folder in (index.folder, *filter(Path.is_dir, index.folder.iterdir()), *elsewhere):
            clear_drafts(folder)
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(PRIVATE_FOLDER)
        try:
            yield Job(index, run_options, scratch)
        finally:
            shutil.rmtree(scratch)


@contextmanager
def logged(
    index: Index, run_options: RunOptions, kind: str, source: str | None = None
) -> Iterator[tuple[Job, Run]]:
    with locked(index, run_options) as job, index.runs.recording(kind, source) as run:
        yield job, run
