"""Whether a ranked sentence affirms, denies or hedges what it says, calls it normal, or says it of someone else."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum
from functools import cache
from itertools import groupby

from chartsift.core.memo import Memo
from chartsift.core.stems import stem
from chartsift.indexer.format.matching import TaggedSentence, WordRange
from chartsift.indexer.text.tags import Axis
from chartsift.query_api.evidence.naming import Mention
from chartsift.query_api.evidence.wording import pattern
from chartsift.ranker.models.bm25 import STOP_WORDS
from chartsift.terminology.measurements.abnormal import may_be_abnormal, place_in_name
from chartsift.terminology.measurements.reader import Reading, read_measurements

_FRAMING_WORDS = """
    also am appear been but can currently did do evidence had has have he her him his however i identified if
    known noted now patient present pt report said say seen she show state still their there they this was
    were which who will you your
"""
SAYS_NOTHING = STOP_WORDS | {stem(word) for word in _FRAMING_WORDS.split()}
_PASSAGE = re.compile(r"(?:(?!\b(?:but|although|however|though|yet|whereas)\b)[^;])+", re.IGNORECASE)
_CLAUSE = re.compile(r"(?:[^,]|,\d)+")
_LABEL = re.compile(r"[^:,;]{1,30}: ")
_OF_A_LIST = re.compile(r"\b(?:are|were|all|both)\b", re.IGNORECASE)
_LONGEST_ITEM = 30
_PLACES = Memo(place_in_name)


class Stance(StrEnum):
    """What a sentence says of the words that made it a hit."""

    AFFIRMED = "affirmed"
    MIXED = "mixed"
    """It names the diagnosis twice, affirmed and not, so it has to be read."""
    UNCERTAIN = "uncertain"
    ENDED = "ended"
    """Stopped or removed, where the question is about now."""
    ALLERGY = "allergy"
    """Named as an allergen."""
    HYPOTHETICAL = "hypothetical"
    NORMAL = "normal"
    DENIED = "denied"
    FAMILY = "family"


_ASSERTIONS = {
    Axis.OTHER_PERSON: Stance.FAMILY,
    Axis.HYPOTHETICAL: Stance.HYPOTHETICAL,
    Axis.NEGATED: Stance.DENIED,
    Axis.UNCERTAIN: Stance.UNCERTAIN,
}
_WITH_STATUS = _ASSERTIONS | {Axis.ALLERGY: Stance.ALLERGY, Axis.ENDED: Stance.ENDED}


def stance_of_mentions(mentions: list[Mention]) -> Stance:
    stances = {_stance_of(mention.axes, has_status=True) for mention in mentions}
    if len(stances) > 1 and Stance.AFFIRMED in stances:
        return Stance.MIXED
    return max(stances, key=list(Stance).index)


def statements(sentence: TaggedSentence) -> dict[Stance, list[WordRange]]:
    """Runs of words that share a stance, leaving out cues and words that only frame."""
    normal = list(_normal_clauses(sentence))
    if not (normal or any(sentence.tags)):
        return {Stance.AFFIRMED: [WordRange(0, len(sentence.forms) - 1)]}
    cues = {(scope.cue_start, scope.cue_end) for scope in sentence.scopes if scope.axis in _ASSERTIONS}
    stances = {}
    for place, (start, _) in enumerate(sentence.offsets):
        if sentence.forms[place].stem not in SAYS_NOTHING and not any(a <= start < b for a, b in cues):
            stance = _stance_of(sentence.axes(WordRange(place, place)), has_status=False)
            is_normal = stance is Stance.AFFIRMED and any(a <= start < b for a, b in normal)
            stances[place] = Stance.NORMAL if is_normal else stance
    for place in stances.keys() & _absences(sentence) if Stance.DENIED in stances.values() else ():
        stances[place] = Stance.AFFIRMED if stances[place] is Stance.DENIED else stances[place]
    # "Lungs:" affirms nothing.
    label = _LABEL.match(sentence.text)
    after = [p for p in stances if label and sentence.offsets[p][0] >= sentence.start + label.end()]
    if after and all(stances[place] is Stance.AFFIRMED for place in stances.keys() - after):
        stances = {place: stances[place] for place in after}
    found = defaultdict(list)
    for stance, run in groupby(stances, stances.__getitem__):
        places = list(run)
        found[stance].append(WordRange(places[0], places[-1]))
    whole = WordRange(0, len(sentence.forms) - 1)
    return dict(found) or {_stance_of(sentence.axes(whole), has_status=False): [whole]}


def is_boilerplate(sentence: TaggedSentence) -> bool:
    return bool(pattern("boilerplate").search(sentence.text))


def is_operative_step(sentence: TaggedSentence) -> bool:
    return bool(pattern("operative_steps").search(sentence.text))


def may_have_range(text: str) -> bool:
    """Whether it may name a measurement that has a normal range. Few sentences do, and reading values is slow."""
    return may_be_abnormal(tuple(map(_PLACES.__getitem__, text.split())))


def _absences(sentence: TaggedSentence) -> set[int]:
    """The words of such phrases as "no flatus" and "absent pulses"."""
    spans = [
        each.span()
        for each in pattern("absences").finditer(sentence.stored.note.text, sentence.start, sentence.end)
    ]
    return {place for place, (start, _) in enumerate(sentence.offsets) for a, b in spans if a <= start < b}


def _normal_clauses(sentence: TaggedSentence) -> Iterator[tuple[int, int]]:
    text = sentence.text
    values = read_measurements(text) if may_have_range(text) else []
    readings = [each for each in values if each.measurement and each.measurement.normal]
    if not (readings or pattern("normal").search(text)):
        return
    for passage in _PASSAGE.finditer(text):
        start = passage.start()
        for clause in _CLAUSE.finditer(text, *passage.span()):
            own = [each for each in readings if clause.start() <= each.start < clause.end()]
            is_said = pattern("normal").search(clause[0]) and not pattern("not_normal").search(clause[0])
            if all(map(_is_in_range, own)) and (
                is_said or (own and len(clause[0]) <= _LONGEST_ITEM * len(own))
            ):
                # "Troponin, BNP and lipase were normal"
                first = start if is_said and _OF_A_LIST.search(clause[0]) else clause.start()
                yield sentence.start + first, sentence.start + clause.end()
            if own or len(clause[0]) > _LONGEST_ITEM:
                start = clause.end()


def _is_in_range(reading: Reading) -> bool:
    listed = reading.measurement
    if not listed or not listed.normal or reading.unit != listed.unit.spelling:
        return False
    return listed.normal[0] <= reading.high and reading.low <= listed.normal[1]


@cache
def _stance_of(axes: int, has_status: bool) -> Stance:
    by_precedence = _WITH_STATUS if has_status else _ASSERTIONS
    return next((stance for axis, stance in by_precedence.items() if axes & axis), Stance.AFFIRMED)
