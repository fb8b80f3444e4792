"""The medications that a finding says are taken, started or stopped."""

import re
from collections.abc import Iterator

from chartsift.indexer.facts.findings.records import FindingWord
from chartsift.indexer.facts.records import (
    ALLERGY,
    ENDED,
    HISTORICAL,
    NEGATED,
    ONGOING,
    REACTION,
    Fact,
)
from chartsift.indexer.facts.summary.phrases import Line, Phrase, list_item, of_type, run_around
from chartsift.indexer.facts.summary.records import Claim, Status, Topic
from chartsift.indexer.facts.summary.timing import days_in
from chartsift.indexer.facts.summary.wording import PATTERNS, ROOTS
from chartsift.terminology.concepts import ConceptType

_COURSE_DAYS = 30
_LONGEST_DOSE = 40
_SHORTEST_NAME = 5
_DOSE = re.compile(
    r"(?:[a-z]+ )?(\d[\d.,/-]{0,12} ?(?:mg|mcg|µg|g|units?|u|iu|meq|ml|puffs?)\b(?!/[dm]?l))", re.IGNORECASE
)
_ITEM_END = re.compile(r",(?!\d)|\band\b|\n")
_GIVEN_IN = frozenset(["procedure", "technique", "results", "findings", "immunizations"])


def medication_claims(line: Line, fact: Fact, phrases: list[Phrase]) -> Iterator[Claim]:
    if fact.axes & (ALLERGY | REACTION):
        return
    for drug in of_type(phrases, ConceptType.DRUG) if phrases else _unlisted(line, fact):
        order = _ITEM_END.split(drug.after, 1)[0]
        status = _status(drug, order)
        if status is not None:
            yield drug.claim(Topic.MEDICATION, status, drug.drug_name(), _dose(order), _course(drug, order))


def _unlisted(line: Line, fact: Fact) -> list[Phrase]:
    """An item of a medication list, or a word with a dose, that the terminology lacks."""
    if line.section == "medications":
        drug = list_item(line, fact)
        is_bare = drug and drug.ends_item and _is_unknown(drug)
        is_drug = drug and (is_bare or _DOSE.match(drug.after) or drug.is_followed_by("frequency"))
    elif line.note[fact.end + 1 : fact.end + 2].isdigit():
        drug = run_around(line, fact, FindingWord(fact.start, fact.end, ()))
        is_order = drug.opens_item and bool(PATTERNS["frequency"].search(_ITEM_END.split(drug.after, 1)[0]))
        if not is_order or not drug.roots - ROOTS["vague"] or PATTERNS["taking"].search(drug.written):
            drug = Phrase(line, fact, fact.start, fact.end)
            is_order = _is_unknown(drug)
        is_drug = is_order and _DOSE.match(drug.after)
    else:
        return []
    if (
        not drug
        or not is_drug
        or any(each.quantity and drug.start <= each.start < drug.end for each in line.facts)
    ):
        return []
    return [drug]


def _is_unknown(drug: Phrase) -> bool:
    word = drug.written.lower()
    return (
        len(word) >= _SHORTEST_NAME
        and word.isalpha()
        and word not in drug.line.classes.terminology.speller.words
    )


def _status(drug: Phrase, order: str) -> Status | None:
    """None for a drug that is only named, or was given once."""
    axes, classes = drug.fact.axes, drug.line.classes
    if axes & ENDED and drug.follows("paused") and drug.is_followed_by("briefly"):
        return Status.PRESENT
    if axes & ENDED or drug.is_followed_by("stopped_after") or drug.directly_follows("stopped_before"):
        return Status.ENDED
    if drug.is_followed_by("level_after"):
        return None
    if axes & NEGATED:
        return Status.DENIED if drug.is_head and not drug.follows("change") else None
    if classes.is_kind(drug.key, "not_medications") and not _is_in_home_list(drug):
        return None
    if drug.concept and classes.is_class[drug.key] and not classes.is_itself(drug.key, "shown_classes"):
        return None
    return _status_of_use(drug, order)


def _is_in_home_list(drug: Phrase) -> bool:
    """As an epinephrine pen or a lidocaine patch may be."""
    return drug.line.is_medication_list and not drug.line.classes.is_kind(drug.key, "never_medications")


def _status_of_use(drug: Phrase, order: str) -> Status | None:
    line, axes, section = drug.line, drug.fact.axes, drug.line.section
    started, taking = drug.follows("started"), drug.follows("taking")
    is_ongoing = axes & ONGOING or line.is_medication_list
    is_regular = PATTERNS["frequency"].search(order)
    if drug.follows("not_ordered") > max(started, taking) or drug.is_followed_by("planned_after"):
        return None
    if not is_ongoing and PATTERNS["conditional"].match(line.text):
        return None
    is_given = drug.follows("given_once") > max(started, taking) or bool(PATTERNS["given_once"].search(order))
    if PATTERNS["one_dose"].search(order) and not is_regular:
        return None
    is_given = is_given or (section in _GIVEN_IN and not started and not taking)
    if (is_given and not is_ongoing and not is_regular) or line.heading.of_given_drugs:
        return None
    is_past = axes & HISTORICAL and not is_ongoing
    if started or drug.is_followed_by("started_after") or line.heading.of_started_drugs:
        return Status.PAST if is_past else Status.STARTED
    if is_past and section != "past_history":
        return None
    if is_ongoing or section == "medications" or taking or is_regular or drug.is_followed_by("taking_after"):
        return Status.PRESENT
    if (_DOSE.match(order) or drug.follows("on")) and section != "course" and not drug.fact.stated_date:
        return Status.PRESENT
    return Status.STARTED if section == "plan" and drug.opens_item else None


def _dose(order: str) -> str:
    if not (dose := _DOSE.match(order)):
        return ""
    often = PATTERNS["frequency"].search(order)
    end = max(dose.end(), often.end() if often else 0)
    return " ".join(order[dose.start(1) : end if end < _LONGEST_DOSE else dose.end()].split())


def _course(drug: Phrase, order: str) -> int | None:
    """For how many days it is to be taken, if that ends."""
    if PATTERNS["goes_on"].search(drug.after) or drug.directly_follows("so_far"):
        return None
    for end in PATTERNS["for_so_long"].ends(order):
        if days := days_in(order[end:].lstrip(), at_start=True):
            return days
    if course := PATTERNS["course_of"].search(drug.before):
        return days_in(drug.before[max(0, course.start() - 20) :]) or _COURSE_DAYS
    is_brief = drug.line.classes.is_kind(drug.key, "brief_drugs") or PATTERNS["taper"].search(order)
    return _COURSE_DAYS if is_brief and not PATTERNS["long_term"].search(drug.line.text) else None
