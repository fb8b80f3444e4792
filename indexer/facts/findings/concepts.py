"""Concepts whose name is spread out or reworded: "high palate" in "the palate is high-arched"."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter, itemgetter
from typing import TypeVar

from chartsift.core.memo import Memo
from chartsift.indexer.facts.findings.words import keys
from chartsift.indexer.facts.findings.words.lexicon import (
    ARTICLE,
    CORE,
    GRADE,
    IN,
    LESION,
    LINK,
    NOUN,
    OF,
    OPTIONAL,
    PART,
    PHRASES,
    PLACE,
    SHAPES,
    SITE,
    SKIP,
    TO,
    WHOLES,
    WORDS,
    read_stems,
    root_set,
    roots_of,
    stems_for,
)
from chartsift.indexer.facts.findings.words.sites import SITE_WORDS, SITES_BY_KEY, SiteMatch, find_sites
from chartsift.indexer.facts.findings.words.token import Token
from chartsift.terminology.concepts import Concept, ConceptType, name_key
from chartsift.terminology.terminology import Terminology

_Word = TypeVar("_Word")

_LONGEST_NAME = 6
_TWO_SURNAMES = re.compile(r"(?=\b([A-Z][a-z]+-[A-Z][a-z]+))")
_DIRECTIONS = dict.fromkeys(root_set(["increased", "raised", "high"]), roots_of("elevated")[0]) | {
    "low": roots_of("decreased")[0]
}
"""In a name, words for too much are one word, and so are those for too little."""
_DIRECTED = frozenset(_DIRECTIONS)
_WITH_DIRECTION = frozenset([*_DIRECTIONS, *_DIRECTIONS.values()])
_IN_PHRASES = frozenset(stem for phrases in PHRASES.values() for stems, _ in phrases for stem in stems)
_SITE_KEYS = frozenset(SITES_BY_KEY)
_DROPPED = SKIP | ARTICLE | OF | IN | TO
_TYPES = (ConceptType.DISEASE, ConceptType.FINDING, ConceptType.PROCEDURE, ConceptType.DEVICE)


@dataclass(slots=True)
class SpreadName:
    concept: Concept
    elements: frozenset[str]
    """Its roots, with a site's key in place of the site's words."""
    needs: frozenset[str]
    """The elements, and the mark of a shape if it is one."""
    is_exact: bool
    """Whether a part of its site will not do."""
    order: tuple[int, str, list[str]]
    """Sorts the longest first."""


class _Pairs:
    """The names that may start with one element, by one other element of theirs."""

    __slots__ = ("alone", "others", "read", "unread")

    def __init__(self, alone: list[SpreadName], unread: dict[str, list[str]]) -> None:
        self.alone = alone
        """Those that are not listed under another."""
        self.others = frozenset(unread)
        self.unread = unread
        self.read: dict[str, list[SpreadName]] = {}


_NO_PAIRS = _Pairs([], {})
_ORDER = attrgetter("order")


def elements_of(roots: list[str], sites: tuple[SiteMatch, ...]) -> list[str]:
    """For each word its root, or the key of the site that it helps to name."""
    elements = (
        roots.copy() if _DIRECTED.isdisjoint(roots) else [_DIRECTIONS.get(root, root) for root in roots]
    )
    for site, positions in sites:
        for position in positions:
            elements[position] = site.key
    return elements


def without_optional(words: list[_Word], root_of: Callable[[_Word], str]) -> list[_Word]:
    """Of a level that is too high or too low."""
    if _WITH_DIRECTION.isdisjoint(map(root_of, words)):
        return words
    needed = [word for word in words if root_of(word) not in OPTIONAL]
    return needed if len(needed) > 1 else words


def is_shape(words: Iterable[tuple[str, int]]) -> bool:
    """Whether roots and roles only give a part's size or shape, which is not the whole's."""
    words = list(words)
    described = [root for root, role in words if not role & PLACE and (role != GRADE or root in SHAPES)]
    has_site = any(role & (SITE | PART) for _, role in words)
    return (
        has_site
        and bool(described)
        and SHAPES.issuperset(described)
        and not any(role == LESION for _, role in words)
    )


class NameIndex:
    """The terminology's names as sets of elements. A name is read only once two of its words have met."""

    def __init__(self, terminology: Terminology) -> None:
        self._terminology = terminology
        self._names = Memo(self._read_name)
        self._by_first_stem = Memo(self._sort_names)
        self._by_element = Memo(self._gather)
        self.broader = lru_cache(maxsize=5_000)(self._broader)
        self._named_for_both = Memo(self._concepts_named_for, 2_000)

    def is_other_eponym(self, concept: Concept, first: str, second: str) -> bool:
        """Whether two words name something that is no kind of the concept that one of them names alone."""
        found = self._named_for_both[name_key(f"{first} {second}")]
        return bool(found) and concept.key not in found

    def _concepts_named_for(self, surnames: str) -> frozenset[str]:
        """Those with a name that starts with both, joined by a hyphen, and all that those are kinds of."""
        found: set[str] = set()
        for name, key in self._terminology.names_starting(surnames.partition(" ")[0]).items():
            if key and f"{name} ".startswith(f"{surnames} "):
                written = _TWO_SURNAMES.findall("|".join(self._terminology.concept(key).names))
                if surnames in map(name_key, written):
                    found |= {key, *self._terminology.ancestors(key)}
        return frozenset(found)

    def _broader(self, found: tuple[str, ...]) -> frozenset[str]:
        """Those of the concepts that another of them is a kind of."""
        return frozenset(
            key for key in found if any(key in self._terminology.ancestors(other) for other in found)
        )

    def find(self, elements: set[str]) -> list[SpreadName]:
        """The names that the elements hold, the longest first. A site stands for all that it is part of."""
        wider = elements
        if not _SITE_KEYS.isdisjoint(elements):
            for key in _SITE_KEYS & elements:
                wider = wider | SITES_BY_KEY[key].keys_of_wholes
        found = []
        for element in wider:
            pairs = self._by_element[element]
            if pairs is _NO_PAIRS:
                continue
            names = pairs.alone
            if not pairs.others.isdisjoint(wider):
                for other in pairs.others & wider:
                    if other not in pairs.read:
                        pairs.read[other] = self._names_with(element, pairs.unread[other])
                    names = names + pairs.read[other]
            for name in names:
                if name.needs <= (elements if name.is_exact else wider):
                    found.append(name)
        if len(found) > 1:
            found.sort(key=_ORDER)
        return found

    def is_name(self, words: list[Token]) -> bool:
        """Whether the terminology has a name with just these words."""
        roots = [token.root for token in words]
        elements = set(elements_of(roots, find_sites(roots)))
        return elements in [name.elements for name in self.find(elements)]

    def _names_with(self, element: str, written: list[str]) -> list[SpreadName]:
        """One for each set of elements of a concept, however many spellings it has."""
        found = {}
        for each in written:
            if (name := self._names[each]) and element in name.needs:
                found[name.concept.key, name.needs, name.is_exact] = name
        return list(found.values())

    def _gather(self, element: str) -> _Pairs:
        roots = (
            SITES_BY_KEY[element].words
            if element in SITES_BY_KEY
            else (element, *(root for root, meant in _DIRECTIONS.items() if meant == element))
        )
        names: dict[str, list[str]] = {}
        for stem in {
            stem for root in roots for stem in stems_for(root, self._terminology.has_name_beginning)
        }:
            for written, other in self._by_first_stem[stem]:
                if not other and (name := self._names[written]) and element in name.needs:
                    other = max(name.elements - {element}, default=element)
                if other:
                    names.setdefault(other, []).append(written)
        return _Pairs(self._names_with(element, names.pop(element, [])), names) if names else _NO_PAIRS

    def _sort_names(self, first: str) -> list[tuple[str, str]]:
        """Each with the element of a later word, if one is known without reading the name."""
        return [
            (name, max(map(_SURE_ELEMENTS.__getitem__, name.split()[1:]), key=len, default=""))
            for name, key in self._terminology.names_starting(first).items()
            if key and name.count(" ") < _LONGEST_NAME
        ]

    def _read_name(self, name: str) -> SpreadName | None:
        stems = name.split()
        read = [word for _, _, reading in read_stems(stems) for word in reading]
        words = [("a", NOUN) if word[0] == "a" else word for word in read]  # as in "hepatitis A"
        words = [word for word in words if not word[1] & _DROPPED]
        if not words or _has_role(words, LINK) or len(words) == 1 < len(stems):
            return None
        words = without_optional(words, itemgetter(0))
        if not _has_role(words, CORE | GRADE if len(words) > 1 else CORE):
            return None
        concept = self._terminology.concept(self._terminology.names_starting(stems[0])[name])
        if concept.type not in _TYPES:
            return None
        roots = [root for root, _ in words]
        elements, shape = frozenset(elements_of(roots, find_sites(roots))), is_shape(words)
        needs = elements | {keys.SHAPE} if shape else elements
        is_exact = shape or not WHOLES.isdisjoint(roots)
        return SpreadName(concept, elements, needs, is_exact, (-len(elements), concept.key, sorted(needs)))


def _has_role(words: list[tuple[str, int]], roles: int) -> bool:
    return any(role & roles for _, role in words)


def _sure_element(stem: str) -> str:
    """The element that a word gives in any name, or nothing if that depends on the other words."""
    root, role = WORDS[stem][-1]
    if stem in _IN_PHRASES or role & LINK or root in SITE_WORDS or root in OPTIONAL:
        return ""
    return _DIRECTIONS.get(root, root)


_SURE_ELEMENTS = Memo(_sure_element)


@lru_cache(maxsize=4)
def name_index(terminology: Terminology) -> NameIndex:
    return NameIndex(terminology)
