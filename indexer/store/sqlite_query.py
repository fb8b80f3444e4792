"""A term as FTS5 expressions."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from indexer.context.tags import AXIS_COUNT, span_axes
from indexer.stems import stem
from indexer.terms import Compare, ContextFilter, Phrase, Slot, Term
from indexer.tokens import CAPITALS_FLAG, read_token, section_token

_AFTER_EVERY_LETTER = "\U0010ffff"


class Expressions(NamedTuple):
    """Every matching sentence satisfies one of these. None stands for an expression that matches nothing.

    An FTS5 phrase can fix the tag of one word cheaply, but not of two. So the few sentences where a cue
    follows a phrase's last word, like those with a wildcard inside a phrase, are left to be checked.
    """

    certain: str | None
    to_check: str | None


def compile_term(connection: sqlite3.Connection, term: Term) -> Expressions:
    phrases = [_compile_phrase(connection, phrase, term.context) for phrase in term.phrases]
    section = [] if term.section is None else [_quoted(section_token(term.section))]
    possible = [_any(phrase) for phrase in phrases] if len(phrases) > 1 else []
    return Expressions(
        certain=_all([*section, *(phrase.certain for phrase in phrases)]),
        to_check=_all([*section, *possible, _any(phrase.to_check for phrase in phrases)]),
    )


def _compile_phrase(connection: sqlite3.Connection, phrase: Phrase, context: ContextFilter) -> Expressions:
    first = _tokens(connection, phrase[0])
    if len(phrase) == 1:
        wanted = (token for token, tag in first.items() if context.accepts(span_axes(tag, tag)))
        return Expressions(_any(map(_quoted, wanted)), None)
    if not all(map(_start_of, phrase)):
        return Expressions(None, _all(_any(map(_quoted, _tokens(connection, slot))) for slot in phrase))
    opening, *following = (f"{_quoted(_start_of(slot) or '')} *" for slot in phrase)
    rest = " + ".join(following)
    if context == ContextFilter():
        return Expressions(f"{opening} + {rest}", None)
    in_context = _any(
        f"{_quoted(token)} + {rest}" for token, tag in first.items() if context.accepts(span_axes(tag, 0))
    )
    cue_follows = _any(
        _quoted(token)
        for token, tag in _tokens(connection, phrase[-1]).items()
        if tag >> AXIS_COUNT & (context.required | context.forbidden)
    )
    certain = f"({in_context} NOT {cue_follows})" if in_context and cue_follows else in_context
    return Expressions(certain, _all([f"{opening} + {rest}", cue_follows]))


def _start_of(slot: Slot) -> str | None:
    """What exactly the slot's tokens start with, if there is such a thing."""
    if slot.compare is Compare.WORD:
        return f"{stem(slot.value)}|{slot.value}|{CAPITALS_FLAG * slot.needs_capitals}"
    return f"{slot.value}|" if slot.compare is Compare.STEM and not slot.needs_capitals else None


def _tokens(connection: sqlite3.Connection, slot: Slot) -> dict[str, int]:
    """The stored tokens that fill a slot, with their tags."""
    column, start = ("token", f"{slot.value}|") if slot.compare is Compare.STEM else ("word", slot.value)
    end = start if slot.compare is Compare.WORD else start + _AFTER_EVERY_LETTER
    rows = connection.execute(f"SELECT token FROM vocabulary WHERE {column} BETWEEN ? AND ?", (start, end))
    read = ((token, *read_token(token)) for (token,) in rows)
    return {token: tag for token, forms, tag in read if slot.accepts(forms)}


def _quoted(token: str) -> str:
    return '"' + token.replace('"', '""') + '"'


def _any(expressions: Iterable[str | None]) -> str | None:
    present = [expression for expression in expressions if expression]
    return f"({' OR '.join(present)})" if present else None


def _all(expressions: Iterable[str | None]) -> str | None:
    needed = [expression or "" for expression in expressions]
    return f"({' AND '.join(needed)})" if all(needed) else None
