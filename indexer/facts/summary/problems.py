"""The diseases and lesions that a finding names."""

from collections.abc import Iterator

from chartsift.indexer.facts.records import (
    ALLERGY,
    ENDED,
    HISTORICAL,
    NEGATED,
    REACTION,
    Fact,
)
from chartsift.indexer.facts.summary.phrases import Line, Phrase, list_item, of_type
from chartsift.indexer.facts.summary.records import Claim, Status, Topic
from chartsift.indexer.facts.summary.wording import CONDITION_TYPES, ROOTS
from chartsift.terminology.concepts import ConceptType

_NO_PROBLEMS = frozenset(["immunizations", "instructions", "review_of_systems", "technique"])
_NO_NEW_PROBLEMS = frozenset(["examination", "procedure", "medications", "social_history", "plan"])
_MOST_FOR_SIGNS = 10
_SHORT_ITEM = 60


def problem_claims(line: Line, fact: Fact, phrases: list[Phrase]) -> Iterator[Claim]:
    if line.section in _NO_PROBLEMS or fact.axes & (ALLERGY | REACTION):
        return
    if line.section == "allergies" and line.is_item:
        return
    is_listed = line.heading.of_problems
    unlisted = _unlisted_lesion(line, fact, phrases) or (
        _list_item(line, fact) if is_listed and not phrases else None
    )
    operations = {each.end for each in of_type(phrases, ConceptType.PROCEDURE)}
    for phrase in [unlisted] if unlisted else of_type(phrases, *CONDITION_TYPES):
        if phrase.end in operations:
            continue
        if phrase is unlisted or _is_problem(phrase, is_listed):
            if not fact.axes & NEGATED:
                yield _affirmed(phrase, is_listed)
            if phrase.is_head and fact.axes & (NEGATED | ENDED):
                yield phrase.claim(Topic.PROBLEM, Status.DENIED if fact.axes & NEGATED else Status.ENDED)
        elif phrase.is_head and fact.axes & ENDED:
            yield phrase.claim(Topic.PROBLEM, Status.ENDED)


def _affirmed(phrase: Phrase, is_listed: bool) -> Claim:
    is_past = phrase.fact.axes & (HISTORICAL | ENDED)
    signs = (
        3 * (phrase.concept is not None and phrase.concept.lasting)
        + 2 * is_listed
        + 2 * _is_lesion(phrase)
        + (phrase.line.section == "assessment")
        + _MOST_FOR_SIGNS * bool(phrase.line.classes.importance(Topic.PROBLEM, phrase.key))
    )
    return phrase.claim(Topic.PROBLEM, Status.PAST if is_past else Status.PRESENT, weight=signs)


def _list_item(line: Line, fact: Fact) -> Phrase | None:
    is_of_problems = len(line.text) < _SHORT_ITEM and not line.heading.of_operations
    item = list_item(line, fact) if is_of_problems else None
    return item if item and item.is_head and item.ends_item else None


def _unlisted_lesion(line: Line, fact: Fact, phrases: list[Phrase]) -> Phrase | None:
    """A mass or nodule with its site before it, where the terminology has no name for the two together."""
    if ROOTS["lesions"].isdisjoint(fact.keys):
        return None
    head = next((word for word in fact.words if word.start == fact.start and word.keys), None)
    if not head or head.keys[0] not in ROOTS["lesions"] or line.section in _NO_NEW_PROBLEMS:
        return None
    if any(each.is_head and (each.start, each.end) != head[:2] for each in phrases):
        return None
    lesion = Phrase(line, fact, head.start, head.end).qualified()
    return lesion if len(lesion.roots) > 1 else None


def _is_problem(phrase: Phrase, is_listed: bool) -> bool:
    """A symptom, a germ or a word as wide as "infection" is one only in a list of problems."""
    concept, line = phrase.concept, phrase.line
    assert concept
    if "allerg" in concept.name:
        return False
    is_major = line.classes.is_kind(concept.key, "major_problems") and line.section != "procedure"
    if concept.lasting or is_major:
        return True
    if line.classes.is_disease(concept.key) or _is_lesion(phrase):
        return is_listed or line.section not in _NO_NEW_PROBLEMS
    return is_listed and phrase.is_head and phrase.qualified().opens_item


def _is_lesion(phrase: Phrase) -> bool:
    if ROOTS["lesions"].isdisjoint(phrase.fact.keys):
        return False
    return not phrase.roots.isdisjoint(ROOTS["lesions"]) and len(phrase.qualified().roots) > 1
