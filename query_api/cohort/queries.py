"""The calls that ask across patients."""

from collections.abc import Collection

from chartsift.query_api.cohort.evaluation import Cohort, QueryEvaluator
from chartsift.query_api.cohort.histogram import Histogram, histograms
from chartsift.query_api.cohort.report import CohortReport, report
from chartsift.query_api.cohort.search import SearchResult, search
from chartsift.query_api.cohort.suggestions import Suggestion, suggest
from chartsift.query_api.cohort.term_parts import TermPart, kinds_of
from chartsift.query_api.view.arguments import check_text
from chartsift.query_api.view.user_scope import UserScope


class CohortQueries:
    user_scope: UserScope

    def cohort(self, query: str) -> Cohort:
        """Every patient who satisfies the query."""
        with self.user_scope.audited("cohort", query=query) as entry:
            cohort = self.user_scope.read(lambda view: QueryEvaluator(view, query).cohort(), is_brief=True)
            entry.patients = cohort.patient_ids
        return cohort

    def report(
        self,
        query: str,
        limit: int = 20,
        offset: int = 0,
        only: Collection[str] | None = None,
        *,
        figures: bool = True,
    ) -> CohortReport:
        """The cohort, its attrition, what context kept out, and a page of its patients (or of `only` these).

        Without `figures`, a further page comes sooner, with no attrition, terms or timeline.
        """
        with self.user_scope.audited("report", query=query) as entry:
            found = self.user_scope.read(
                lambda view: report(QueryEvaluator(view, query), limit, offset, only, figures)
            )
            entry.patients = found.patient_ids
            entry.details["sentences_of"] = [member.patient_id for member in found.patients]
        return found

    def kinds(self, term: str, kind: str) -> list[TermPart]:
        """The kinds below one of a term's kinds, with their patients, where a report left them uncounted."""
        check_text("A kind", kind)
        with self.user_scope.audited("report", query=term, kind=kind):
            return self.user_scope.read(lambda view: kinds_of(QueryEvaluator(view, term), kind))

    def histograms(self, query: str) -> list[Histogram]:
        """For each value in the query, how all the values of that name are spread around its threshold."""
        with self.user_scope.audited("report", query=query):
            return self.user_scope.read(lambda view: histograms(QueryEvaluator(view, query)))

    def search(self, query: str, top: int = 20) -> SearchResult:
        """The cohort's sentences that match a term that is not excluded, by BM25."""
        with self.user_scope.audited("search", query=query) as entry:
            found = self.user_scope.read(lambda view: search(QueryEvaluator(view, query), top))
            entry.patients = {hit.patient_id for hit in found.hits}
        return found

    def suggest(self, query: str) -> list[Suggestion]:
        """Misspellings, related words and abbreviations in the index that the query does not find."""
        with self.user_scope.audited("suggest", query=query):
            return self.user_scope.read(lambda view: suggest(view, query))
