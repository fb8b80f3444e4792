"""The questions that can be put to an index. Python, the command line and the HTTP API all ask through here."""

from collections.abc import Sequence
from datetime import date

from indexer.dates import DateError, parse_date
from indexer.index import Index
from query_api.cohort import Breakdown, Cohort, Evaluation
from query_api.evidence.ranking import ATTENTION, Evidence, find_evidence
from query_api.evidence.record import Record
from query_api.search import SearchResult, search


class Queries:
    def __init__(self, index: Index) -> None:
        self._index = index

    def cohort(self, query: str) -> Cohort:
        """Every patient who satisfies the query."""
        return self._index.store.read(lambda snapshot: Evaluation(snapshot, query).cohort())

    def breakdown(self, query: str) -> Breakdown:
        """For each term of the query, how many patients context kept out."""
        return self._index.store.read(lambda snapshot: Evaluation(snapshot, query).breakdown())

    def search(self, query: str, top: int = 20) -> SearchResult:
        """The cohort's sentences that match a term that is not excluded, by BM25."""
        return self._index.store.read(lambda snapshot: search(Evaluation(snapshot, query), top))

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
        record = self._index.store.read(lambda snapshot: Record(snapshot, str(patient_id), cutoff))
        asked = [query] if isinstance(query, str) else query
        model = self._index.models.find(record.info.ranker)
        return find_evidence(record, str(patient_id), asked, top, model, ranker)


def _cutoff(before: str | date | None) -> str | None:
    try:
        return None if before is None else parse_date(str(before))
    except DateError as error:
        raise DateError(f"before: {error}.") from None
