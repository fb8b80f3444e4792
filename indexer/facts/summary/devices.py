"""The devices that a finding says are in place, or out."""

import re
from collections.abc import Iterator

from chartsift.indexer.facts.records import (
    ALLERGY,
    ENDED,
    HISTORICAL,
    NEGATED,
    ONGOING,
    Fact,
)
from chartsift.indexer.facts.summary.phrases import Line, Phrase, of_type, own_words, run_around
from chartsift.indexer.facts.summary.records import Claim, Status, Topic
from chartsift.indexer.facts.summary.wording import PATTERNS, ROOTS
from chartsift.terminology.concepts import ConceptType

_BRIEF_DAYS = 30
_NEAR = 40
_NEXT_THING = re.compile(
    r"(?:,|\band\b)(?! (?:(?:was|were|then|later|since|subsequently|has|been|which|it) ){0,3}"
    r"(?:removed|pulled|explanted|retrieved|taken))|\b(?:with|after|when|until)\b"
)


def device_claims(line: Line, fact: Fact, phrases: list[Phrase]) -> Iterator[Claim]:
    if fact.axes & ALLERGY:
        return
    devices = of_type(phrases, ConceptType.DEVICE)
    if not devices and not fact.keys.isdisjoint(ROOTS["devices"]):
        devices = _unlisted(line, fact, phrases)
    for device in devices:
        status = _status(device)
        if status is not None:
            claim = device.claim(Topic.DEVICE, status)
            if device.is_act and device.concept:
                claim = claim._replace(name=f"{device.side} {device.concept.name}".strip())
            is_brief = line.classes.is_kind(claim.key, "brief_devices") or "temporary" in claim.name.lower()
            yield claim._replace(
                lasts_days=_BRIEF_DAYS if is_brief and not device.follows("long_term") else None
            )


def _unlisted(line: Line, fact: Fact, phrases: list[Phrase]) -> list[Phrase]:
    """A "port" or a "plate" is a device only where something says so. In an operation's story it may be a tool."""
    for word in own_words(line, fact):
        root = word.keys[0]
        if root in ROOTS["devices"] and not any(each.start <= word.start < each.end for each in phrases):
            phrase = run_around(line, fact, word)
            is_told = line.section != "procedure" or line.is_item
            is_told = is_told or (root in ROOTS["plain_devices"] and _is_put_in(phrase))
            is_fixed = root in ROOTS["hardware"] and PATTERNS["fixation"].search(line.text)
            is_marked = is_fixed or not phrase.roots.isdisjoint(ROOTS["device_marks"]) or _is_out(phrase)
            if not is_marked and not (is_told and (root in ROOTS["plain_devices"] or _is_put_in(phrase))):
                return []
            key = line.classes.device_names.get(root)
            return [
                Phrase(line, fact, word.start, word.end, line.classes.terminology.concept(key))
                if key
                else phrase
            ]
    return []


def _status(device: Phrase) -> Status | None:
    axes, classes = device.fact.axes, device.line.classes
    if device.concept and (
        not classes.is_kind(device.key, "devices") or classes.is_kind(device.key, "not_devices")
    ):
        return None
    if axes & ENDED and PATTERNS["failed"].search(device.line.text):
        return Status.PRESENT
    if axes & ENDED or _is_out(device):
        return None if device.follows("planned_before") > device.follows("done_before") else Status.ENDED
    if axes & NEGATED:
        return Status.DENIED if device.fact.end == device.end and not device.follows("around") else None
    if device.is_planned() or not _is_in_place(device):
        return None
    if axes & HISTORICAL and not axes & ONGOING:
        return Status.PAST
    return Status.STARTED if _is_put_in(device) else Status.PRESENT


def _is_in_place(device: Phrase) -> bool:
    line = device.line
    is_there = device.fact.axes & (ONGOING | HISTORICAL) or device.follows("done_before")
    if line.section in ("plan", "instructions") and not is_there:
        return False
    if line.classes.is_itself(device.key, "vague_devices"):
        return device.qualified().start < device.start and line.section != "procedure"
    return device.concept is None or device.concept.lasting or not PATTERNS["instrument"].search(line.text)


def _own_rest(device: Phrase) -> str:
    """The rest of its clause, up to where that turns to something else."""
    return _NEXT_THING.split(device.after)[0]


def _is_put_in(device: Phrase) -> bool:
    return bool(PATTERNS["put_in"].search(f"{device.before[-_NEAR:]} {_own_rest(device)}"))


def _is_out(device: Phrase) -> bool:
    rest = _own_rest(device)
    said = PATTERNS["taken_out"].search(rest)
    if not (said or device.directly_follows("taken_out_before")) or device.follows("not_yet"):
        return False
    if said and (
        PATTERNS["not_yet"].search(rest[: said.start()])
        or PATTERNS["planned_after"].match(rest[said.end() :].lstrip())
    ):
        return False
    return not PATTERNS["failed"].search(device.line.text)
