"""The date of an earlier value makes only that value historical: "EF 55% (30% in 2019)" is 55% now."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from chartsift.indexer.text.sentences import Sentence
from chartsift.indexer.text.tags import Axis, Scope

_REACH = 120
_NUMBER = r"\d{1,4}(?:[.,]\d{1,3})?(?:-\d\d(?=%))?"
_WHEN = r"in|on|at|during|last|back|previously|prior|before|about|an?|one|two|three|four|five|six|several|\d"
_COMPARISON = re.compile(
    rf"(?<![\w./]){_NUMBER}(?P<over>/\d{{2,3}})? ?(?P<unit>[^\s\d(),;][^\s(),;]{{0,12}})?(?: today| now)?"
    r"(?P<joint> ?\((?:[a-z]+ ){0,3}|,? (?:was|(?:up |down )?from|(?:as )?compared (?:to|with)|vs\.?|versus) )"
    rf"(?!(?:19|20)\d\d\b)[<>~]?{_NUMBER}(?(over)/\d{{2,3}})(?: ?(?P=unit))?,? (?={_WHEN})",
    re.IGNORECASE,
)
_ONLY_A_DATE = re.compile(r"[\w /-]{0,25}")


def with_earlier_values_set_apart(
    text: str, sentences: Sequence[Sentence], scopes: Sequence[Scope]
) -> list[Scope]:
    return [
        _narrowed(text, sentences, scope)
        if scope.axis == Axis.HISTORICAL and scope.start < scope.cue_start
        else scope
        for scope in scopes
    ]


def _narrowed(text: str, sentences: Sequence[Sentence], scope: Scope) -> Scope:
    sentence = sentences[bisect_right(sentences, scope.cue_start, key=lambda each: each.start) - 1]
    for found in _COMPARISON.finditer(text, max(sentence.start, scope.cue_start - _REACH), scope.cue_end):
        if _ONLY_A_DATE.fullmatch(text, min(found.end(), scope.cue_start), scope.cue_start):
            close = text.find(")", scope.cue_start, scope.end) if "(" in found["joint"] else -1
            return scope._replace(
                start=max(scope.start, found.start("joint")), end=scope.end if close < 0 else close
            )
    return scope
