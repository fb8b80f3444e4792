"""Two corrections to how far a hypothetical cue reaches: over all of a list of risks, and not over a screening test."""

import re
from collections.abc import Sequence

from chartsift.indexer.context.rules.wording import any_of, read_wording
from chartsift.indexer.text.sentences import Sentence, sentence_number
from chartsift.indexer.text.tags import Axis, Scope

_WORDS = {name: any_of(patterns) for name, patterns in read_wording("risks").items()}
_TEST = re.compile(r"(?i)(?: +(?!(?:for|and|or|of|is|was)\b)[\w-]+){1,4}? +for +")
_BEFORE_DONE = re.compile(rf"(?i)(?:^\W*|: *|{_WORDS['done'].pattern} +)(?:(?:an?|the|his|her|routine) +)*$")
_SECTIONS_OF_PLANS = ("assessment", "plan", "instructions")
_FEWEST_SEMICOLONS = 2  # one alone more often joins two statements


def with_risks_corrected(text: str, sentences: Sequence[Sentence], scopes: Sequence[Scope]) -> list[Scope]:
    corrected = []
    for scope in scopes:
        if scope.axis == Axis.HYPOTHETICAL and not scope.is_section:
            number = sentence_number(sentences, scope.cue_start)
            corrected += _corrected(text, sentences[number], scope)
        else:
            corrected.append(scope)
    return corrected


def _corrected(text: str, sentence: Sentence, scope: Scope) -> list[Scope]:
    if test := _done_test(text, sentence, scope):
        return [scope._replace(start=test.end())] if test.end() < scope.end else []
    if _opens_risks(text, sentence, scope):
        return [scope._replace(end=_list_end(text, scope.end, sentence.end))]
    return [scope]


def _done_test(text: str, sentence: Sentence, scope: Scope) -> re.Match[str] | None:
    """The "colonoscopy for" of "Screening colonoscopy for colon cancer"."""
    start, end, section = sentence
    if not _WORDS["screening"].fullmatch(text, scope.cue_start, scope.cue_end):
        return None
    before = _BEFORE_DONE.search(text[start : scope.cue_start])
    if not before or _WORDS["planned"].search(text, start, end):
        return None
    if section in _SECTIONS_OF_PLANS and not _WORDS["done"].search(before[0]):
        return None
    return _TEST.match(text, scope.cue_end, end)


def _opens_risks(text: str, sentence: Sentence, scope: Scope) -> bool:
    start, end, _ = sentence
    if text.count(";", scope.cue_end, end) < _FEWEST_SEMICOLONS or not _WORDS["told"].search(
        text, start, end
    ):
        return False
    first_item_end = text.index(";", scope.cue_end)
    risk = _WORDS["risk"].search(text, scope.start, first_item_end)
    if not risk or scope.end < first_item_end:
        return False
    return ":" in text[risk.end() : first_item_end] or bool(
        _WORDS["list_opening"].search(text, risk.end(), first_item_end)
    )


def _list_end(text: str, end: int, limit: int) -> int:
    """From where the network stopped, on over each further item that only names something."""
    while end < limit:
        item_end = text.find(";", end + 1, limit)
        item_end = limit if item_end < 0 else item_end
        if _WORDS["statement"].search(text, end, item_end):
            break
        end = item_end
    return end
