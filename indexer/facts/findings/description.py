"""What a group of words describes: its side, sites and concepts, and the keys that say so."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from chartsift.indexer.facts.findings.concepts import NameIndex, SpreadName, elements_of
from chartsift.indexer.facts.findings.places import Placed
from chartsift.indexer.facts.findings.words import keys
from chartsift.indexer.facts.findings.words.lexicon import (
    ADJECTIVE,
    CORE,
    GRADE,
    LESION,
    NOUN,
    PART,
    PLACE,
    SHAPES,
    SIDE,
    SITE,
    WORDS,
)
from chartsift.indexer.facts.findings.words.other_things import (
    ANY_SITE,
    Inside,
    inside_names,
    marked,
)
from chartsift.indexer.facts.findings.words.sites import (
    CHEST_WORDS,
    OUTSIDE_WORDS,
    SITES,
    SITES_BY_KEY,
    Site,
    SiteMatch,
)
from chartsift.indexer.facts.findings.words.token import (
    IN_CHEST,
    MAY_BE_OTHER,
    NAMES_SHAPE,
    NAMES_SIDE,
    OUTSIDE_ORGAN,
    Token,
    roles_of,
)
from chartsift.terminology.concepts import CONDITIONS, Concept

_CHEST, _LUNG, _PLEURA = SITES["chest"], SITES["lung"], SITES["pleura"]
_SIDES = frozenset(keys.SIDE_KEYS)
_MAY_BE_NAMED = CORE | GRADE
_PLURAL_ENDINGS = ("s", "ae", "feet", "hila", "bronchi")
_SINGULAR_ENDINGS = ("us", "is", "ss", "lens", "achilles", "biceps", "os")


@dataclass(slots=True)
class Name:
    concept: Concept
    tokens: tuple[Token, ...]
    is_spread: bool
    """Reworded, or in another order."""


@dataclass(slots=True)
class Description:
    tokens: list[Token]
    """The group's own words, and then those that it is lent."""
    head: Token
    side: str
    sites: tuple[SiteMatch, ...]
    names: list[Name]
    """The longest first."""
    inside: Inside
    shapes: list[int]
    """The positions of the words that give a body part its size or shape."""

    def key_of(self, name: Name) -> str:
        """Marked if the name is part of another thing's, and so does not count."""
        key, words = keys.concept(name.concept.key), {token.root for token in name.tokens}
        if any(token.role & (SITE | PART) for token in name.tokens):
            words.add(ANY_SITE)
        for token in name.tokens:
            if token in self.inside and self.inside[token].isdisjoint(words):
                return marked(key, self.inside[token])
        return key


def describe(
    placed: Placed, index: NameIndex, inside: Inside, in_chest: bool = False, is_term: bool = False
) -> Description:
    tokens, count, head, sites = placed
    own = tokens if count == len(tokens) else tokens[:count]
    roots, roles, traits, named = [], 0, 0, 0
    for token in tokens:
        roots.append(token.root)
        roles |= token.role
        traits |= token.traits
        if token.names:
            named += len(token.names)
    if is_term:
        sites = tuple([match for match in sites if match.positions])
    elif traits & IN_CHEST:
        sites += _chest_site(roots, sites, count, in_chest)
    side = ""
    if sites or traits & NAMES_SIDE:
        side = _side(tokens, sites, count if roles & CORE and not is_term else 0)
    shapes = _shape_words(tokens, count) if traits & NAMES_SHAPE else []
    names = _written_names(own, sites) if named else []
    within = inside_names(own, bool(sites)) if traits & MAY_BE_OTHER or (names and named > 1) else {}
    if names and count > 1:
        _mark_eponyms(own, index, within)
    if inside:
        within.update({token: inside[token] for token in own if token in inside})
    if roles & _MAY_BE_NAMED:
        elements = elements_of(roots, sites)
        present = set(elements)
        if sites or side or shapes:
            _add_place(present, sites, side, bool(shapes), roots if traits & OUTSIDE_ORGAN else [])
        if spread := index.find(present):
            _add_spread_names(names, tokens, elements, spread, is_term)
    if len(names) > 1:
        names.sort(key=_length, reverse=True)
    return Description(tokens, head, side, sites, names, within, shapes)


def _mark_eponyms(own: list[Token], index: NameIndex, inside: Inside) -> None:
    """The "Sjogren" of "Sjogren-Larsson" is not Sjogren syndrome."""
    for at, token in enumerate(own):
        for name in token.names:
            concept = name.concept
            if concept.names[0][0].isupper() and concept.type in CONDITIONS:
                start = own.index(name.before[0]) if name.before and name.before[0] in own else at
                for first, second in pairwise(own[max(0, start - 1) : start + 2]):
                    if second.start - first.end == 1 and index.is_other_eponym(
                        concept, first.folded, second.folded
                    ):
                        inside[own[start]] = frozenset([first.root if second is own[start] else second.root])


def _length(name: Name) -> int:
    return len(name.tokens)


def _add_place(
    present: set[str], sites: tuple[SiteMatch, ...], side: str, is_shape: bool, roots: list[str]
) -> None:
    """`roots` may put the finding outside an organ."""
    for site, _ in sites:
        present.add(site.key)
    for root in roots:
        organ = OUTSIDE_WORDS.get(root)
        if organ and (within_organ := present & {part.key for part in organ.with_parts}):
            present -= within_organ
            present |= {parent.key for parent in organ.parents}
    if side == "bilateral":
        present |= _SIDES
    if is_shape:
        present.add(keys.SHAPE)


def _chest_site(
    roots: list[str], sites: tuple[SiteMatch, ...], own: int, in_chest: bool
) -> tuple[SiteMatch, ...]:
    """An effusion at the lung base is pleural, and a nodule in a chest report is the lung's."""
    site = next(CHEST_WORDS[root] for root in roots if root in CHEST_WORDS)
    if any(site in match.site.wholes for match in sites):
        return ()
    for other, positions in sites:
        is_lent_chest = other is _CHEST and min(positions) >= own
        if not (is_lent_chest or (site is _PLEURA and (other is _CHEST or _LUNG in other.wholes))):
            return ()
    return (SiteMatch(site, ()),) if sites or in_chest else ()


def _side(tokens: list[Token], sites: tuple[SiteMatch, ...], own: int) -> str:
    """Without a word for it, "pain in the knees" is bilateral. A label in the plural says nothing."""
    side = ""
    for token in tokens:
        if token.role == SIDE:
            if side and side != token.root:
                return "bilateral"
            side = token.root
    if side:
        return side
    for site, positions in sites:
        if site.is_paired and positions and max(positions) < own:
            word = tokens[max(positions)].folded
            if word.endswith(_PLURAL_ENDINGS) and not word.endswith(_SINGULAR_ENDINGS):
                return "bilateral"
    return ""


def _written_names(own: list[Token], sites: tuple[SiteMatch, ...]) -> list[Name]:
    """Not one that takes a part of a site's name, as "neck fracture" does in "femoral neck fracture"."""
    names = []
    for token in own:
        for name in token.names:
            if not name.before:
                names.append(Name(name.concept, (token,), False))
            elif all(map(own.__contains__, name.before)):
                names.append(Name(name.concept, (*name.before, token), False))
    for _, positions in sites:
        if names and len(positions) > 1:
            words = {own[at] for at in positions if at < len(own)}
            names = [name for name in names if words.isdisjoint(name.tokens) or words <= set(name.tokens)]
    return names


def _add_spread_names(
    names: list[Name], tokens: list[Token], elements: list[str], spread: list[SpreadName], exact: bool
) -> None:
    """With `exact`, a site does not stand for what it is part of."""
    known = set()
    for name in names:
        known.add(name.concept.key)
    for each in spread:
        parts = each.elements
        if each.concept.key in known or (exact and not parts.issubset(elements)):
            continue
        words = []
        for at, element in enumerate(elements):
            if element in parts or (
                element in SITES_BY_KEY and not parts.isdisjoint(SITES_BY_KEY[element].keys_of_wholes)
            ):
                words.append(tokens[at])
        if words and (len(words) == len(tokens) or not _describes_another(words, tokens)):
            known.add(each.concept.key)
            names.append(Name(each.concept, tuple(words), True))


def _describes_another(words: list[Token], tokens: list[Token]) -> bool:
    """As "internal" does in "hernia at the internal ring", and "thin" in "thin liquids"."""
    for at in range(len(tokens) - 1):
        token, after = tokens[at], tokens[at + 1]
        if after.role == NOUN and token.role & (ADJECTIVE | PART) and token in words and after not in words:
            is_apart = len(words) > 1 and at + 2 < len(tokens) and tokens[at + 2].start - after.end > 2
            if token is not words[0] or is_apart or (len(words) == 1 and token.root in SHAPES):
                return 0 <= after.start - token.end < 2
    return False


def _shape_words(tokens: list[Token], own: int) -> list[int]:
    found = []
    for at, token in enumerate(tokens):
        if token.role == LESION or (token.role == NOUN and not token.traits & NAMES_SHAPE):
            return []
        if token.traits & NAMES_SHAPE:
            found.append(at)
    if not roles_of(tokens[:own]) & SITE:
        # With only a label's site, "small postvoid residual" is no small kidney.
        core = [token for token in tokens[:own] if token.role & (CORE | GRADE)]
        if any(
            token.root not in SHAPES and token.start - before.end < 2 for before, token in pairwise(core[-2:])
        ):
            return []
    return found


def word_keys(description: Description, head: Token) -> list[tuple[str, ...]]:
    """The keys of each token, without those of concepts."""
    tokens = description.tokens
    found: list[tuple[str, ...]] = []
    for token in tokens:
        own = keys.SIDE_KEYS[token.root] if token.role == SIDE else (token.root,)
        found.append(own + token.keys if token.keys else own)
    if description.inside:
        for token, others in description.inside.items():
            at = tokens.index(token)
            found[at] = tuple([marked(key, others) for key in found[at]])
    for site, positions in description.sites:
        for at in positions:
            found[at] = _in_site(tokens[at].root, site) + found[at][1:]
        if not positions:
            found[tokens.index(head)] += (site.key,)
    for at in description.shapes:
        found[at] += (keys.SHAPE,)
    if description.side == "bilateral" and not any(token.root == "bilateral" for token in tokens):
        found[next(at for at, token in enumerate(tokens) if token.role & PLACE)] += keys.SIDE_KEYS[
            "bilateral"
        ]
    return found


@cache
def _in_site(root: str, site: Site) -> tuple[str, ...]:
    """The keys of a word in a site's name: the "neck" of "femoral neck" is no neck, nor is a "cystic duct" a cyst."""
    role = WORDS[root][0][1]
    if role == SITE and any(whole.key == keys.site((root,)) for whole in site.wholes):
        return (site.key,)
    return root if role & (PART | NOUN) else keys.inside(root), site.key
