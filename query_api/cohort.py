"""Which patients satisfy a query."""

from dataclasses import dataclass, replace
from functools import cached_property

from indexer.store.snapshot import Snapshot
from indexer.terms import Term
from query_api.language.contexts import context_filter
from query_api.language.parser import parse
from query_api.language.tree import And, Criterion, Mention, Not, mentions
from query_api.misreadings import check_reading

_OTHER_CONTEXTS = ("negated", "uncertain", "family", "hypothetical")


@dataclass(frozen=True)
class Cohort:
    read_as: str
    patient_count: int
    patient_ids: list[str]
    notices: list[str]


@dataclass(frozen=True)
class TermBreakdown:
    term: str
    matched: int
    kept_out: int
    """Patients whose notes have the words, but never in the context asked for."""
    kept_out_by: dict[str, int]
    """Those patients by the contexts they have instead. One patient can have several."""


@dataclass(frozen=True)
class Breakdown:
    read_as: str
    terms: list[TermBreakdown]


class Evaluation:
    """One query against one snapshot. Each term is looked up once."""

    def __init__(self, snapshot: Snapshot, query: str) -> None:
        self.snapshot = snapshot
        self.criterion = parse(query)
        self._found: dict[Term, set[str]] = {}
        self.notices = check_reading(query, self.criterion, self._with_term)

    @cached_property
    def patients(self) -> set[str]:
        return self._satisfying(self.criterion)

    def cohort(self) -> Cohort:
        return Cohort(str(self.criterion), len(self.patients), sorted(self.patients), self.notices)

    def breakdown(self) -> Breakdown:
        distinct = dict.fromkeys(mention for mention, _ in mentions(self.criterion))
        return Breakdown(str(self.criterion), [self._kept_out(mention) for mention in distinct])

    def _kept_out(self, mention: Mention) -> TermBreakdown:
        def with_context(name: str) -> set[str]:
            return self._with_term(replace(mention.term, context=context_filter([name])))

        matched = self._with_term(mention.term)
        kept_out = with_context("any") - matched
        contexts = {name: len(kept_out & with_context(name)) for name in _OTHER_CONTEXTS}
        return TermBreakdown(str(mention), len(matched), len(kept_out), contexts)

    def _satisfying(self, criterion: Criterion) -> set[str]:
        if isinstance(criterion, Mention):
            return self._with_term(criterion.term)
        if isinstance(criterion, Not):
            return self._everyone - self._satisfying(criterion.operand)
        if isinstance(criterion, And):
            wanted = [self._satisfying(each) for each in criterion.operands if not isinstance(each, Not)]
            unwanted = [
                self._satisfying(each.operand) for each in criterion.operands if isinstance(each, Not)
            ]
            return set.intersection(*(wanted or [self._everyone])).difference(*unwanted)
        return set().union(*map(self._satisfying, criterion.operands))

    @cached_property
    def _everyone(self) -> set[str]:
        return self.snapshot.patient_ids()

    def _with_term(self, term: Term) -> set[str]:
        if term not in self._found:
            self._found[term] = set(self.snapshot.patients_matching([term]))
        return self._found[term]
