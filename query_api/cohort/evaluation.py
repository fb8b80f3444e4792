"""One query against one snapshot."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import NamedTuple, assert_never

from chartsift.core.periods import day_number
from chartsift.indexer.format.matching import TaggedNote, TaggedSentence
from chartsift.indexer.format.notes import StoredNote
from chartsift.indexer.store.snapshot import MonthCount, NoteHeader, StoreTerm
from chartsift.query_api.cohort.leaves import LeafEvaluator
from chartsift.query_api.cohort.links import (
    Event,
    frequent,
    notes_of,
    paired_in_time,
    partnered,
    reversed_link,
)
from chartsift.query_api.cohort.query_checks import check_answerable, check_wording
from chartsift.query_api.language.parser import parse
from chartsift.query_api.language.tree import (
    Age,
    And,
    AtLeast,
    Coded,
    Criterion,
    Listed,
    Mention,
    Name,
    Not,
    Or,
    Range,
    Related,
    Sex,
    as_of,
    is_dated,
    mentions,
    operands,
)
from chartsift.query_api.matching.finder import Found
from chartsift.query_api.matching.plans import TermPlan, merged
from chartsift.query_api.matching.search import MentionSearch, Occurrence
from chartsift.query_api.synonyms.expansion import Expansion
from chartsift.query_api.view.index_view import IndexView, header_of

FoundByTerm = dict[Mention, list[Found]]


class SentencePlace(NamedTuple):
    """A sentence. Those with equal scores are given in this order."""

    patient_id: str
    source: str
    note_id: str
    sentence: int


@dataclass(frozen=True)
class InDoubt:
    """Patients who have a term only as an abbreviation that may mean something else. They were not counted."""

    term: str
    typed: str
    abbreviation: str
    patients: int
    query: str
    """Finds exactly these patients, and their sentences."""


@dataclass(frozen=True)
class Interpretation:
    """How a query was understood, and what it had to leave out."""

    read_as: str
    searched: list[Expansion]
    codes_searched: dict[str, list[str]]
    undated: int
    """Matching notes and codes that a date condition left out, for want of a date precise enough."""
    notices: list[str]
    unit_unknown: int
    """Notes left out because their only value of a name has a unit that cannot be told."""
    in_doubt: list[InDoubt]


@dataclass(frozen=True)
class Cohort(Interpretation):
    """The patients who satisfy a query, and how it was read."""

    patient_count: int
    note_count: int
    """The cohort's notes that match a term that is not excluded."""
    patient_ids: list[str]


class QueryEvaluator:
    def __init__(self, view: IndexView, query: str) -> None:
        self.view = view
        self.query = query
        self.criterion = parse(query)
        self.today = date.today()
        self.leaves = LeafEvaluator(view, query, self.today)
        self.searches = self.leaves.searches
        self._patients: dict[Criterion, set[str]] = {}
        self._events: dict[tuple[Criterion, bool], set[Event]] = {}
        check_answerable(query, self.criterion, view, self.leaves)
        self._ask_ahead()
        check_wording(query, self.criterion, view, self.leaves)
        self.patients = self.satisfying(self.criterion)
        self.reading = self._reading()

    def cohort(self) -> Cohort:
        return Cohort(
            **vars(self.reading),
            patient_count=len(self.patients),
            note_count=self._note_count(),
            patient_ids=sorted(self.patients),
        )

    def satisfying(self, criterion: Criterion) -> set[str]:
        """The set is shared, and must not be changed."""
        if criterion not in self._patients:
            self._patients[criterion] = self._satisfying(criterion)
        return self._patients[criterion]

    def _satisfying(self, criterion: Criterion) -> set[str]:
        match criterion:
            case Mention() if not criterion.limits.concern_notes:
                return self.searches.of(criterion).patients()
            case Mention() | Coded() | Related() | AtLeast():
                return {event.patient_id for event in self._found(criterion, False)}
            case Listed():
                return self.leaves.listed(criterion)
            case Sex():
                return self.leaves.of_sex(criterion)
            case Age():
                return self.leaves.aged(criterion)
            case Not():
                return self.view.everyone - self.satisfying(criterion.operand)
            case And():
                wanted = [self.satisfying(each) for each in criterion.operands if not isinstance(each, Not)]
                unwanted = [
                    self.satisfying(each.operand) for each in criterion.operands if isinstance(each, Not)
                ]
                return set.intersection(*(wanted or [self.view.everyone])).difference(*unwanted)
            case Or():
                return set().union(*map(self.satisfying, criterion.operands))
            case _:
                assert_never(criterion)

    def in_context(self, mention: Mention, *contexts: str) -> Mention:
        """The very same words, narrower terms included, in another context."""
        plain = replace(mention, contexts=contexts)
        explicit = plain.with_limits(narrower=mention.takes_narrower)
        shown = [[plan.expansion for plan in self.searches.plans(each)] for each in (plain, explicit)]
        return plain if shown[0] == shown[1] else explicit

    def with_doubtful(self, mention: Mention) -> Mention:
        """The mention, counting its abbreviations also where their sense is in doubt."""
        names = (Name(part.name, 0) for plan in self.searches.plans(mention) for part in plan.in_doubt)
        return mention.with_limits(also=tuple(dict.fromkeys((*mention.limits.also, *names))))

    @cached_property
    def wanted(self) -> list[Criterion]:
        """The parts whose notes and codes count for a patient rather than against."""
        return list(dict.fromkeys(_wanted(self.criterion, is_wanted=True)))

    @cached_property
    def wanted_mentions(self) -> list[Mention]:
        return list(dict.fromkeys(mention for part in self.wanted for mention in mentions(part)))

    @cached_property
    def only_words_matter(self) -> bool:
        """Whether every match of a wanted term supports its patient."""
        return all(isinstance(part, Mention) and not part.limits.concern_notes for part in self.wanted)

    @cached_property
    def support(self) -> dict[Mention | Coded, set[Event]]:
        """The notes and codes that put the cohort's patients there, by the term that found them."""
        support: dict[Mention | Coded, set[Event]] = defaultdict(set)
        for part in self.wanted:
            own = {event for event in self._found(part, False) if event.patient_id in self.patients}
            for leaf, events in self._traced(part, own, False):
                support[leaf] |= events
        return support

    @cached_property
    def all_support(self) -> set[Event]:
        return set().union(*self.support.values())

    def support_of(self, patients: Collection[str]) -> set[Event]:
        """`all_support` of a few patients of the cohort."""
        if self._is_told_by_terms:
            return set(self.view.headers(self._wanted_terms, patients))
        return {event for event in self.all_support if event.patient_id in patients}

    def months(self) -> list[MonthCount]:
        """The supporting notes, in order of time."""
        is_asked = self._is_told_by_terms and self.patients and self._wanted_terms
        counts = self.view.month_counts(self._wanted_terms, self.patients) if is_asked else None
        if counts is None:
            owners = defaultdict(list)
            for note in notes_of(self.all_support):
                owners[(note.date or "")[: len("2021-03")]].append(note.patient_id)
            counts = [MonthCount(month, len(own), len(set(own))) for month, own in owners.items()]
        return sorted(counts)

    def sentences(self, patients: Collection[str]) -> Iterator[tuple[TaggedSentence, FoundByTerm]]:
        """The supporting sentences of these patients of the cohort, with where each term is in them."""
        for stored in self.view.notes(self._wanted_terms, patients) if self._wanted_terms else ():
            yield from self._sentences_in(stored, None)

    def sentences_at(self, places: Collection[SentencePlace]) -> Iterator[tuple[TaggedSentence, FoundByTerm]]:
        """The same of sentences that are known already."""
        numbers = defaultdict(set)
        for place in places:
            numbers[place.source, place.note_id].add(place.sentence)
        for stored in self.view.notes_at(places):
            yield from self._sentences_in(stored, numbers[stored.note.source, stored.note.note_id])

    def _sentences_in(
        self, stored: StoredNote, only: Collection[int] | None
    ) -> Iterator[tuple[TaggedSentence, FoundByTerm]]:
        header, note = header_of(stored.note), TaggedNote(stored)
        by_sentence: dict[int, FoundByTerm] = defaultdict(dict)
        for mention in self.wanted_mentions:
            for found in self.searches.of(mention).finder.find(note, only):
                if self.only_words_matter or self.supports(mention, header, found):
                    by_sentence[found.sentence.number].setdefault(mention, []).append(found)
        return ((note.sentence(number), by_sentence[number]) for number in sorted(by_sentence))

    def supports(self, mention: Mention, note: NoteHeader, found: Found) -> bool:
        if note in self.support[mention]:
            return self.leaves.occurred_in_time(mention, found)
        return Occurrence(note, found.period) in self.support[mention]

    @cached_property
    def _wanted_terms(self) -> list[StoreTerm]:
        return [term for mention in self.wanted_mentions for term in self.searches.of(mention).terms]

    @cached_property
    def _is_told_by_terms(self) -> bool:
        """Whether a patient's supporting notes are just those that hold a wanted term."""
        return self.only_words_matter and all(self.searches.of(m).is_exact for m in self.wanted_mentions)

    def _note_count(self) -> int:
        if not self._is_told_by_terms:
            return len(notes_of(self.all_support))
        return self.view.note_total(self._wanted_terms, self.patients) if self.patients else 0

    def _found(self, criterion: Criterion, is_timed: bool) -> set[Event]:
        """`is_timed` says that a link above it will compare the dates of its events."""
        if (criterion, is_timed) not in self._events:
            self._events[criterion, is_timed] = self._find(criterion, is_timed)
        return self._events[criterion, is_timed]

    def _find(self, criterion: Criterion, is_timed: bool) -> set[Event]:
        match criterion:
            case Mention():
                return self.leaves.events(criterion, is_timed)
            case Coded():
                return self.leaves.codes(criterion)
            case Or():
                return set().union(*(self._found(operand, is_timed) for operand in criterion.operands))
            case AtLeast():
                events = self._found(criterion.operand, is_timed)
                self.leaves.remarks.left_undated(
                    (e for e in events if criterion.days and not day_number(e.date)), ()
                )
                return frequent(events, criterion.notes, criterion.days)
            case Related():
                return self._linked(*self._sides(criterion, is_timed), criterion.link)
            case And() | Not() | Listed() | Sex() | Age():
                raise AssertionError("The parser lets only terms and codes be counted or linked.")
            case _:
                assert_never(criterion)

    def _sides(self, related: Related, is_timed: bool) -> tuple[set[Event], set[Event]]:
        compares = isinstance(related.link, Range)
        return self._found(related.left, is_timed or compares), self._found(related.right, compares)

    def _linked(self, left: set[Event], right: set[Event], link: str | Range) -> set[Event]:
        remarks = self.leaves.remarks
        if isinstance(link, str):
            loose = (
                sum(not note.encounter_id for note in notes_of(left | right)) if link == "ENCOUNTER" else 0
            )
            if loose:
                remarks.notice(
                    f"Matching notes with no encounter id, each paired only with itself: {loose:,}."
                )
            return partnered(left, right, link)
        forth, back = (
            dict(paired_in_time(left, right, link)),
            paired_in_time(right, left, link.reversed()),
        )
        verdicts = [*forth.items(), *back]
        remarks.left_undated((e for e, sure in verdicts if sure is None), (e for e, sure in verdicts if sure))
        return {event for event, sure in forth.items() if sure}

    def _traced(
        self, criterion: Criterion, kept: set[Event], is_timed: bool
    ) -> Iterator[tuple[Mention | Coded, set[Event]]]:
        if isinstance(criterion, Mention | Coded):
            yield criterion, kept
        elif isinstance(criterion, Related):
            compares = isinstance(criterion.link, Range)
            yield from self._traced(criterion.left, kept, is_timed or compares)
            partners = partnered(self._sides(criterion, is_timed)[1], kept, reversed_link(criterion.link))
            yield from self._traced(criterion.right, partners, compares)
        else:
            for operand in operands(criterion):
                yield from self._traced(operand, kept & self._found(operand, is_timed), is_timed)

    def _reading(self) -> Interpretation:
        terms, remarks = mentions(self.criterion), self.leaves.remarks
        searched = {
            repr(plan.expansion): plan.expansion for term in terms for plan in self.searches.plans(term)
        }
        undated, notices = len(remarks.undated), list(remarks.notices)
        if undated:
            notices.append(f"Matches left out for want of a precise enough date or birth date: {undated:,}.")
        unit_unknown = len({note for term in terms if term.threshold for note in self._without_unit(term)})
        if unit_unknown:
            notices.append(
                f"Notes left out because the unit of their value cannot be told: {unit_unknown:,}."
            )
        in_doubt = list(self._in_doubt())
        notices += [
            f"Patients not counted for {each.typed}, because their {each.abbreviation} may mean something else: "
            f"{each.patients:,}. To count them, add [also: {Name(each.abbreviation, 0)}]."
            for each in in_doubt
        ]
        read_as, codes = str(as_of(self.criterion, self.today)), dict(remarks.codes_searched)
        return Interpretation(
            read_as, list(searched.values()), codes, undated, notices, unit_unknown, in_doubt
        )

    def _without_unit(self, term: Mention) -> set[NoteHeader]:
        search = self.searches.without_unit(term)
        notes = self.leaves.within_limits(term, search) if search.patients() else set()
        return notes and notes - self.leaves.within_limits(term, self.searches.of(term))

    def _ask_ahead(self) -> None:
        terms = mentions(self.criterion)
        searches = [*map(self.searches.of, terms), *(search for _, _, search in self._doubts)]
        searches += [self.searches.without_unit(term) for term in terms if term.threshold]
        groups = [search.terms for search in searches if search.is_exact]
        self.view.ask_ahead([*groups, self._wanted_terms] if self._is_told_by_terms else groups)

    @cached_property
    def _doubts(self) -> list[tuple[Mention, TermPlan, MentionSearch]]:
        """For each term with abbreviations in doubt, one search for them all."""
        return [
            (term, plan, self.searches.through(term, plan.through(merged(ways))))
            for term in mentions(self.criterion)
            for plan in self.searches.plans(term)
            if (ways := [way for part in plan.in_doubt for way in part.alternatives])
        ]

    def _in_doubt(self) -> Iterator[InDoubt]:
        searches = [
            (term, plan, part, self.searches.through(term, plan.through(part.alternatives)))
            for term, plan, every_way in self._doubts
            if (doubtful := every_way.patients()) and not doubtful <= self.satisfying(term)
            for part in plan.in_doubt
        ]
        self.view.ask_ahead(search.terms for *_, search in searches)
        for term, plan, part, search in searches:
            patients = self.leaves.patients(term, search)
            wider = term.with_limits(also=(*term.limits.also, Name(part.name, 0)))
            if patients and (term.limits.latest or term.distances):
                patients = self.satisfying(wider)
            if count := len(patients - self.satisfying(term)):
                yield InDoubt(str(term), plan.expansion.typed, part.name, count, str(And((wider, Not(term)))))


def _wanted(criterion: Criterion, is_wanted: bool) -> Iterator[Criterion]:
    if isinstance(criterion, And | Or | Not):
        for operand in operands(criterion):
            yield from _wanted(operand, is_wanted != isinstance(criterion, Not))
    elif is_wanted and is_dated(criterion):
        yield criterion
