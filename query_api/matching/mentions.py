"""From a mention in a query to the search for it, in one view of an index."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import product
from math import prod

from chartsift.core.errors import choices
from chartsift.indexer.context.smoking import SmokingStatus, status_asked
from chartsift.indexer.format.facts import SIDED_KEY, FactTerm
from chartsift.indexer.format.terms import ContextFilter
from chartsift.indexer.store.snapshot import StoreTerm
from chartsift.indexer.text.sections import UNKNOWN_SECTION
from chartsift.indexer.text.tags import Axis
from chartsift.query_api.language.contexts import context_filter
from chartsift.query_api.language.errors import QueryError
from chartsift.query_api.language.phrases import phrase_of
from chartsift.query_api.language.tree import Mention, Name, Words
from chartsift.query_api.language.wording import SMOKING
from chartsift.query_api.matching.plans import TermPlan, plan_term, smoking_alternatives
from chartsift.query_api.matching.search import MentionSearch
from chartsift.query_api.matching.store_terms import (
    Surroundings,
    comparable_values,
    matching_values,
    phrase_terms,
    values_without_unit,
    word_terms,
)
from chartsift.query_api.synonyms.thesaurus import thesaurus_of
from chartsift.query_api.view.index_view import IndexView

MAX_VARIANTS = 2000
_WHOSE_AND_HOW_SURE = Axis.OTHER_PERSON | Axis.HYPOTHETICAL | Axis.UNCERTAIN | Axis.ALLERGY
_SMOKING: dict[tuple[str, ...], tuple[SmokingStatus, ...]] = {
    ("affirmed",): (SmokingStatus.CURRENT, SmokingStatus.FORMER),
    ("affirmed", "current"): (SmokingStatus.CURRENT,),
    ("affirmed", "ended"): (SmokingStatus.FORMER,),
    ("negated",): (SmokingStatus.NEVER,),
    ("any",): tuple(SmokingStatus),
}
"""The statuses that `smoking` finds under each prefix, since "1 ppd" has no word for it."""


class Searches:
    """Makes the searches of one query, each once."""

    def __init__(self, view: IndexView, query: str) -> None:
        self._view, self._query = view, query
        self.thesaurus = thesaurus_of(view.folder, view.terminology)
        self._plans: dict[tuple[Words, Mention], TermPlan] = {}
        self._searches: dict[Mention, MentionSearch] = {}

    def of(self, mention: Mention) -> MentionSearch:
        if not (search := self._searches.get(mention)):
            search = self._searches[mention] = self._of(mention)
        return search

    def plan(self, words: Words, mention: Mention) -> TermPlan:
        """One plan serves the words in every context."""
        if not (plan := self._plans.get((words, mention))):
            plain = replace(mention, contexts=()).with_limits(narrower=mention.takes_narrower, latest=False)
            plan = self._plans.get((words, plain)) or plan_term(
                words, plain, self.thesaurus, self._view.info.has_facts
            )
            self._plans[words, mention] = self._plans[words, plain] = plan
        return plan

    def plans(self, mention: Mention) -> list[TermPlan]:
        return [self.plan(words, mention) for words in mention.words]

    def through(self, mention: Mention, plan: TermPlan) -> MentionSearch:
        """For a mention without NEAR, as another plan would find it."""
        return MentionSearch(self._view, [self._terms(plan, mention)])

    def values_of(self, mention: Mention) -> MentionSearch:
        """Every value that could be compared with the mention's threshold."""
        return self._values(mention, comparable_values)

    def without_unit(self, mention: Mention) -> MentionSearch:
        return self._values(mention, values_without_unit)

    def subject_of(self, mention: Mention) -> MentionSearch:
        """Every statement that could replace the mention: another value, a denial, an end, or another grade."""
        if mention.threshold:
            return MentionSearch(
                self._view, [[*self.values_of(mention).terms, *self.without_unit(mention).terms]]
            )
        around = self._surroundings(mention)
        required = around.context.required & _WHOSE_AND_HOW_SURE & ~(Axis.UNCERTAIN | Axis.HYPOTHETICAL)
        forbidden = _WHOSE_AND_HOW_SURE & around.context.forbidden
        around = around._replace(context=ContextFilter(int(required), int(forbidden)))
        sides = [
            [term for words in each for term in self._statements(words, mention, around)]
            for each in mention.near
        ]
        return MentionSearch(self._view, sides, mention.distances)

    def _statements(self, words: Words, mention: Mention, around: Surroundings) -> list[StoreTerm]:
        plan = self.plan(words, mention.with_limits(narrower=True))
        if plan.alternatives and (status_asked(words.written) or SMOKING.fullmatch(words.written)):
            return word_terms(plan.through(smoking_alternatives(*SmokingStatus) + plan.alternatives), around)

        def without(*roles: str) -> TermPlan:
            names = [Name(each.name, 0) for each in plan.expansion.qualifiers if each.role in roles]
            return self.plan(
                words, mention.with_limits(narrower=True, without=(*mention.limits.without, *names))
            )

        # "No effusion" and "the effusion has resolved" speak of the left one too.
        sideless = [
            term.lacking(SIDED_KEY)
            for term in word_terms(without("grade", "side"), around)
            if isinstance(term, FactTerm)
        ]
        denials = [
            term.in_context(ContextFilter(axis)) for term in sideless for axis in (Axis.NEGATED, Axis.ENDED)
        ]
        return [*word_terms(without("grade"), around), *denials]

    def _values(self, mention: Mention, make: Callable[..., list[FactTerm]]) -> MentionSearch:
        assert mention.threshold
        terms = make(self.plans(mention)[0], self._surroundings(mention), mention.threshold.comparison)
        return MentionSearch(self._view, [terms])

    def _of(self, mention: Mention) -> MentionSearch:
        plans = [[self.plan(words, mention) for words in each] for each in mention.near]
        phrases = [[phrase for plan in side for phrase in plan.phrases] for side in plans]
        has_keys = any(plan.alternatives for side in plans for plan in side)
        has_distance = any(most is not None for most in mention.distances)
        is_plain = not (has_keys or has_distance or "current" in mention.contexts)
        if len(plans) > 1 and is_plain and prod(map(len, phrases)) <= MAX_VARIANTS:
            return MentionSearch(self._view, [phrase_terms(product(*phrases), self._surroundings(mention))])
        sides = [[term for plan in side for term in self._terms(plan, mention)] for side in plans]
        if len(sides) == 1 and not mention.threshold and (apart := plans[0][0].expansion.separately):
            # A match of the whole term stands for each of its findings.
            each = (
                self.plan(replace(mention.words[0], written=text, phrase=phrase_of(text)), mention)
                for text in apart
            )
            sides = [[*sides[0], *self._terms(plan, mention)] for plan in each]
        return MentionSearch(self._view, sides, mention.distances)

    def _terms(self, plan: TermPlan, mention: Mention) -> list[StoreTerm]:
        around = self._surroundings(mention)
        if mention.threshold:
            return [*matching_values(plan, around, mention.threshold.comparison)]
        terms = word_terms(plan, around)
        if (
            plan.reading
            and SMOKING.fullmatch(plan.expansion.typed)
            and (told := _SMOKING.get(mention.contexts))
        ):
            terms += word_terms(
                plan.through(smoking_alternatives(*told)), around._replace(context=ContextFilter())
            )
        return terms

    def _surroundings(self, mention: Mention) -> Surroundings:
        context, limits = context_filter(mention.contexts), mention.limits
        if any("allerg" in slot.value for words in mention.words for slot in words.phrase):
            context = replace(
                context, forbidden=context.forbidden & ~Axis.ALLERGY.value
            )  # the cue is asked for
        if not (limits.section or limits.outside):
            return Surroundings(context)
        named = frozenset(self.named("section", limits.section + limits.outside, self._view.sections))
        if limits.section:
            return Surroundings(context, named)
        return Surroundings(context, frozenset(["", UNKNOWN_SECTION, *self._view.sections]) - named, named)

    def named(self, kind: str, names: Iterable[Name], valid: Collection[str]) -> set[str]:
        """Those of the valid names that were meant, or an error that lists them."""
        found = set()
        for name in names:
            same = {each for each in valid if _plain(each) == _plain(name.text)}
            if not same and kind == "section":
                self._refuse_heading(name)
            if not same:
                raise QueryError(choices(kind, name.text, valid), self._query, name.position)
            found |= same
        return found

    def _refuse_heading(self, name: Name) -> None:
        section = self._view.section_under(name.text)
        if section not in ("", UNKNOWN_SECTION):
            reason = f"That heading, with others like it, is filed under {section}. Write section: {section}."
            raise QueryError(reason, self._query, name.position)


def _plain(name: str) -> list[str]:
    return name.casefold().replace("_", " ").split()
