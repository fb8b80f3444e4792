"""The operations that a finding says were done."""

import re
from collections.abc import Iterator

from chartsift.indexer.facts.findings.records import FindingWord
from chartsift.indexer.facts.records import (
    ALLERGY,
    ENDED,
    HISTORICAL,
    NEGATED,
    Fact,
)
from chartsift.indexer.facts.summary.phrases import Line, Phrase, list_item, of_type, own_words, run_around
from chartsift.indexer.facts.summary.records import Claim, Status, Topic
from chartsift.indexer.facts.summary.wording import OPERATION_ENDINGS, PATTERNS, ROOTS
from chartsift.terminology.concepts import ConceptType

_SHORT_ITEM = 100
_OF_SOMETHING = re.compile(
    r" of (?:the |an? |his |her )?(?:(?!(?:in|on|was|with|and|at|for|by|is)\b)[A-Za-z-]+\b ?){1,4}"
)


def operation_claims(line: Line, fact: Fact, phrases: list[Phrase]) -> Iterator[Claim]:
    if fact.axes & (NEGATED | ALLERGY):
        return
    for operation in _operations(line, fact, phrases):
        if _is_done(operation) and not PATTERNS["not_operation"].fullmatch(operation.written):
            claim = operation.claim(
                Topic.OPERATION, Status.PAST if fact.axes & HISTORICAL else Status.PRESENT
            )
            is_device = of_type([operation], ConceptType.DEVICE) and not operation.is_act
            yield claim._replace(name=f"{claim.name} implantation") if is_device else claim
            if left := line.classes.device_left_by(claim.key):
                importance = line.classes.importance(Topic.DEVICE, left)
                yield claim._replace(topic=Topic.DEVICE, importance=importance, is_lasting=True)


def _operations(line: Line, fact: Fact, phrases: list[Phrase]) -> list[Phrase]:
    classes = line.classes
    listed = [
        each
        for each in of_type(phrases, ConceptType.PROCEDURE)
        if not classes.is_itself(each.key, "vague_operations")
    ]
    if listed:
        return [
            each
            for each in listed
            if classes.is_operation[each.key] and not each.is_followed_by("part_after")
        ]
    is_item = line.is_item and len(line.text) < _SHORT_ITEM and line.heading.of_operations
    implants = [each for each in of_type(phrases, ConceptType.DEVICE) if _is_implantation(each, is_item)]
    return (
        implants
        or _by_its_noun(line, fact, is_item)
        or (_unlisted_item(line, fact, phrases) if is_item else [])
    )


def _is_implantation(device: Phrase, is_item: bool) -> bool:
    """A device is listed as an operation too only where the note speaks of the act."""
    if device.is_act or device.line.classes.is_kind(device.key, "operation_devices"):
        return True
    is_implant = device.concept and device.concept.lasting and not device.fact.axes & ENDED
    return bool(is_item and is_implant and PATTERNS["implantation"].search(device.line.text))


def _by_its_noun(line: Line, fact: Fact, is_item: bool) -> list[Phrase]:
    """Any "-ectomy" is an operation. A "repair" or a "release" is one if it is told as history."""
    for word in own_words(line, fact):
        written = line.note[word.start : word.end].lower()
        has_ending = written.endswith(OPERATION_ENDINGS)
        if (has_ending or word.keys[0] in ROOTS["operations"]) and not PATTERNS["not_operation"].fullmatch(
            written
        ):
            phrase = _with_object(run_around(line, fact, word))
            is_history = (
                is_item or fact.axes & HISTORICAL or fact.stated_date or phrase.follows("done_before")
            )
            if (has_ending or (is_history and _says_what(phrase, word))) and not phrase.is_followed_by(
                "part_after"
            ):
                return [phrase]
    return []


def _unlisted_item(line: Line, fact: Fact, phrases: list[Phrase]) -> list[Phrase]:
    """Under its heading, an abbreviation has the sense of an operation, and words that nothing lists name one."""
    terminology = line.classes.terminology
    for concept in (
        terminology.concept(each.key)
        for each in terminology.senses(line.note[fact.start : fact.end])
        if each.key
    ):
        if concept.type is ConceptType.PROCEDURE and line.classes.is_operation[concept.key]:
            return [Phrase(line, fact, fact.start, fact.end, concept)]
    is_other = any(each.concept and each.concept.type is not ConceptType.ANATOMY for each in phrases)
    item = None if is_other or not fact.keys.isdisjoint(ROOTS["devices"]) else list_item(line, fact)
    if not item or not item.ends_item or any(each.quantity for each in line.facts):
        return []
    is_name = " " in item.written or item.written.isupper() or fact.stated_date
    is_history = line.heading.of_surgical_history and not line.heading.of_problems
    return [item] if is_name and (is_history or _opens_line(item)) else []


def _opens_line(item: Phrase) -> bool:
    return not item.line.note[item.line.body : item.start].strip("0123456789.)-*• ")


def _with_object(phrase: Phrase) -> Phrase:
    of = _OF_SOMETHING.match(phrase.line.note, phrase.end, phrase.line.end)
    return Phrase(phrase.line, phrase.fact, phrase.start, phrase.end + len(of[0].rstrip())) if of else phrase


def _says_what(phrase: Phrase, head: FindingWord) -> bool:
    """ "Ankle surgery" and "a Latarjet procedure" do. "Recent surgery" does not."""
    if head.keys[0] not in ROOTS["vague_operations"]:
        return " " in phrase.written or head.keys[0] in ROOTS["whole_operations"]
    words = (word for word in own_words(phrase.line, phrase.fact) if phrase.start <= word.start < phrase.end)
    is_eponym = (
        len(phrase.written.split()) == 2 and phrase.written[0].isupper() and phrase.start > phrase.line.body
    )
    return is_eponym or any(key.startswith("at_") for word in words for key in word.keys)


def _is_done(operation: Phrase) -> bool:
    line = operation.line
    is_past = operation.fact.axes & HISTORICAL or operation.follows("done_before")
    is_department = line.classes.is_itself(operation.key, "departments")
    if (is_department or line.section in ("plan", "chief_complaint", "instructions")) and not is_past:
        return False
    return not operation.is_planned() and not line.heading.of_plans
