"""Opt-outs, merges and deletions that an admin asks for."""

import os
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from indexer.id_files import ids_in
from indexer.index import Index
from indexer.loading import Load
from indexer.notes import note_key
from indexer.patients import PatientTable, PatientView
from indexer.readers.events import Deletion
from indexer.upkeep.effort import Effort
from indexer.upkeep.job import Job, logged
from indexer.upkeep.rules import Rules
from indexer.upkeep.settling import purge, settle
from indexer.upkeep.side_tables import SideTables
from indexer.upkeep.source import Source
from ranker.errors import ChartsiftError


class GivenId(NamedTuple):
    place: str
    """For messages, which never show the id."""
    text: str
    column: str | None = None
    """patient_id or mrn, if it is known which."""


def given_ids(typed: str | Iterable[str], file: str | os.PathLike[str] | None) -> list[GivenId]:
    typed = [typed] if isinstance(typed, str) else typed
    given = [GivenId(f"id {number}", str(text).strip()) for number, text in enumerate(typed, 1)]
    if file:
        given += [GivenId(f"{file}, line {line}", text, column) for line, text, column in ids_in(Path(file))]
    return [each for each in given if each.text]


@dataclass
class Correction:
    patients: int = 0
    notes: int = 0
    unknown: list[str] = field(default_factory=list)
    """The places of the ids that match nothing."""
    other_stores: list[str] = field(default_factory=list)
    """OpenSearch indexes that this workspace also built. Each is corrected by the next run that names it."""


def opt_out(index: Index, given: Sequence[GivenId]) -> Correction:
    with logged(index, Effort(), "opt-out") as (job, run):
        result = record_opt_outs(job, given)
        job.current()
        result.notes = settle(job)["deleted"]
        run.counts = {"patients": result.patients, "deleted": result.notes}
        purge(job)
        return _with_other_stores(job, result)


def record_opt_outs(job: Job, given: Sequence[GivenId]) -> Correction:
    """An id that is not indexed yet is kept out of later loads."""
    new = [each for each in given if not _is_recorded(job.rules, each)]
    known = _known(job, (each.text for each in new if each.column != "mrn"))
    with PatientTable(job.index.folder).view() as patients:
        result = bar(job.rules, new, known, patients)
    job.rules.save()
    return result


def _is_recorded(rules: Rules, given: GivenId) -> bool:
    as_patient_id = given.column != "mrn" and rules.bars(given.text)
    return as_patient_id or (given.column != "patient_id" and given.text in rules.mrns)


def bar(
    rules: Rules, given: Sequence[GivenId], patient_ids: Container[str], patients: PatientView
) -> Correction:
    """An id of no stated kind is a patient id if there is such a patient, and else perhaps an MRN."""
    unknown, before = [], len(rules.opted_out)
    for place, text, column in given:
        is_known = column != "mrn" and text in patient_ids
        may_be_mrn = not is_known and column != "patient_id"
        owners = patients.known_as(text) if may_be_mrn else []
        if len(owners) > 1:
            raise ChartsiftError(
                f"{place}: {len(owners)} patients have this MRN. Give the patient id instead."
            )
        if not (is_known or owners or rules.bars(text)):
            unknown.append(place)
        subject = owners[0] if owners else None if column == "mrn" else text
        if subject:
            rules.opted_out.add(subject)
        if may_be_mrn:
            rules.mrns[text] = subject
    return Correction(len(rules.opted_out) - before, unknown=unknown)


def opt_in(index: Index, given: Sequence[GivenId]) -> Correction:
    with logged(index, Effort(), "opt-in") as (job, run):
        job.current()
        settle(job)
        unknown = [each.place for each in given if not job.rules.opt_in(each.text)]
        result = Correction(len(given) - len(unknown), unknown=unknown)
        job.rules.save()
        run.counts = {"patients": result.patients}
        return result


def merge(index: Index, retired: str, survivor: str, effort: Effort) -> Correction:
    with logged(index, effort, "merge") as (job, run):
        job.current()
        settle(job)
        known = _known(job, [retired, survivor])
        for which, patient_id in {"retired": retired, "surviving": survivor}.items():
            if patient_id not in known and not job.rules.bars(patient_id):
                raise ChartsiftError(f"The {which} id is not a patient in this index. Nothing was merged.")
        if retired == survivor:
            raise ChartsiftError("Name two different patients.")
        job.rules.merge(retired, survivor)
        job.rules.save()
        run.counts = dict(settled := settle(job))
        purge(job)
        return _with_other_stores(job, Correction(1, settled["moved"]))


def unmerge(index: Index, retired: str, survivor: str) -> Correction:
    with logged(index, Effort(), "unmerge") as (job, _):
        if retired == survivor or job.rules.resolve(retired) != survivor:
            raise ChartsiftError("The first id has not been merged into the second.")
        job.current()
        settle(job)
        PatientTable(index.folder).disinherit(survivor)
        job.rules.unmerge(retired)
        job.rules.save()
        return Correction(1)


def delete_notes(index: Index, source: str, note_ids: Sequence[str]) -> Correction:
    with logged(index, Effort(), "delete", source) as (job, run):
        with job.store.writer(job.current() or job.store.require_info()) as writer:
            held = writer.fingerprints([note_key(source, note_id) for note_id in note_ids])
        unknown = [
            f"id {n}" for n, note_id in enumerate(note_ids, 1) if note_key(source, note_id) not in held
        ]
        report = Load(job, run, Source.described((), {"source": source})).apply(map(Deletion, note_ids))
        purge(job)
        return Correction(notes=report.deleted, unknown=unknown)


def _known(job: Job, patient_ids: Iterable[str]) -> set[str]:
    asked = {patient_id: job.rules.resolve(patient_id) for patient_id in patient_ids}
    known = SideTables(job.index.folder).mentioned(set(asked.values()))
    if (info := job.current()) and not known.issuperset(asked.values()):
        with job.store.snapshot(info) as view:
            known |= view.patient_ids()
    return {patient_id for patient_id, resolved in asked.items() if resolved in known}


def _with_other_stores(job: Job, result: Correction) -> Correction:
    result.other_stores = [name for name in job.backlog.stores() if name != job.store.name]
    return result
