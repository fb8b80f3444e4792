"""Catch phrases that were probably meant as something else, before they give a silent zero."""

import re
from collections.abc import Callable

from indexer.terms import ContextFilter, Term
from query_api.language.errors import QueryError
from query_api.language.tree import Criterion, Words, mentions

_OPERATOR_LOOKALIKE = re.compile(r"\b(?:and|or|not|near)\b|[,;]", re.IGNORECASE)
_PASTED_CUES = {
    "negated": r"no(?: (?:evidence|signs?|history) of)?|denies|denied|without|negative for|nil",
    "family": r"family history of|fhx?(?: of)?",
    "historical": r"history of|hx of|h/o",
    "uncertain": r"possible|probable|suspected|rule out|r/o|\?",
}


def check_reading(query: str, criterion: Criterion, patients_with: Callable[[Term], set[str]]) -> list[str]:
    """Notices about doubtful phrases. One that no note has, in any context, is an error instead."""
    notices = []
    for words in (words for mention, _ in mentions(criterion) for words in mention.near if not words.quoted):
        if doubt := _doubt(words):
            offset, advice = doubt
            if not patients_with(Term((words.phrase,), ContextFilter())):
                reason = (
                    f"No note has this as one phrase. {advice} To search for the phrase, put it in quotes."
                )
                raise QueryError(reason, query, words.position + offset)
            notices.append(f'"{words.written}" was read as one phrase. {advice}')
    return notices


def _doubt(words: Words) -> tuple[int, str] | None:
    for context, cues in _PASTED_CUES.items():
        if cue := re.match(rf"(?:{cues})(?: |(?<=\?)\b)", words.written, re.IGNORECASE):
            return 0, f"To find every way of saying that, write {context}:{words.written[cue.end() :]}."
    if lookalike := _OPERATOR_LOOKALIKE.search(words.written):
        return lookalike.start(), "To combine terms, write AND, OR, NOT or NEAR in capitals."
    return None
