"""A patient by id or MRN, with what makes them unmistakable. There is no search by name or by part of an id."""

from dataclasses import dataclass

from indexer.patients import Patient
from query_api.cohort.sources import Sources
from query_api.evidence.record import Record, UnknownPatientError
from query_api.language.errors import choices
from ranker.errors import ChartsiftError

ID_KINDS = ("any", "patient_id", "mrn")


class AmbiguousPatientError(ChartsiftError):
    pass


@dataclass(frozen=True)
class NoteSummary:
    source: str
    note_id: str
    date: str | None
    note_type: str | None
    encounter_id: str | None


@dataclass(frozen=True)
class PatientSummary:
    patient_id: str
    name: str | None
    birth_date: str | None
    sex: str | None
    mrn: str | None
    note_count: int
    undated_notes: int
    first_date: str | None
    last_date: str | None
    indexed_at: str | None
    """When the index last finished a load."""
    notes: list[NoteSummary]
    """Latest first, and undated last."""


def find_patient(sources: Sources, given: str, kind: str, indexed_at: str | None) -> PatientSummary:
    patient_id = _only_patient(sources, given, kind)
    patient = sources.patients.get(patient_id) or Patient(patient_id)
    stored = Record(sources, patient_id, None).notes if sources.snapshot.has_patient(patient_id) else []
    notes = [
        NoteSummary(note.source, note.note_id, note.date, note.note_type, note.encounter_id)
        for note in (each.note for each in stored)
    ]
    dates = [note.date for note in notes if note.date]
    return PatientSummary(
        *(patient_id, patient.name, patient.birth_date, patient.sex, patient.mrn),
        note_count=len(notes),
        undated_notes=len(notes) - len(dates),
        first_date=dates[-1] if dates else None,
        last_date=dates[0] if dates else None,
        indexed_at=indexed_at,
        notes=notes,
    )


def _only_patient(sources: Sources, given: str, kind: str) -> str:
    if kind not in ID_KINDS:
        raise ChartsiftError(choices("kind of id", kind, ID_KINDS))
    given = given.strip().encode(errors="replace").decode()
    by_alias = sources.visible(sources.patients.known_as(given) if kind != "patient_id" else [])
    is_id = (
        kind != "mrn"
        and sources.may_see(given)
        and (sources.snapshot.has_patient(given) or sources.patients.get(given) is not None)
    )
    found = by_alias | {given} if is_id else by_alias
    if not found:
        raise UnknownPatientError("No patient has this id. Check its letter case and leading zeros.")
    if len(found) > 1:
        raise AmbiguousPatientError(
            "This is one patient's id and another's MRN. Say which is meant."
            if is_id
            else "Several patients have this MRN. Give the patient id instead."
        )
    return found.pop()
