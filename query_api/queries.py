"""The questions that can be put to an index, from Python, the command line and the HTTP API alike."""

import getpass
import os
from collections.abc import Collection, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.dates import DateError, parse_date
from indexer.index import Index
from query_api.cohort.evaluation import Cohort, Evaluation
from query_api.cohort.report import Report, report
from query_api.cohort.search import SearchResult, search
from query_api.cohort.sources import Sources
from query_api.cohort.suggestions import Suggestion, suggest
from query_api.desk import Desk, Viewer
from query_api.evidence.ranking import ATTENTION, Evidence, find_evidence
from query_api.evidence.record import Record
from query_api.export.files import Export, check_destination, write_export
from query_api.export.tables import ExportTable, export_table
from query_api.studies.lists import Lists
from query_api.studies.reviews import Reviews
from query_api.studies.saved import SavedQueries
from ranker.errors import ChartsiftError

if TYPE_CHECKING:
    import pandas


class Queries:
    def __init__(self, index: Index, viewer: Viewer | None = None) -> None:
        self._index = index
        self._desk = Desk(index, viewer or Viewer(_local_user()))
        self.lists = Lists(self._desk)
        self.saved = SavedQueries(self._desk)
        self.reviews = Reviews(self._desk)

    def cohort(self, query: str) -> Cohort:
        """Every patient who satisfies the query."""
        return self._desk.read(lambda sources: Evaluation(sources, query).cohort())

    def report(
        self, query: str, limit: int = 20, offset: int = 0, only: Collection[str] | None = None
    ) -> Report:
        """The cohort, its attrition, what context kept out, and a page of its patients (or of `only` these)."""
        return self._desk.read(lambda sources: report(Evaluation(sources, query), limit, offset, only))

    def search(self, query: str, top: int = 20) -> SearchResult:
        """The cohort's sentences that match a term that is not excluded, by BM25."""
        return self._desk.read(lambda sources: search(Evaluation(sources, query), top))

    def suggest(self, query: str) -> list[Suggestion]:
        """Misspellings, related words and abbreviations in the index that the query does not find."""
        return self._desk.read(lambda sources: suggest(sources, query))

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
        check_destination(Path(path), replace)
        return self._desk.read(
            lambda sources: write_export(self._table(sources, query, rows, saved), Path(path))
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
            table = self._table(sources, query, rows, saved)
            frame = pandas.DataFrame(list(table.rows), columns=list(table.columns))
            frame.attrs.update(table.about)
            return frame

        return self._desk.read(build)

    def evidence(
        self,
        patient_id: str,
        query: str | Sequence[str],
        top: int = 20,
        before: str | date | None = None,
        ranker: str = ATTENTION,
    ) -> Evidence:
        """One patient's sentences that bear on a diagnosis, or on each of a list, from notes before a date."""
        cutoff = _cutoff(before)
        record = self._desk.read(lambda sources: Record(sources, str(patient_id), cutoff))
        asked = [query] if isinstance(query, str) else query
        return find_evidence(record, asked, top, self._index.models.find(record.info.ranker), ranker)

    def _table(self, sources: Sources, query: str | None, rows: str, saved: str | None) -> ExportTable:
        if query is not None and saved is None:
            return export_table(Evaluation(sources, query), rows, None)
        if query is not None or saved is None:
            raise ChartsiftError("Give either a query or the name of a saved one.")
        reviews = {review.patient_id: review for review in self.reviews.of(saved)}
        return export_table(Evaluation(sources, self.saved.get(saved).query), rows, reviews)


def _local_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container may run under a user id that has no name
        return f"uid {os.getuid()}"


def _cutoff(before: str | date | None) -> str | None:
    try:
        return None if before is None else parse_date(str(before))
    except DateError as error:
        raise DateError(f"before: {error}.") from None
