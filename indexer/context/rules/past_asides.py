"""A remark about the past makes only itself historical: "EF 55% (30% in 2019)" is 55% now."""

import re
from collections.abc import Sequence

from chartsift.indexer.context.rules.wording import any_of, read_wording
from chartsift.indexer.text.sentences import Sentence, sentence_number
from chartsift.indexer.text.tags import Axis, Scope

_WORDS = {name: any_of(patterns) for name, patterns in read_wording("past_asides").items()}
_REACH = 120
_NUMBER = r"\d{1,4}(?:[.,]\d{1,3})?(?:-\d\d(?=%))?"
_TWO_VALUES = re.compile(
    rf"(?<![\w./]){_NUMBER}(?P<over>/\d{{2,3}})? ?(?P<unit>[^\s\d(),;][^\s(),;]{{0,12}})?(?: today| now)?"
    r"(?P<joint> ?\((?:[a-z]+ ){0,3}|(?(unit), |(?!))"
    r"|,? (?:(?:which )?was|(?:up |down )?from|(?:as )?compared (?:to|with)|vs\.?|versus) )"
    rf"(?!(?:19|20)\d\d\b)[<>~]?{_NUMBER}(?(over)/\d{{2,3}})(?: ?(?P=unit))?,? (?={_WORDS['when'].pattern})",
    re.IGNORECASE,
)
_ONLY_A_DATE = re.compile(r"[\w /-]{0,25}")


def with_asides_set_apart(text: str, sentences: Sequence[Sentence], scopes: Sequence[Scope]) -> list[Scope]:
    return [
        _narrowed(text, sentences, scope)
        if scope.axis == Axis.HISTORICAL and scope.start < scope.cue_start
        else scope
        for scope in scopes
    ]


def _narrowed(text: str, sentences: Sequence[Sentence], scope: Scope) -> Scope:
    sentence = sentences[sentence_number(sentences, scope.cue_start)]
    first = max(sentence.start, scope.cue_start - _REACH)
    start = _earlier_value(text, first, scope) or _brackets_after_the_present(text, first, scope)
    if not start:
        return scope
    close = text.find(")", scope.cue_start, scope.end) if "(" in text[start : start + 2] else -1
    return scope._replace(start=max(scope.start, start), end=scope.end if close < 0 else close)


def _earlier_value(text: str, first: int, scope: Scope) -> int | None:
    """Where the second of two values is brought in, if the cue is its date."""
    for found in _TWO_VALUES.finditer(text, first, scope.cue_end):
        if _ONLY_A_DATE.fullmatch(text, min(found.end(), scope.cue_start), scope.cue_start):
            return found.start("joint")
    return None


def _brackets_after_the_present(text: str, first: int, scope: Scope) -> int | None:
    """Where the brackets around the cue open, if what stands before them is of today."""
    opening = text.rfind("(", first, scope.cue_start)
    if (
        opening < 0
        or ")" in text[opening : scope.cue_start]
        or _WORDS["past"].search(before := text[first:opening])
    ):
        return None
    return (
        opening if _WORDS["present"].search(before) or _WORDS["comparing"].match(text, opening + 1) else None
    )
