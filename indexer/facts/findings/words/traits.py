"""Which word lists hold a root."""

from chartsift.indexer.facts.findings.words.keys import SIDE_KEYS
from chartsift.indexer.facts.findings.words.lexicon import SHAPES
from chartsift.indexer.facts.findings.words.other_things import BEFORE, WATCHED
from chartsift.indexer.facts.findings.words.sites import CHEST_WORDS, NAMING_WORDS, OUTSIDE_WORDS, SITE_WORDS
from chartsift.indexer.facts.findings.words.token import (
    IN_CHEST,
    IN_SITE,
    MAY_BE_OTHER,
    NAMES_SHAPE,
    NAMES_SIDE,
    NAMES_SITE,
    OUTSIDE_ORGAN,
    TAKES_OBJECT,
    Token,
)


def _traits() -> dict[str, int]:
    found: dict[str, int] = {}
    for trait, roots in {
        NAMES_SITE: NAMING_WORDS,
        IN_SITE: SITE_WORDS,
        NAMES_SIDE: frozenset(SIDE_KEYS),
        NAMES_SHAPE: SHAPES,
        IN_CHEST: frozenset(CHEST_WORDS),
        OUTSIDE_ORGAN: frozenset(OUTSIDE_WORDS),
        MAY_BE_OTHER: WATCHED,
        TAKES_OBJECT: BEFORE,
    }.items():
        for root in roots:
            found[root] = found.get(root, 0) | trait
    return found


TRAITS = _traits()
"""By root, for the roots that have any."""


def new_token(root: str, role: int, start: int, end: int, folded: str = "") -> Token:
    return Token(root, role, TRAITS.get(root, 0), start, end, folded, (), ())


def read_as(token: Token, root: str, role: int) -> None:
    """The only way to change a token's root, since its traits must follow."""
    token.root, token.role, token.traits = root, role, TRAITS.get(root, 0)
