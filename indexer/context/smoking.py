"""Whether a note calls the patient a current, former or never smoker, in whatever words."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from chartsift.indexer.context.rules.wording import any_of, read_wording
from chartsift.indexer.text.sentences import Sentence
from chartsift.indexer.text.tags import Axis, Scope, axes_at


class SmokingStatus(StrEnum):
    CURRENT = "current"
    FORMER = "former"
    NEVER = "never"


class SmokingStatement(NamedTuple):
    """The words that give a status, and the number of their sentence."""

    status: SmokingStatus
    sentence: int
    start: int
    end: int


class _Evidence(Enum):
    """What one mention says, strongest first. The strongest in a note decides for all of them."""

    SMOKES_NOW = auto()
    QUIT = auto()
    SMOKES = auto()
    SMOKED = auto()
    AT_SOME_TIME = auto()
    DENIED = auto()
    NOT_NOW = auto()
    NAMED = auto()


_STATUS = {
    _Evidence.SMOKES_NOW: SmokingStatus.CURRENT,
    _Evidence.QUIT: SmokingStatus.FORMER,
    _Evidence.SMOKES: SmokingStatus.CURRENT,
    _Evidence.SMOKED: SmokingStatus.FORMER,
    _Evidence.DENIED: SmokingStatus.NEVER,
    _Evidence.NAMED: SmokingStatus.CURRENT,
}
_LISTS = read_wording("smoking")
_ASKED = {SmokingStatus(name): any_of(patterns) for name, patterns in _LISTS.pop("asked").items()}
_WORDS = {name: any_of(patterns) for name, patterns in _LISTS.items()}
_HINTS = (
    "smok",
    "tob",
    "cig",
    "pack",
    "pk",
    "ppd",
    "cpd",
    "roll",
    "nicot",
)  # much quicker than the whole list
_CLAUSE_END = re.compile(r"[;,]|\b(?:but|and|however|although)\b", re.IGNORECASE)
_ANOTHER_LABEL = re.compile(r"(?!quit)[a-z /]{1,30}:", re.IGNORECASE)
_UNANSWERED = re.compile(r"[a-z ]{0,20}[:?]", re.IGNORECASE)
_DENYING_ANSWER = re.compile(r"(?i)[a-z ]{0,10}[:?] *(?:denie[sd]|none|no|nil|negative)\b")
_NOT_ASSERTED = Axis.UNCERTAIN | Axis.HYPOTHETICAL | Axis.OTHER_PERSON | Axis.ALLERGY
_NEAR = 120  # characters on each side of a mention that can bear on it


def status_asked(term: str) -> SmokingStatus | None:
    """The status that a query's term names, as "ex-smoker" does."""
    plain = " ".join(term.split())
    return next((status for status, pattern in _ASKED.items() if pattern.fullmatch(plain)), None)


def find_smoking(text: str, sentences: Sequence[Sentence], scopes: Sequence[Scope]) -> list[SmokingStatement]:
    """A note gives one status or none, so "does not smoke; quit in 2010" makes no never smoker.

    A history that does not say whether it goes on ("30 pack-years") gives none.
    """
    if not (mentions := list(_mentions(text, sentences))):
        return []
    axes = axes_at([start for _, start, _ in mentions], scopes)
    found: dict[tuple[int, _Evidence], tuple[int, int]] = {}
    for (number, start, end), own in zip(mentions, axes, strict=True):
        if not own & _NOT_ASSERTED and (evidence := _evidence(text, sentences, number, start, end, own)):
            found.setdefault((number, evidence), (start, end))
    kinds = {evidence for _, evidence in found}
    strongest = min(kinds, key=lambda evidence: evidence.value, default=None)
    status = _STATUS.get(strongest) if strongest else None
    agreeing = {evidence for evidence in kinds if _STATUS.get(evidence) is status}
    if strongest is _Evidence.AT_SOME_TIME and kinds & {_Evidence.DENIED, _Evidence.NOT_NOW}:
        status = SmokingStatus.FORMER  # a history of smoking, and none now
    spans = {number: span for (number, evidence), span in reversed(found.items()) if evidence in agreeing}
    return [SmokingStatement(status, number, *spans[number]) for number in sorted(spans)] if status else []


def _mentions(text: str, sentences: Sequence[Sentence]) -> Iterator[tuple[int, int, int]]:
    hints = list(filter(text.lower().__contains__, _HINTS))
    for number, (start, end, _) in enumerate(sentences if hints else ()):
        is_hinted = any(map(text[start:end].lower().__contains__, hints))
        if is_hinted and (matches := list(_WORDS["tobacco"].finditer(text, start, end))):
            others = [match.span() for match in _WORDS["other_things"].finditer(text, start, end)]
            for match in matches:
                before = bisect_right(others, (match.start(), len(text)))
                if not (before and match.start() < others[before - 1][1]):
                    yield number, *match.span()


def _evidence(
    text: str, sentences: Sequence[Sentence], number: int, start: int, end: int, axes: int
) -> _Evidence | None:
    sentence = sentences[number]
    before = _CLAUSE_END.split(text[max(sentence.start, start - _NEAR) : start])[-1]
    rest = text[end : min(sentence.end, end + _NEAR)]
    following = text[slice(*sentences[number + 1][:2])][:_NEAR] if number + 1 < len(sentences) else ""
    if _ANOTHER_LABEL.match(following):
        following = ""
    if _UNANSWERED.fullmatch(rest):
        if not following:
            return None
        rest, following = f"{rest} {following}", ""  # a form's answer stands on the next line
    own_rest = _about_smoking(rest)
    clause = before + text[start:end] + _CLAUSE_END.split(own_rest)[0]
    said = before + text[start:end] + own_rest

    def has(name: str, words: str = clause) -> bool:
        return bool(_WORDS[name].search(words))

    if has("unknown") or (has("advice", before) and not axes & Axis.ENDED):
        return None
    has_quit = _has_quit(said) or (not has("tobacco", following) and _has_quit(following, alone=True))
    if axes & Axis.NEGATED or has("never") or _DENYING_ANSWER.match(rest):
        if has_quit and not has("never", before):
            return _Evidence.QUIT
        return _Evidence.NOT_NOW if has("only_now") and not has("former") else _Evidence.DENIED
    if has("current", _since_quitting(said) if has_quit or axes & Axis.ENDED else said) and not has("former"):
        return _Evidence.SMOKES_NOW
    if axes & Axis.ENDED or has_quit:
        return _Evidence.QUIT
    if has("former") and not has("perfect"):
        return _Evidence.SMOKED
    if has("perfect"):
        return _Evidence.SMOKES
    return _unqualified(_WORDS["label"].sub("", clause), axes)


def _unqualified(clause: str, axes: int) -> _Evidence | None:
    """What a clause says when it tells neither of quitting nor of going on."""
    is_history = axes & Axis.HISTORICAL and not axes & Axis.ONGOING
    if (is_history or _WORDS["total"].search(clause)) and "smoker" not in clause.lower():
        return _Evidence.AT_SOME_TIME
    if _WORDS["habit"].search(clause):
        return _Evidence.SMOKES
    return _Evidence.NAMED if _WORDS["named"].search(clause) else None


def _about_smoking(rest: str) -> str:
    """What follows a mention, up to the clause that turns to another habit."""
    other = _WORDS["other_habits"].search(rest)
    if not other:
        return rest
    ends = [match.start() for match in _CLAUSE_END.finditer(rest, 0, other.start())]
    return rest[: ends[-1] if ends else other.start()]


def _has_quit(words: str, *, alone: bool = False) -> bool:
    """`alone` is for a sentence that does not name tobacco, and so must open with the word: "He quit in 1990"."""
    words = _WORDS["not_quit"].sub("", words)
    match = _WORDS["quit"].search(words)
    if not (match and alone):
        return bool(match)
    is_bare = match[0].lower() == "quit" or re.match(r" (?:in|at|about|\d)", words[match.end() :])
    return (
        bool(is_bare) and words.count(" ", 0, match.start()) <= 3 and not _WORDS["other_habits"].search(words)
    )


def _since_quitting(words: str) -> str:
    matches = list(_WORDS["quit"].finditer(words))
    return words[matches[-1].end() :] if matches else ""
