"""What activating a profile would change: an index is built with it, and compared with the one in use."""

import heapq
import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple

from chartsift.core.batches import batches
from chartsift.core.dates import now
from chartsift.core.errors import ChartsiftError
from chartsift.indexer.format.notes import StoredNote
from chartsift.indexer.ingest.run_options import RunOptions
from chartsift.indexer.store.info import StoreError
from chartsift.indexer.store.snapshot import Snapshot
from chartsift.indexer.text.tags import axes_at
from chartsift.indexer.workspace.index import Index
from chartsift.mappings.databases import Database
from chartsift.query_api.cohort.evaluation import QueryEvaluator
from chartsift.query_api.labelling.mentions import ShownMention, axis_names, show
from chartsift.query_api.view.corrections.extent import Extent, is_smoking_status
from chartsift.query_api.view.corrections.snapshot import CorrectedSnapshot
from chartsift.query_api.view.corrections.stored_labels import version_of
from chartsift.query_api.view.index_view import IndexView
from chartsift.query_api.view.saved_work import SavedWork
from chartsift.query_api.view.user_scope import UserScope

MOST_LISTED = 1000
_NOTES_AT_ONCE = 500
_TABLES = ("preview", "preview_mentions", "preview_patients")

Step = Callable[[str, int, int | None], None]
"""Is told what is being done, how much of it is done, and of how much."""


@dataclass(frozen=True)
class ContextChange:
    """How many mentions would go from one set of axes to another."""

    before: list[str]
    after: list[str]
    mentions: int


@dataclass(frozen=True)
class ChangedMention:
    """A mention whose context a profile would change."""

    mention: ShownMention
    before: list[str]
    after: list[str]


@dataclass(frozen=True)
class CohortChange:
    """The latest version of a saved query, with its patients now and with the new profile."""

    name: str
    study: str | None
    query: str
    before: int | None
    after: int | None
    error: str | None
    """Why one of the two cannot be counted."""
    joining: list[str]
    leaving: list[str]


@dataclass(frozen=True)
class ProfilePreview:
    """Labels hold with either profile, so a labelled mention is no change."""

    profile: str
    active: str
    """The fingerprints of the two profiles."""
    made_at: str
    notes: int
    changed_mentions: int
    changes: list[ContextChange]
    listed: int
    """How many of them are kept to be shown: up to 1,000, one for each wording, named concepts first."""
    mentions: list[ChangedMention]
    """A page of those, less any whose note has changed since."""
    cohorts: list[CohortChange]


class _ChangedRow(NamedTuple):
    patient_id: str
    source: str
    note_id: str
    version: str
    start: int
    end: int
    before: int
    after: int


def make_preview(index: Index, profile: Path, workers: int, step: Step) -> None:
    """It waits while any other run writes, and then goes on from the notes that it has tagged."""

    def attempt(give_way: Callable[[], None]) -> None:
        def step_or_give_way(doing: str, done: int, total: int | None) -> None:
            step(doing, done, total)
            give_way()

        _compare_and_store(index, profile, workers, step_or_give_way)

    index.home.giving_way(attempt)


def _compare_and_store(index: Index, profile: Path, workers: int, step: Step) -> None:
    """All under the writer's lock, so that no opt-out can come between."""
    from chartsift.indexer.maintenance.rebuilding import staged

    total = index.store.read(lambda snapshot: snapshot.totals().notes)
    options = RunOptions(workers, lambda done: step("Tagging notes", done, total))
    with (
        staged(index, profile, options) as (old_info, new_info),
        index.store.snapshot(old_info) as old,
        index.store.snapshot(new_info) as new,
    ):
        counts, rows = _changed_mentions(index, old, new, lambda done: step("Comparing notes", done, total))
        cohorts = list(_changed_cohorts(index, old, new, step))
        changes = [
            ContextChange(axis_names(a), axis_names(b), count) for (a, b), count in counts.most_common()
        ]
        counted = [replace(each, joining=[], leaving=[]) for each in cohorts]
        summary = ProfilePreview(
            new_info.profile,
            old_info.profile,
            now(),
            new.totals().notes,
            counts.total(),
            changes,
            0,
            [],
            counted,
        )
        patients = [
            (number, patient_id, joins)
            for number, each in enumerate(cohorts)
            for joins, own in ((True, each.joining), (False, each.leaving))
            for patient_id in own
        ]
        with Database(index.folder, "labels").writing() as connection:
            for table in _TABLES:
                connection.execute(f"DELETE FROM {table}")
            connection.execute(
                "INSERT INTO preview (id, summary) VALUES (1, ?)", [json.dumps(asdict(summary))]
            )
            connection.executemany(
                f"INSERT INTO preview_mentions ({', '.join(_ChangedRow._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                rows,
            )
            connection.executemany(
                "INSERT INTO preview_patients (cohort, patient_id, joins) VALUES (?, ?, ?)", patients
            )


def previewed_profile(index: Index) -> str | None:
    """Its fingerprint, while the profile that it was compared with is still the active one."""
    with Database(index.folder, "labels").reading() as connection:
        found = connection.execute(
            "SELECT json_extract(summary, '$.profile'), json_extract(summary, '$.active') FROM preview"
        ).fetchone()
    info = index.store.info()
    return found[0] if found and info and info.profile == found[1] else None


def read_preview(user_scope: UserScope, limit: int, offset: int) -> ProfilePreview:
    with Database(user_scope.index.folder, "labels").reading() as connection:
        stored = connection.execute("SELECT summary FROM preview").fetchone()
        listing = f"SELECT {', '.join(_ChangedRow._fields)} FROM preview_mentions ORDER BY rowid"
        rows = list(map(_ChangedRow._make, connection.execute(listing)))
        patients = connection.execute(
            "SELECT cohort, patient_id, joins FROM preview_patients ORDER BY patient_id"
        ).fetchall()
    if not stored:
        raise ChartsiftError("No profile has been previewed. Preview one first.")
    summary, page = json.loads(stored[0]), rows[offset : offset + limit]
    cohorts = [CohortChange(**each) for each in summary["cohorts"]]
    for number, patient_id, joins in patients:
        (cohorts[number].joining if joins else cohorts[number].leaving).append(patient_id)
    mentions = user_scope.read(lambda view: list(_shown(view, page)))
    changes = [ContextChange(**each) for each in summary["changes"]]
    parts = {"changes": changes, "listed": len(rows), "mentions": mentions, "cohorts": cohorts}
    return ProfilePreview(**summary | parts)


def forget_preview(index: Index) -> None:
    with Database(index.folder, "labels").writing() as connection:
        for table in _TABLES:
            connection.execute(f"DELETE FROM {table}")


def _shown(view: IndexView, rows: list[_ChangedRow]) -> Iterator[ChangedMention]:
    notes = {(s.note.source, s.note.note_id, version_of(s.note)): s for s in view.uncorrected_notes(rows)}
    for row in rows:
        if stored := notes.get((row.source, row.note_id, row.version)):
            mention = show(Extent(stored, row.start, row.end), view.info.axes)
            yield ChangedMention(mention, axis_names(row.before), axis_names(row.after))


def _changed_mentions(
    index: Index, old: Snapshot, new: Snapshot, advance: Callable[[int], None]
) -> tuple[Counter[tuple[int, int]], list[_ChangedRow]]:
    """The listed ones are drawn by a hash of their wording, so that they come from all over the index."""
    counts, done = Counter[tuple[int, int]](), 0
    listed: dict[tuple[bool, int], _ChangedRow] = {}
    in_use = CorrectedSnapshot(old, index, "")
    for some in batches(CorrectedSnapshot(new, index, "").notes(), _NOTES_AT_ONCE):
        earlier = {stored.note.key: stored for stored in in_use.notes_with_keys([s.note.key for s in some])}
        for stored in some:
            for rank, row in _changes_in(earlier[stored.note.key], stored):
                counts[row.before, row.after] += 1
                listed.setdefault(rank, row)
        listed = dict(heapq.nsmallest(MOST_LISTED, listed.items()))
        advance(done := done + len(some))
    return counts, list(listed.values())


def _changes_in(old: StoredNote, new: StoredNote) -> Iterator[tuple[tuple[bool, int], _ChangedRow]]:
    if old.annotation == new.annotation:
        return
    before, after = (
        {(f.start, f.end): f for f in reversed(list(stored.facts)) if not is_smoking_status(f)}
        for stored in (old, new)
    )
    note, version, heads = new.note, version_of(new.note), sorted(after)
    for head, of_word in zip(heads, axes_at([start for start, _ in heads], old.scopes), strict=True):
        fact, axes = after[head], before[head].axes if head in before else of_word
        if fact.axes != axes:
            start, end, _ = new.sentences[fact.sentence]
            wording = zlib.crc32(note.text[start:end].encode(errors="replace"), head[0] - start)
            row = _ChangedRow(note.patient_id, note.source, note.note_id, version, *head, axes, fact.axes)
            yield (not (fact.concept or fact.quantity), wording), row


def _changed_cohorts(index: Index, old: Snapshot, new: Snapshot, step: Step) -> Iterator[CohortChange]:
    with Database(index.folder, "studies").reading() as connection:
        saved = connection.execute(
            "SELECT study, name, query, max(number) FROM versions GROUP BY study, name ORDER BY study, name"
        ).fetchall()
    for done, (study, name, query, _) in enumerate(saved):
        step("Running saved queries", done, len(saved))
        before, after = (_patients(index, snapshot, study, query) for snapshot in (old, new))
        if isinstance(before, set) and isinstance(after, set):
            moves = sorted(after - before), sorted(before - after)
            yield CohortChange(name, study or None, query, len(before), len(after), None, *moves)
        else:
            now_count, then_count = (len(each) if isinstance(each, set) else None for each in (before, after))
            error = str(before if isinstance(after, set) else after)
            yield CohortChange(name, study or None, query, now_count, then_count, error, [], [])


def _patients(index: Index, snapshot: Snapshot, study: str, query: str) -> set[str] | ChartsiftError:
    try:
        members = SavedWork(index.folder, None).list_members(study) if study else None
        with ExitStack() as opened:
            view = IndexView(index, snapshot, SavedWork(index.folder, study), members, opened)
            return QueryEvaluator(view, query).patients
    except StoreError:
        raise
    except ChartsiftError as error:
        return error
