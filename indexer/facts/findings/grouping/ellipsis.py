"""The end that a phrase leaves to a later one in its list: "mitral and tricuspid regurgitation"."""

from collections.abc import Callable

from chartsift.indexer.facts.findings.grouping.phrases import (
    LISTED,
    MOST_WORDS,
    Phrase,
    has_and,
    rest_of_list,
)
from chartsift.indexer.facts.findings.words.lexicon import (
    ADJECTIVE,
    AND,
    ARTICLE,
    CORE,
    GRADE,
    HEAD,
    LIGHT,
    NUMBER,
    PART,
    PLACE,
    SIDE,
    SITE,
    WITH,
    is_adjective,
)
from chartsift.indexer.facts.findings.words.other_things import SHARED
from chartsift.indexer.facts.findings.words.token import Token, roles_of

_LONGEST_START = 3

IsName = Callable[[list[Token]], bool]
"""Whether the terminology has a name with just these words."""


def complete(phrases: list[Phrase], at: int, in_place: bool, is_name: IsName) -> None:
    """`in_place` says that the phrase is the object of a preposition, and tells where a finding is."""
    if at + 1 == len(phrases) or not phrases[at + 1].links & LISTED:
        return
    phrase, rest = phrases[at], rest_of_list(phrases, at)
    last, goes_on = phrase.tokens[-1], has_and(rest)
    later = _first_with_head(rest) if goes_on and len(phrase.tokens) <= _LONGEST_START else None
    if later and last.role & CORE and _complete_name(phrase, later, is_name):
        return
    if phrase.roles & HEAD:
        if later and not (phrase.links & WITH or last.root in SHARED):  # "flu and pneumonia vaccines"
            phrase.add([token for token in later.tokens[1:] if token.root in SHARED][:1])
    elif phrase.roles & ADJECTIVE and not phrase.roles & SITE and last.role == ADJECTIVE:
        _join_adjectives(phrase, rest)
    elif goes_on and last.role & (PLACE | GRADE | NUMBER | LIGHT):
        _complete_qualifier(phrase, rest, in_place)


def _complete_name(phrase: Phrase, later: Phrase, is_name: IsName) -> bool:
    """As in "drug and alcohol abuse" and "squamous and basal cell carcinoma", where the whole is a name."""
    if phrase.tokens[-1].role & HEAD and phrase.names_a_condition():
        return False
    for first in range(max(1, len(later.tokens) - _LONGEST_START), len(later.tokens)):
        end = later.tokens[first:]
        if is_name(phrase.tokens + end):
            phrase.add(end)
            return True
    return False


def _first_with_head(rest: list[Phrase]) -> Phrase | None:
    """The first of the list that is long enough to have an end to share."""
    for later in rest:
        if later.links & ARTICLE:
            break
        if (
            len(later.tokens) > 1
            and later.roles & HEAD
            and (later.links & AND or later.tokens[-1].role & HEAD)
        ):
            return later
    return None


def _join_adjectives(phrase: Phrase, rest: list[Phrase]) -> None:
    """As in "long, narrow feet". The later phrases keep no words of their own."""
    taken = []
    for later in rest:
        if (
            later.links & ARTICLE
            or not later.roles & (ADJECTIVE | GRADE)
            or later.tokens[0].role & (HEAD | SITE)
        ):
            return
        taken.append(later)
        if later.roles & (HEAD | SITE):
            break
    else:
        return
    if sum(len(each.tokens) for each in taken) < MOST_WORDS:
        for each in taken:
            phrase.add(each.tokens)
            each.tokens = []


def _complete_qualifier(phrase: Phrase, rest: list[Phrase], in_place: bool) -> None:
    last = phrase.tokens[-1]
    if phrase.roles & ADJECTIVE and last.role == SITE and last.folded.endswith(("s", "feet")):
        return  # "long fingers and toe pain"
    for later in rest:
        if not later.tokens or (later.links & ARTICLE and later.roles & HEAD):
            return
        if in_place and later.roles & HEAD and (last.role == SIDE or not is_adjective(last.folded)):
            return  # "pain in the knee and hip fracture"
        end = _end_after(last, later.tokens)
        if end and (roles_of(end) & (CORE | SITE) or last.role != SITE or is_adjective(last.folded)):
            phrase.add(end)
            if later.roles & HEAD:
                missing = (SIDE | GRADE | ADJECTIVE) & ~later.roles if last.role & (SITE | PART) else 0
                later.add([token for token in phrase.tokens if token.role & missing and token not in end])
            return
        if later.roles & HEAD:
            return


def _end_after(last: Token, tokens: list[Token]) -> list[Token]:
    """What follows the counterpart of `last` in a later phrase."""
    if last.role == LIGHT and "_" not in last.root:
        return []
    for role in (last.role, SITE | PART if last.role & (SITE | PART) else 0):
        for at, token in enumerate(tokens):
            if token.role & HEAD:
                break
            if token.role & role:
                rest = tokens[at + 1 :]
                return [each for each in rest if not (last.role == SITE and each.role == PART == token.role)]
    return []
