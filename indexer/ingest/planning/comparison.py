"""Read a source to its end and compare it with the store. Nothing is changed yet."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace

from chartsift.core.batches import batches
from chartsift.indexer.format.notes import Note, note_key
from chartsift.indexer.ingest.file_names import FileNames
from chartsift.indexer.ingest.planning.plan import LoadPlan, NoteAction, PlannedNote
from chartsift.indexer.ingest.quarantine import QuarantinedRow
from chartsift.indexer.ingest.report import IndexReport
from chartsift.indexer.ingest.run_options import Progress
from chartsift.indexer.ingest.source import Source
from chartsift.indexer.readers.records.events import (
    BadRow,
    Deletion,
    DiagnosisChange,
    Event,
    Exclusion,
    Merge,
    PatientDeletion,
    ReadDiagnosis,
    ReadNote,
    Rejection,
    Skipped,
)
from chartsift.indexer.store.contract import Writer
from chartsift.indexer.workspace.patients import Patient
from chartsift.indexer.workspace.rules import Rules
from chartsift.indexer.workspace.versions import RecordVersion
from chartsift.ranker.icd.snomed import SnomedMapping

OPTED_OUT = "the patient opted out"
WITHDRAWN = "the source also deletes it"
UNDONE = "a merge that an admin has undone"
SUPERSEDED = "a later file corrects it"
_BATCH_EVENTS = 2000
_BATCH_CHARACTERS = 4_000_000


def as_bad_row(note: Note, rejection: Rejection) -> BadRow:
    return BadRow(rejection, json.dumps(asdict(note), ensure_ascii=False), note.note_id, note.patient_id)


class SourceComparison:
    """Fills a plan and a report from a source's events."""

    def __init__(
        self, source: Source, rules: Rules, plan: LoadPlan, set_aside: Callable[[list[QuarantinedRow]], None]
    ) -> None:
        self.source = source
        self.plan = plan
        self.report = IndexReport()
        self.deleted_patients: set[str] = set()
        self.misfiled: set[str] = set()
        """Patients who opted out, and whom the source now names on a note stored under another id."""
        self.unidentified = 0
        """Rejected rows that could be any note."""
        self.rejected_others = 0
        self.outdated = 0
        """Notes of which a later version is stored."""
        self.note_files: set[str] = set()
        self.patient_ids: set[str] = set()
        """Those that equal an MRN that has opted out."""
        self._file_names = FileNames(source)
        self.last_note: Note | None = None
        self._rules = rules
        self._set_aside = set_aside
        self._bad_rows: list[QuarantinedRow] = []
        self._held: dict[str, str] = {}
        self._entries: dict[str, PlannedNote] = {}

    def read(self, events: Iterable[Event], writer: Writer, progress: Progress) -> None:
        for batch in batches(events, _BATCH_EVENTS, _BATCH_CHARACTERS, _characters):
            keyed = [(event, self._key(event)) for event in batch]
            keys = [key for _, key in keyed if key]
            self._held, self._entries = writer.fingerprints(keys), self.plan.entries(keys)
            for event, key in keyed:
                self._take(event, key)
            if self._bad_rows:
                self._set_aside(self._bad_rows)
                self._bad_rows = []
            progress(self.report.unchanged + self.report.excluded + self.report.rejected)

    def _key(self, event: Event) -> str:
        if isinstance(event, ReadNote):
            return event.note.key
        if isinstance(event, Exclusion | Deletion | BadRow | Skipped) and event.note_id is not None:
            return note_key(self.source.name, event.note_id)
        return ""

    def _patient(self, own_id: str) -> str:
        patient_id = self._rules.meet(self.source.name, own_id)
        if own_id in self._rules.mrns:
            self.patient_ids.add(patient_id)
        return patient_id

    def _take(self, event: Event, key: str) -> None:
        self.report.read += isinstance(event, ReadNote | Exclusion | BadRow)
        match event:
            case ReadNote():
                self._note(event)
            case BadRow():
                self._bad_row(event, key)
            case Exclusion():
                self.report.exclude(event.reason)
                self._delete(key)
            case Deletion():
                self._delete(key)
            case Skipped(reason):
                self._skip(reason, key)
            case _:
                self._take_patient_data(event)

    def _take_patient_data(self, event: Event) -> None:
        match event:
            case PatientDeletion():
                self.deleted_patients.add(self._patient(event.patient_id))
            case Merge():
                self._merge(self._patient(event.retired_id), self._patient(event.surviving_id))
            case ReadDiagnosis() | DiagnosisChange() | SnomedMapping():
                self.plan.diagnoses.add(event, self._patient)
            case RecordVersion(patient_id=own_id):
                self.plan.versions.add(event, own_id and self._patient(own_id))
            case Patient(patient_id) if not self._rules.bars(self._patient(patient_id)):
                self.plan.add_patient(replace(event, patient_id=self._patient(patient_id)))

    def _merge(self, retired: str, survivor: str) -> None:
        if (retired, survivor) in self._rules.undone:
            self._skip(UNDONE, "")
        else:
            self._rules.merges.add(retired, survivor)

    def _skip(self, reason: str, key: str) -> None:
        self.report.skipped[reason] = self.report.skipped.get(reason, 0) + 1
        self.outdated += bool(key)
        if key and key not in self._entries:
            self._set(key, PlannedNote(NoteAction.LEAVE, held=self._held.get(key)))

    def _note(self, read: ReadNote) -> None:
        self.note_files.add(read.file)
        key, patient_id = read.note.key, self._patient(read.note.patient_id)
        if self._rules.bars(patient_id):
            self._barred(key, patient_id)
            return
        note = self.last_note = read.note.under(self._rules.resolve(patient_id))
        earlier, held = self._entries.get(key), self._held.get(key)
        if (
            earlier
            and earlier.action in (NoteAction.WRITE, NoteAction.SAME)
            and not self._displaces(note, read, earlier)
        ):
            return
        if held and note.fingerprint == held:
            self.report.unchanged += 1
            self._set(key, PlannedNote(NoteAction.SAME, held, read.file, read.line, None, patient_id))
        else:
            spooled = self.plan.spool(read.note.under(patient_id))  # a later merge may still change its owner
            self._set(key, PlannedNote(NoteAction.WRITE, held, read.file, read.line, spooled, patient_id))

    def _displaces(self, note: Note, read: ReadNote, earlier: PlannedNote) -> bool:
        """Accounts for whichever of two rows with one id is not loaded."""
        here, there = (read.file, read.line), (earlier.file, earlier.line)
        if self._fingerprint(earlier) == note.fingerprint:
            self.report.unchanged += 1
            return False
        if self.source.later_files_win and read.file != earlier.file:
            self._withdraw(earlier, SUPERSEDED)
            return True
        # Neither is known to be the newer, so the stored one stays, or else the first.
        if note.fingerprint == earlier.held:
            self._conflict(self.plan.spooled(earlier.spooled), there, here)
            return True
        self._conflict(note, here, there)
        return False

    def _fingerprint(self, entry: PlannedNote) -> str | None:
        if entry.action is NoteAction.SAME:
            return entry.held
        note = self.plan.spooled(entry.spooled)
        return note.under(self._rules.resolve(note.patient_id)).fingerprint

    def _withdraw(self, entry: PlannedNote | None, reason: str) -> None:
        if entry and entry.action in (NoteAction.WRITE, NoteAction.SAME):
            self.report.unchanged -= entry.action is NoteAction.SAME
            self.report.exclude(reason)

    def _conflict(self, note: Note, place: tuple[str, int], other: tuple[str, int]) -> None:
        file = self._shown(other[0], note.patient_id)
        reason = f"a different note has this note_id ({file}, line {other[1]}); give each note its own"
        self._reject(as_bad_row(note, Rejection(*place, reason)))

    def _bad_row(self, row: BadRow, key: str) -> None:
        patient_id = row.patient_id and self._patient(row.patient_id)
        if patient_id and self._rules.bars(patient_id) and (key or not row.may_be_note):
            self._barred(key, patient_id)
            return
        self._reject(replace(row, patient_id=patient_id))
        if not row.may_be_note:
            self.rejected_others += 1
        elif not key:
            self.unidentified += 1
        elif key not in self._entries:
            self._set(key, PlannedNote(NoteAction.LEAVE, held=self._held.get(key)))

    def _barred(self, key: str, patient_id: str) -> None:
        self.report.exclude(OPTED_OUT)
        if key and (self.source.later_files_win or key not in self._entries):
            self._delete(key, patient_id)
            if key in self._held:
                self.misfiled.add(patient_id)

    def _reject(self, row: BadRow) -> None:
        self._bad_rows.append(self.count_rejected(row))

    def count_rejected(self, row: BadRow) -> QuarantinedRow:
        """Enter a row in the report. Only the quarantine gets a file's name that may hold a patient's id."""
        shown = replace(row.rejection, file=self._shown(row.rejection.file, row.patient_id))
        self.report.reject(shown)
        return QuarantinedRow(row, shown.file)

    def _shown(self, file: str, patient_id: str | None) -> str:
        return self._file_names.shown(file, patient_id and self._rules.split_id(patient_id)[1])

    def _delete(self, key: str, barred: str | None = None) -> None:
        self._withdraw(self._entries.get(key), WITHDRAWN)
        self._set(key, PlannedNote(NoteAction.DELETE, held=self._held.get(key), given_patient=barred))

    def _set(self, key: str, entry: PlannedNote) -> None:
        self._entries[key] = entry
        self.plan.set(key, entry)


def _characters(event: Event) -> int:
    if isinstance(event, ReadNote):
        return len(event.note.text)
    return len(event.content) if isinstance(event, BadRow) else 0
