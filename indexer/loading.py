"""Bring a store up to date with a source: first read all of it, then write what differs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from indexer.batches import batches
from indexer.codes import CodeBook, CodeRow, is_mapped
from indexer.context.tagger import SHIPPED_PROFILE
from indexer.index import Index
from indexer.notes import Note
from indexer.patients import PatientTable
from indexer.readers.events import BadRow, Event, Rejection
from indexer.store.contract import Role, Writer
from indexer.store.info import IndexInfo
from indexer.upkeep.collisions import check_collisions
from indexer.upkeep.effort import Effort
from indexer.upkeep.job import Job, logged
from indexer.upkeep.plan import Entry, Fate, empty_plan
from indexer.upkeep.quarantine import Censor
from indexer.upkeep.report import IndexReport
from indexer.upkeep.runs import LOAD, Run
from indexer.upkeep.settling import DELETED_AT_ONCE, purge, settle
from indexer.upkeep.side_tables import SideTables
from indexer.upkeep.snapshots import plan_deletions
from indexer.upkeep.source import FullSnapshot, Source
from indexer.upkeep.survey import OPTED_OUT, WITHDRAWN, Survey, as_bad_row
from ranker.code_shapes import Code, System
from ranker.compact import SHIPPED_RANKER

LISTED_UNMAPPED = 20
_PATIENTS_AT_ONCE = 10_000


def load(index: Index, source: Source, effort: Effort) -> IndexReport:
    with logged(index, effort, LOAD, source.name) as (job, run):
        report = Load(job, run, source).apply(source.events())
        purge(job)
        return report


class Load:
    def __init__(self, job: Job, run: Run, source: Source) -> None:
        self._job, self._run, self._source = job, run, source
        self._rules = job.rules
        self._censor = Censor(job.rules.opted_out)
        self._deleted_patients: set[str] = set()

    def apply(self, events: Iterable[Event]) -> IndexReport:
        job, snapshot = self._job, self._source.snapshot
        info = job.current() or self._first_generation()
        if self._source.shared_patient_ids and not self._rules.shares_ids(self._source.name):
            with job.store.snapshot(info) as view:
                indexed = view.patient_ids() | SideTables(job.index.folder).patient_ids()
            self._rules.share_ids(self._source.name, indexed)
            self._rules.save()
        settled = settle(job)
        with empty_plan(job.scratch) as plan:
            survey = Survey(self._source, self._rules, plan, self._set_aside)
            report = survey.report
            try:
                with job.store.writer(info) as writer:
                    survey.read(events, writer, job.effort.progress)
                    check_collisions(survey, self._rules, writer, is_snapshot=bool(snapshot))
                    if snapshot:
                        plan_deletions(snapshot, survey, writer)
                    self._record_rules(survey, writer)
                    self._delete(survey, writer)
                    self._write_notes(survey, info, writer)
                self._write_patients(survey)
                settled += settle(job)
                self._write_diagnoses(survey, snapshot)
                report.deleted += settled["deleted"]
                report.moved += settled["moved"]
            finally:
                self._run.counts = report.counts()
        if report.rejected:
            report.quarantine = str(job.index.quarantine.path(self._run.id))
        self._run.message = " ".join(report.warnings) or None
        return report

    def _first_generation(self) -> IndexInfo:
        info = self._job.describe(SHIPPED_PROFILE, SHIPPED_RANKER)
        self._job.create(info)
        self._job.store.promote(info)
        return info

    def _set_aside(self, rows: list[BadRow]) -> None:
        self._job.index.quarantine.add(self._run.id, rows, self._censor)

    def _record_rules(self, survey: Survey, writer: Writer) -> None:
        for patient in survey.plan.patients() if self._rules.mrns else ():
            self._rules.bar_by_mrn(patient)
        # Deleting a record that was merged away must not take the survivor's with it.
        deleted = self._deleted_patients = {p for p in survey.deleted_patients if self._rules.resolve(p) == p}
        present = SideTables(self._job.index.folder).mentioned(deleted) if deleted else set()
        present |= {patient_id for patient_id in deleted - present if writer.keys_of([patient_id])}
        self._rules.save(present | survey.misfiled)

    def _reason_to_leave_out(self, patient_id: str) -> str | None:
        if self._rules.bars(patient_id):
            return OPTED_OUT
        return WITHDRAWN if self._rules.resolve(patient_id) in self._deleted_patients else None

    def _delete(self, survey: Survey, writer: Writer) -> None:
        """Other generations lose a changed note first, so none ever holds one that the current does not."""
        for role, info in self._job.generations().items():
            if role is not Role.CURRENT:
                with self._job.store.writer(info) as other:
                    for keys in batches(survey.plan.held_keys(Fate.DELETE, Fate.WRITE), DELETED_AT_ONCE):
                        other.delete(keys)
        for keys in batches(survey.plan.held_keys(Fate.DELETE), DELETED_AT_ONCE):
            writer.delete(keys)
            survey.report.deleted += len(keys)

    def _write_notes(self, survey: Survey, info: IndexInfo, writer: Writer) -> None:
        report, in_flight = survey.report, dict[str, Entry]()

        def wanted() -> Iterator[Note]:
            for note, entry in survey.plan.to_write():
                if reason := self._reason_to_leave_out(note.patient_id):
                    report.exclude(reason)
                    if entry.held:
                        writer.delete([note.key])
                        report.deleted += 1
                else:
                    in_flight[note.key] = entry
                    yield note.under(self._rules.resolve(note.patient_id))

        for batch in self._job.prepared(info, wanted()):
            refused = writer.put(batch)
            for note in (prepared.stored.note for prepared in batch):
                entry = in_flight.pop(note.key)
                if note.key in refused:
                    rejection = Rejection(
                        entry.file, entry.line, f"the store refused it ({refused[note.key]})"
                    )
                    report.reject(rejection)
                    self._set_aside([as_bad_row(note, rejection)])
                elif entry.held:
                    report.updated += 1
                else:
                    report.added += 1
            done = report.added + report.updated + report.unchanged + report.excluded + report.rejected
            self._job.effort.progress(done)

    def _write_patients(self, survey: Survey) -> None:
        table = PatientTable(self._job.index.folder)
        wanted = (row for row in survey.plan.patients() if not self._reason_to_leave_out(row.patient_id))
        for some in batches(wanted, _PATIENTS_AT_ONCE):
            table.put(some)
            survivors = ((row.patient_id, self._rules.resolve(row.patient_id)) for row in some)
            table.inherit({retired: survivor for retired, survivor in survivors if retired != survivor})
            survey.report.patients += len(some)

    def _write_diagnoses(self, survey: Survey, snapshot: FullSnapshot | None) -> None:
        def rows() -> Iterator[CodeRow]:
            for patient_id, date, system, code in survey.plan.diagnoses():
                if not self._reason_to_leave_out(patient_id):
                    yield self._rules.resolve(patient_id), date, system, code

        report, book = survey.report, CodeBook(self._job.index.folder)
        codes = Counter((system, code) for _, _, system, code in rows())
        if not codes:
            return
        held = book.count(self._source.name)
        report.diagnoses_added = book.put(self._source.name, rows())
        unmapped = Counter(
            {f"{s} {c}": n for (s, c), n in codes.items() if not is_mapped(Code(System(s), c))}
        )
        report.unmapped, report.commonest_unmapped = (
            unmapped.total(),
            dict(unmapped.most_common(LISTED_UNMAPPED)),
        )
        if snapshot and held:
            allows = partial(_may_lose, snapshot, held, bool(survey.rejected_others))
            report.diagnoses_deleted, withheld = book.keep_only(self._source.name, rows(), allows)
            if withheld:
                report.withheld += withheld
                report.warnings.append(
                    f"The snapshot lacks {withheld:,} of {held:,} stored diagnoses, and none was deleted. "
                    "Mend any rejected rows, or raise --max-shrink."
                )


def _may_lose(snapshot: FullSnapshot, held: int, has_rejected_rows: bool, lost: int) -> bool:
    return not has_rejected_rows and snapshot.allows(lost, held)
