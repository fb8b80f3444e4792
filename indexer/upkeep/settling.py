"""Carry recorded merges and erasures out, in every generation and in the workspace's own files.

Each step can be repeated, and is marked done only afterwards.
"""

import shutil
from collections import Counter

from indexer.batches import batches
from indexer.folder import DOWNLOAD_DRAFTS
from indexer.patients import PatientTable
from indexer.store.contract import Role, Store, Writer
from indexer.store.info import IndexInfo
from indexer.store.sqlite import SqliteStore
from indexer.upkeep.job import Job
from indexer.upkeep.quarantine import Censor
from indexer.upkeep.rules import Backlog, Change, Step
from indexer.upkeep.side_tables import SideTables

DELETED_AT_ONCE = 500


def settle(job: Job) -> Counter[str]:
    """Afterwards no query finds the old data. Counts the notes `moved` and `deleted`."""
    _settle_workspace(job)
    counts = Counter[str]()
    for store in _stores(job):
        # The current generation goes last, so that no other ever holds a note that it lacks.
        for role, info in sorted(job.generations(store).items(), key=lambda pair: pair[0] is Role.CURRENT):
            changed = _settle_generation(job, store, info, role is Role.CURRENT)
            if role is Role.CURRENT and store is job.store:
                counts = changed
    return counts


def purge(job: Job) -> None:
    """Afterwards no file holds the data of a patient who was erased."""
    if job.backlog.waiting(Backlog.WORKSPACE, Step.PURGED, Change.ERASE):
        for draft in job.index.folder.glob(f"{DOWNLOAD_DRAFTS}*"):  # a server that is killed leaves them
            shutil.rmtree(draft, ignore_errors=True)
        SideTables(job.index.folder).purge()
        job.backlog.done(Backlog.WORKSPACE, Step.PURGED)
    for store in _stores(job):
        for info in job.generations(store).values():
            if job.backlog.waiting(info.generation, Step.PURGED, Change.ERASE):
                with store.writer(info) as writer:
                    writer.erase()
                job.backlog.done(info.generation, Step.PURGED)


def delete_all(writer: Writer, keys: list[str]) -> int:
    for some in batches(keys, DELETED_AT_ONCE):
        writer.delete(some)
    return len(keys)


def _stores(job: Job) -> list[Store]:
    """A workspace that moved to OpenSearch may still have its first, embedded index."""
    return [SqliteStore(job.index.embedded_folder), job.store] if job.index.is_remote else [job.store]


def _waiting(job: Job, place: str) -> tuple[dict[str, str], set[str]]:
    """Retired ids with their survivors, and the ids to erase."""
    erased = job.backlog.waiting(place, Step.APPLIED, Change.ERASE)
    retired = job.backlog.waiting(place, Step.APPLIED, Change.MERGE)
    return {old: new for old in retired if (new := job.rules.resolve(old)) != old}, erased


def _settle_workspace(job: Job) -> None:
    survivors, erased = _waiting(job, Backlog.WORKSPACE)
    tables = SideTables(job.index.folder)
    if survivors:
        PatientTable(job.index.folder).inherit({o: n for o, n in survivors.items() if not job.rules.bars(n)})
        tables.merge(survivors)
    if erased:
        tables.delete(erased)
        job.index.quarantine.scrub(Censor(job.rules.with_retired(erased)))
    if survivors or erased:
        job.backlog.done(Backlog.WORKSPACE, Step.APPLIED)


def _settle_generation(job: Job, store: Store, info: IndexInfo, is_current: bool) -> Counter[str]:
    survivors, erased = _waiting(job, info.generation)
    counts = Counter[str]()
    if not (survivors or erased):
        return counts
    # The others get the moved notes from the current one, if they are ever used.
    moving = {old for old, new in survivors.items() if is_current and not erased & {old, new}}
    with store.writer(info) as writer:
        counts["deleted"] = delete_all(writer, writer.keys_of((erased | survivors.keys()) - moving))
        notes = writer.notes(writer.keys_of(moving))
        moved = (note.under(survivors[note.patient_id]) for note in notes)
        counts["moved"] = job.write_all(info, writer, moved)
    job.backlog.done(info.generation, Step.APPLIED)
    return counts
