"""A store together with the workspace that may write to it, and the models it is built with."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from indexer.codes import CodeBook
from indexer.context.tagger import SHIPPED_PROFILE, load_tagger
from indexer.folder import WorkspaceFolder
from indexer.loading import IndexReport, Progress, load_notes
from indexer.models import ModelShelf, kept_ranker
from indexer.patients import Patient, PatientTable
from indexer.preparation import Preparer
from indexer.readers.events import BadRow, Event, ReadDiagnosis, ReadNote, Rejection
from indexer.readers.sources import Location, ReadOptions, open_sources
from indexer.store.contract import Store, Writer
from indexer.store.info import IndexInfo, StoreError
from indexer.store.sqlite import SqliteStore
from indexer.upkeep.quarantine import Quarantine
from indexer.upkeep.runs import LOAD, Run, RunLog
from ranker.compact import SHIPPED_RANKER
from ranker.errors import ChartsiftError
from ranker.loading import load_ranker

MAX_WORKERS = 256


@dataclass(frozen=True)
class Activation:
    notes: int
    profile: str
    ranker: str


@dataclass(frozen=True)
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
    runs: list[Run] = field(default_factory=list)


class Index:
    def __init__(self, folder: Path, address: str | None) -> None:
        self.folder = folder
        self.store = _open_store(folder, address)
        self.models = ModelShelf(folder / "models")
        self._folder = WorkspaceFolder(folder)
        self.runs = RunLog(self._folder)
        self.quarantine = Quarantine(folder)

    def load(
        self, locations: Sequence[Location], options: ReadOptions, workers: int, progress: Progress
    ) -> IndexReport:
        _check_workers(workers)
        events = open_sources(locations, options)
        with self._folder.sole_writer(), self.runs.recording(LOAD, options.source) as run:
            info = self._own_info()
            if info is None:
                info = self._describe(SHIPPED_PROFILE, SHIPPED_RANKER)
                with self.store.new_generation(info):
                    pass
            with self.store.writer(info) as writer:
                rows = self._notes(events, run.id)
                report = load_notes(rows, writer, self._preparer(info), workers, progress)
            run.counts = {name: count for name, count in vars(report).items() if isinstance(count, int)}
            return report

    def _notes(self, events: Iterable[Event], run: int) -> Iterator[ReadNote | Rejection]:
        patients, diagnoses = [], []
        for event in events:
            if isinstance(event, ReadNote):
                yield event
            elif isinstance(event, BadRow):
                self.quarantine.add(run, event)
                yield event.rejection
            elif isinstance(event, Patient):
                patients.append(event)
            elif isinstance(event, ReadDiagnosis):
                diagnoses.append((event.patient_id, event.diagnosis))
        PatientTable(self.folder).put(patients)
        CodeBook(self.folder).put(diagnoses)

    def activate(
        self, profile: Path | None, ranker: Path | None, workers: int, progress: Progress
    ) -> Activation:
        """Rebuild from the stored notes with another model. Searches use the old index until the new is whole."""
        _check_workers(workers)
        if profile:
            load_tagger(profile)  # refuse a folder that is no model before copying it
        if ranker:
            load_ranker(ranker)
        with self._folder.sole_writer():
            old = self._own_info()
            new = self._describe(
                profile or (self.models.find(old.profile) if old else SHIPPED_PROFILE),
                ranker or (self.models.find(old.ranker) if old else SHIPPED_RANKER),
            )
            with self.store.new_generation(new) as writer:
                notes = self._copy_notes(old, new, writer, workers, progress) if old else 0
        return Activation(notes, new.profile, new.ranker)

    def status(self) -> Status:
        info = self.store.info()
        if info is None:
            return Status(self.store.name, runs=self.runs.latest())
        with self.store.snapshot(info) as snapshot:
            notes, sentences, _ = snapshot.totals()
            patients = len(snapshot.patient_ids())
        return Status(
            self.store.name,
            patients,
            notes,
            sentences,
            info.format,
            info.profile,
            info.ranker,
            self.runs.last_load(),
            self.runs.latest(),
        )

    def _copy_notes(
        self, old: IndexInfo, new: IndexInfo, writer: Writer, workers: int, progress: Progress
    ) -> int:
        with self.store.writer(old) as current:
            expected = current.flush()  # a killed run may have left notes that no snapshot shows yet
        done = 0
        with self.store.snapshot(old) as snapshot:
            for batch in self._preparer(new).prepare_all(
                (stored.note for stored in snapshot.notes()), workers
            ):
                writer.put(batch)
                done += len(batch)
                progress(done)
        if (built := writer.flush()) != expected:
            raise StoreError(
                f"The new index has {built:,} of {expected:,} notes, so the old one stays in use."
            )
        return built

    def _own_info(self) -> IndexInfo | None:
        info = self.store.info()
        if info and info.owner != self._folder.id:
            raise ChartsiftError(
                f"{self.store.name} belongs to another workspace than {self._folder.path}. "
                "Write from the workspace that created it, or choose another index name."
            )
        return info

    def _describe(self, profile: Path, ranker: Path) -> IndexInfo:
        profile_name, ranker_name = self.models.keep(profile), self.models.keep(ranker)
        model = kept_ranker(self.models.find(ranker_name))
        generation = secrets.token_hex(6)
        return IndexInfo(
            generation, self._folder.id, profile_name, ranker_name, model.dimensions, model.vector_type
        )

    def _preparer(self, info: IndexInfo) -> Preparer:
        return Preparer(self.models.find(info.profile), self.models.find(info.ranker))


def _open_store(folder: Path, address: str | None) -> Store:
    if not address:
        return SqliteStore(folder / "index")
    from indexer.store.opensearch import OpenSearchStore  # its client is slow to import

    return OpenSearchStore(address)


def _check_workers(workers: int) -> None:
    if not 1 <= workers <= MAX_WORKERS:
        raise ChartsiftError(f"The number of workers must be from 1 to {MAX_WORKERS}.")
