"""The allergens that a finding names."""

from collections.abc import Iterator
from itertools import pairwise

from chartsift.indexer.facts.records import (
    ALLERGY,
    ENDED,
    NEGATED,
    REACTION,
    Fact,
)
from chartsift.indexer.facts.summary.phrases import Line, Phrase, of_type, own_words
from chartsift.indexer.facts.summary.records import Claim, Status, Topic
from chartsift.indexer.facts.summary.wording import PATTERNS, ROOTS
from chartsift.terminology.concepts import ConceptType

_REACH = 40
_SHORT_ITEM = 4
_NO_ALLERGENS = (ConceptType.TEST, ConceptType.PROCEDURE, ConceptType.DISEASE, ConceptType.FINDING)


def allergy_claims(line: Line, fact: Fact, phrases: list[Phrase]) -> Iterator[Claim]:
    allergens = of_type(phrases, ConceptType.DRUG)
    if not fact.axes & ALLERGY:
        if allergens and PATTERNS["label_removed"].search(line.text):
            yield allergens[0].claim(Topic.ALLERGY, Status.ENDED)
        elif (
            len(allergens) == 1
            and not fact.axes & NEGATED
            and PATTERNS["now_listed"].search(allergens[0].rest)
        ):
            yield allergens[0].claim(Topic.ALLERGY, Status.PRESENT, allergens[0].drug_name())
        return
    if line.section != "allergies" and PATTERNS["of_a_germ"].search(line.text):
        return
    if not allergens and all("allerg" in each.written.lower() for each in of_type(phrases, *_NO_ALLERGENS)):
        allergens = _unlisted(line, fact)
    status = Status.DENIED if fact.axes & NEGATED else Status.PRESENT
    if fact.axes & ENDED or (
        len(line.facts) < 12 and PATTERNS["label_removed"].search(line.text) and _is_alone(line, fact)
    ):
        status = Status.ENDED
    for allergen in allergens:
        claim = allergen.claim(Topic.ALLERGY, status, allergen.drug_name(), _reaction(allergen))
        importance = claim.importance or int(bool(PATTERNS["contrast"].search(allergen.written)))
        yield claim._replace(importance=importance)


def _is_alone(line: Line, fact: Fact) -> bool:
    return not any(
        other.axes & ALLERGY and other.concept and other.start != fact.start for other in line.facts
    )


def _unlisted(line: Line, fact: Fact) -> list[Phrase]:
    """Latex, tape or shellfish. The section alone does not make one of a whole sentence, or of a lab result."""
    words = [
        word
        for word in own_words(line, fact)
        if word.keys[0] not in ROOTS["vague"]
        and line.note[word.start].isalpha()
        and not any(key.startswith("by_") for key in word.keys)
        and (fact.start - _REACH < word.start <= fact.start or word.start == fact.end + 1)
    ]
    if not any(word.start == fact.start for word in words):
        return []
    run = [
        later
        for earlier, later in pairwise(words)
        if later.start - earlier.end > 1 and later.start <= fact.start
    ]
    phrase = Phrase(line, fact, (run[-1] if run else words[0]).start, words[-1].end)
    if phrase.before.count("(") > phrase.before.count(")"):
        return []
    is_cued = PATTERNS["allergic"].search(line.note[line.start : line.end])
    is_item = (
        phrase.opens_item and phrase.ends_item and len(words) < _SHORT_ITEM and not phrase.after[:1].isdigit()
    )
    is_nothing = PATTERNS["nothing"].search(phrase.written) or PATTERNS["no_allergies"].search(phrase.written)
    return [phrase] if (is_cued or is_item) and not is_nothing else []


def _reaction(allergen: Phrase) -> str:
    """The reactions listed after it, before the next allergen."""
    line, spans = allergen.line, []
    for fact in sorted(line.facts, key=lambda fact: fact.start):
        if fact.start >= allergen.end and fact is not allergen.fact:
            if fact.axes & ALLERGY or fact.start - allergen.end > _REACH:
                break
            if fact.axes & REACTION:
                spans += [word[:2] for word in own_words(line, fact) if word.start >= allergen.end]
    return " ".join(line.note[min(spans)[0] : max(spans)[1]].split()).lower() if spans else ""
