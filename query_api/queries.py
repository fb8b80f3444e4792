"""The questions that can be put to an index, from Python, the command line and the HTTP API alike."""

import os
from collections.abc import Collection, Sequence
from datetime import date
from typing import TYPE_CHECKING

from indexer.cycles import without_cycle_collection
from indexer.dates import DateError, parse_date
from indexer.index import Index
from indexer.notes import DEFAULT_SOURCE
from query_api.access.roles import Viewer, local_viewer
from query_api.access.users import Users
from query_api.arguments import as_path, as_texts
from query_api.audit.trail import Trail
from query_api.audit.writing import Entry
from query_api.cohort.evaluation import Cohort, Evaluation
from query_api.cohort.report import Report, report
from query_api.cohort.search import SearchResult, search
from query_api.cohort.sources import Sources
from query_api.cohort.suggestions import Suggestion, suggest
from query_api.desk import Desk
from query_api.evidence.ranking import ATTENTION, Evidence, find_evidence
from query_api.evidence.record import Record
from query_api.export.files import Export, check_destination, write_export
from query_api.export.tables import ExportTable, export_table
from query_api.labelling.labels import Labels
from query_api.patients.lookup import PatientSummary, find_patient
from query_api.patients.notes import SourceNote, source_note
from query_api.studies.lists import Lists
from query_api.studies.reviews import Reviews
from query_api.studies.saved import SavedQueries
from ranker.errors import ChartsiftError

if TYPE_CHECKING:
    import pandas


class Queries:
    def __init__(self, index: Index, viewer: Viewer | None = None) -> None:
        self._index = index
        self.desk = Desk(index, viewer or local_viewer())
        self.lists = Lists(self.desk)
        self.saved = SavedQueries(self.desk)
        self.reviews = Reviews(self.desk)
        self.labels = Labels(self.desk)
        self.users = Users(self.desk)
        self.audit = Trail(self.desk)

    def seen_by(self, viewer: Viewer) -> "Queries":
        """The same index, confined to another viewer's study and audited under their name."""
        return Queries(self._index, viewer)

    def cohort(self, query: str) -> Cohort:
        """Every patient who satisfies the query."""
        with self.desk.audited("cohort", query=query) as entry:
            cohort = self.desk.read(lambda sources: Evaluation(sources, query).cohort())
            entry.patients = cohort.patient_ids
        return cohort

    def report(
        self, query: str, limit: int = 20, offset: int = 0, only: Collection[str] | None = None
    ) -> Report:
        """The cohort, its attrition, what context kept out, and a page of its patients (or of `only` these)."""
        with self.desk.audited("report", query=query) as entry:
            found = self.desk.read(lambda sources: report(Evaluation(sources, query), limit, offset, only))
            entry.patients = found.patient_ids
            entry.details["sentences_of"] = [member.patient_id for member in found.patients]
        return found

    def search(self, query: str, top: int = 20) -> SearchResult:
        """The cohort's sentences that match a term that is not excluded, by BM25."""
        with self.desk.audited("search", query=query) as entry:
            found = self.desk.read(lambda sources: search(Evaluation(sources, query), top))
            entry.patients = {hit.patient_id for hit in found.hits}
        return found

    def suggest(self, query: str) -> list[Suggestion]:
        """Misspellings, related words and abbreviations in the index that the query does not find."""
        with self.desk.audited("suggest", query=query):
            return self.desk.read(lambda sources: suggest(sources, query))

    def export(
        self,
        query: str | None,
        path: str | os.PathLike[str],
        rows: str = "patients",
        *,
        saved: str | None = None,
        replace: bool = False,
    ) -> Export:
        """Write patients, mentions or OMOP note_nlp rows. A `saved` query's patients come with their verdicts."""
        path = as_path(path)
        check_destination(path, replace)
        with self.desk.audited("export", query=query, saved=saved, rows=rows, file=path.name) as entry:
            return self.desk.read(
                lambda sources: write_export(self._table(sources, query, rows, saved, entry), path)
            )

    def frame(
        self, query: str | None = None, rows: str = "patients", *, saved: str | None = None
    ) -> "pandas.DataFrame":
        """What `export` writes, as a DataFrame whose `attrs` say where it came from."""
        try:
            import pandas
        except ImportError:
            raise ChartsiftError("A DataFrame needs pandas: pip install pandas") from None

        def build(sources: Sources) -> "pandas.DataFrame":
            table = self._table(sources, query, rows, saved, entry)
            frame = pandas.DataFrame(list(table.rows), columns=list(table.columns))
            frame.attrs.update(table.about)
            return frame

        with self.desk.audited("export", query=query, saved=saved, rows=rows) as entry:
            return self.desk.read(build)

    @without_cycle_collection()
    def evidence(
        self,
        patient_id: str,
        query: str | Sequence[str],
        top: int = 20,
        before: str | date | None = None,
        ranker: str = ATTENTION,
    ) -> Evidence:
        """One patient's sentences that bear on a diagnosis, or on each of a list, from notes before a date."""
        patient_id, asked = str(patient_id), as_texts("A diagnosis", query)
        with self.desk.audited("evidence", [patient_id], query=asked, before=before):
            cutoff = _cutoff(before)
            record = self.desk.read(lambda sources: Record(sources, patient_id, cutoff))
            return find_evidence(record, asked, top, self._index.models.find(record.info.ranker), ranker)

    def patient(self, given: str, kind: str = "any") -> PatientSummary:
        """The one patient with exactly this id or MRN. `kind` can be "patient_id" or "mrn"."""
        given, folder, indexed_at = str(given), self._index.folder, self._index.runs.last_load()
        with self.desk.audited("patient", [given.strip()], id=given) as entry:
            found = self.desk.read(lambda sources: find_patient(sources, folder, given, kind, indexed_at))
            entry.patients = [found.patient_id]
        return found

    def note(self, patient_id: str, note_id: str, source: str = DEFAULT_SOURCE) -> SourceNote:
        """One of a patient's notes, whole, with its sentences and contexts."""
        patient_id, note_id = str(patient_id), str(note_id)
        with self.desk.audited("note", [patient_id], note_id=note_id, source=source):
            return self.desk.read(lambda sources: source_note(sources, patient_id, note_id, source))

    def _table(
        self, sources: Sources, query: str | None, rows: str, saved: str | None, entry: Entry
    ) -> ExportTable:
        """Audited before any row leaves."""
        reviews = None
        if query is None and saved is not None:
            query = self.saved.get(saved).query
            reviews = {review.patient_id: review for review in self.reviews.of(saved)}
        elif query is None or saved is not None:
            raise ChartsiftError("Give either a query or the name of a saved one.")
        evaluation = Evaluation(sources, query)
        table = export_table(evaluation, rows, reviews)
        entry.patients, entry.details["query"] = evaluation.patients, query
        self.desk.record(entry)
        return table


def _cutoff(before: str | date | None) -> str | None:
    try:
        return None if before is None else parse_date(str(before))
    except DateError as error:
        raise DateError(f"before: {error}.") from None
