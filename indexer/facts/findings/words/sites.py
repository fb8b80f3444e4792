"""Body sites: which of them a finding's words name, and what each is part of."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from chartsift.indexer.facts.findings.words import keys
from chartsift.indexer.facts.findings.words.lexicon import (
    LIGHT,
    PLACE,
    SITE,
    WORDS,
    root_set,
    roots_of,
    site_lines,
)
from chartsift.indexer.facts.findings.words.lists import pairs_of, sections_of
from chartsift.indexer.facts.findings.words.token import IN_SITE, NAMES_SITE, Token


@dataclass(eq=False)
class Site:
    name: str
    key: str
    is_paired: bool
    is_tissue: bool
    """Found all over the body, as a vein is, so that it does not say where a finding lies."""
    words: set[str] = field(default_factory=set)
    """The roots in its names."""
    parents: list["Site"] = field(default_factory=list, repr=False)
    parts: list["Site"] = field(default_factory=list, repr=False)

    @cached_property
    def wholes(self) -> frozenset["Site"]:
        """Itself and all that it is part of."""
        return frozenset([self]).union(*(parent.wholes for parent in self.parents))

    @cached_property
    def keys_of_wholes(self) -> frozenset[str]:
        return frozenset(whole.key for whole in self.wholes)

    @cached_property
    def with_parts(self) -> frozenset["Site"]:
        return frozenset([self]).union(*(part.with_parts for part in self.parts))

    @cached_property
    def organ(self) -> "Site":
        """The lung for a lobe, and the knee for a meniscus: the largest paired site short of a limb."""
        paired = [site for site in self.wholes if site.is_paired and site.name not in ("arm", "leg")]
        return max(paired, key=lambda site: (len(site.with_parts), site.name), default=self)

    def overlaps(self, other: "Site") -> bool:
        return self in other.wholes or other in self.wholes


class SiteMatch(NamedTuple):
    site: Site
    positions: tuple[int, ...]
    """Of the words that name it. A site that is only implied has none."""


class _Name(NamedTuple):
    site: Site
    roots: tuple[str, ...]
    context: frozenset[str]
    any_order: bool


def _read_sites() -> tuple[dict[str, Site], dict[str, list[_Name]]]:
    sites, parents = {}, {}
    names: dict[str, list[_Name]] = defaultdict(list)
    for mark, written, above in site_lines():
        title = written[0].partition(" (")[0]
        site = sites[title] = Site(
            title,
            keys.site(tuple(root for root in roots_of(title) if root not in keys.SIDE_KEYS)),
            mark == "*",
            mark == "~",
        )
        parents[site] = above
        for each in written:
            words, _, context = each.rstrip(")").partition("(")
            roots = tuple(root for root in roots_of(words) if root not in keys.SIDE_KEYS)
            roles = [WORDS[root][0][1] for root in roots]
            any_order = SITE in roles and all(role & PLACE for role in roles)
            name = _Name(site, roots, root_set(context.split("|") if context else []), any_order)
            site.words.update(roots)
            for root in roots[-1:] or name.context:
                if name not in names[root]:
                    names[root].append(name)
    for site, above in parents.items():
        for parent in map(sites.__getitem__, above):
            site.parents.append(parent)
            parent.parts.append(site)
    return sites, dict(names)


SITES, _NAMES = _read_sites()
NAMING_WORDS = frozenset(_NAMES)
SITE_WORDS = frozenset(
    root for names in _NAMES.values() for name in names for root in (*name.roots, *name.context)
)
SITES_BY_KEY = {site.key: site for site in SITES.values()}
_REPORTS = sections_of("reports.txt")
CHEST_WORDS = {roots_of(word)[0]: SITES[site] for site, word in pairs_of(_REPORTS["chest"])}
OUTSIDE_WORDS = {roots_of(word)[0]: SITES[site] for site, word in pairs_of(_REPORTS["outside"])}


def find_sites(roots: list[str]) -> tuple[SiteMatch, ...]:
    """The sites that a finding's words name. Longer names go first, then those written in a row."""
    if NAMING_WORDS.isdisjoint(roots):
        return ()
    return _find_sites(*[root if root in SITE_WORDS else "" for root in roots])


@lru_cache(maxsize=20_000)
def _find_sites(*roots: str) -> tuple[SiteMatch, ...]:
    """Other words are blank, and only keep their places, so that many findings share one answer."""
    if roots and not roots[0]:
        blanks = next(at for at, root in enumerate(roots) if root)
        return tuple(
            [
                SiteMatch(site, tuple([at + blanks for at in positions]))
                for site, positions in _find_sites(*roots[blanks:])
            ]
        )
    present = set(roots)
    names = [
        name
        for root in dict.fromkeys(roots)
        for name in _NAMES.get(root, ())
        if present.issuperset(name.roots) and not (name.context and name.context.isdisjoint(present))
    ]
    if len(names) > 1:
        names.sort(key=lambda name: (-len(name.roots), not name.context, not _in_a_row(name, roots)))
    found: list[SiteMatch] = []
    free: list[str | None] = list(roots)
    for name in names:
        if name.context and not _fits(name, names):
            continue
        if not name.roots:
            if not any(name.site in match.site.wholes for match in found):
                found.append(SiteMatch(name.site, ()))
            continue
        while positions := _positions(name, free) or _rest_of(name, roots, free):
            found.append(SiteMatch(name.site, positions))
            for position in positions:
                free[position] = None
    return tuple(found)


def _fits(name: _Name, names: list[_Name]) -> bool:
    """An "apical scar" is the lung's, unless the finding names an organ elsewhere."""
    organs = [
        other
        for other in names
        if not other.context and not other.site.is_tissue and set(other.roots).isdisjoint(name.roots)
    ]
    return not organs or any(
        not name.context.isdisjoint(other.roots) or name.site.wholes & other.site.wholes for other in organs
    )


def _positions(name: _Name, free: list[str | None]) -> tuple[int, ...]:
    if not all(map(free.__contains__, name.roots)):
        return ()
    return _in_a_row(name, free) or (tuple(map(free.index, name.roots)) if name.any_order else ())


def _in_a_row(name: _Name, roots: Sequence[str | None]) -> tuple[int, ...]:
    length = len(name.roots)
    for start in range(len(roots) - length + 1):
        if tuple(roots[start : start + length]) == name.roots:
            return tuple(range(start, start + length))
    return ()


def _rest_of(name: _Name, roots: tuple[str, ...], free: list[str | None]) -> tuple[int, ...]:
    """The free words of a name that shares its start ("upper pulmonary artery") or end ("femoral popliteal artery")."""
    if len(name.roots) < 2:
        return ()
    positions = _in_a_row(name, roots)
    if positions and free[positions[-1]]:
        return tuple([at for at in positions if free[at]])
    for at in range(len(roots) - 2):
        if (free[at], roots[at + 2]) == name.roots and free[at + 1] is free[at + 2] is None:
            return (at,)
    return ()


def organs_of(tokens: list[Token]) -> list[Site]:
    """The sites that words name outright, without the tissues."""
    return organs_among(sites_of(tokens))


def organs_among(matches: tuple[SiteMatch, ...]) -> list[Site]:
    organs = []
    for site, positions in matches:
        if positions and not site.is_tissue:
            organs.append(site)
    return organs


def sites_of(tokens: list[Token]) -> tuple[SiteMatch, ...]:
    """A site's word that its neighbours have made a plain one, as in "came back", names nothing."""
    for token in tokens:
        if token.traits & NAMES_SITE:
            break
    else:
        return ()
    roots = []
    for token in tokens:
        roots.append(token.root if token.traits & IN_SITE and token.role != LIGHT else "")
    while roots and not roots[-1]:
        roots.pop()
    return _find_sites(*roots)
