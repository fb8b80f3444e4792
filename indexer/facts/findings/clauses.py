"""The keys that satisfy each word and name of a typed term."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache

from chartsift.indexer.facts.findings.concepts import is_shape
from chartsift.indexer.facts.findings.description import Description
from chartsift.indexer.facts.findings.records import Alternative, Qualifier, TermOptions
from chartsift.indexer.facts.findings.words import keys
from chartsift.indexer.facts.findings.words.lexicon import (
    ABSENCES,
    ADJECTIVE,
    CORE,
    GRADE,
    PART,
    SIDE,
    WHOLES,
    roots_of,
)
from chartsift.indexer.facts.findings.words.lists import lines_of, pairs_of
from chartsift.indexer.facts.findings.words.other_things import has_other_meanings, is_asked_about, marked
from chartsift.indexer.facts.findings.words.sites import SITES, Site
from chartsift.indexer.facts.findings.words.token import Token
from chartsift.terminology.concepts import Concept, name_key, short_key, stems_of
from chartsift.terminology.terminology import Terminology

Clause = frozenset[str]
Words = frozenset[Token]


def _narrower_words() -> dict[str, list[str]]:
    found = defaultdict(list)
    for word, other in pairs_of(lines_of("narrower_words.txt")):
        found[roots_of(word)[0]].append(other)
    return dict(found)


_NARROWER = _narrower_words()
_VESSELS = SITES["vessel"].with_parts | SITES["nerve"].with_parts


@lru_cache(maxsize=64)
def _with_kinds(terminology: Terminology, key: str) -> frozenset[str]:
    return frozenset([key, *terminology.descendants(key)])


class TermWords:
    """A term's words, of which any may be replaced by a concept that they name."""

    def __init__(
        self, text: str, description: Description, terminology: Terminology, options: TermOptions
    ) -> None:
        self._text, self._description, self._terminology, self._options = (
            text,
            description,
            terminology,
            options,
        )
        self.head = next((t for t in description.tokens if t.root in ABSENCES), description.head)
        self._sites: dict[Token, Site] = {}
        self._units: dict[Token, Words] = {}
        """The words that make one qualifier: a site's, or a grade and its numeral."""
        for site, positions in description.sites:
            unit = frozenset(description.tokens[at] for at in positions)
            self._sites.update(dict.fromkeys(unit, site))
            self._units.update(dict.fromkeys(unit, unit))
        for before, token in zip(description.tokens, description.tokens[1:], strict=False):
            if token.root.startswith(before.root + "_"):
                self._units.update(dict.fromkeys([before, token], frozenset([before, token])))
        off = self._off = {name_key(name) for name in options.without}
        self.turned_off = off & {
            name_key(name)
            for token in description.tokens
            if self.head not in self._unit(token)
            for name in (self.written(self._unit(token)), *_NARROWER.get(token.root, ()))
        }
        """The `name_key` of each qualifier, part of a site or kind that the options took away."""
        self.turned_off |= off & {
            name_key(part.name) for site in self._sites.values() for part in site.with_parts
        }
        self.tokens = [
            token
            for token in description.tokens
            if self.head in self._unit(token) or name_key(self.written(self._unit(token))) not in off
        ]
        self._is_shape = is_shape(
            (token.root, PART if token in self._sites and token.role & (GRADE | ADJECTIVE) else token.role)
            for token in self.tokens
        )
        self.concepts: dict[Words, list[Concept]] = {}
        """By the words that name them, the longest first."""
        for name in description.names if options.synonyms else ():
            if set(name.tokens) <= set(self.tokens):
                self.concepts.setdefault(frozenset(name.tokens), []).append(name.concept)
        self.turned_off_concepts = self._kinds_turned_off()
        self.absent = frozenset(
            [
                *map(keys.concept, self.turned_off_concepts),
                *self._other_things(),
                *self._narrower_abbreviations(),
            ]
        )

    def written(self, words: Collection[Token]) -> str:
        """As typed, but with an abbreviation spelled out if only some of its words are meant."""
        own = [token for token in self._description.tokens if token in words]
        shared = {token.start for token in self._description.tokens if token not in own}
        pieces = {
            (token.start, token.root if token.start in shared else ""): (
                self._spelled(token) if token.start in shared else self._text[token.start : token.end]
            )
            for token in own
        }
        return " ".join(dict.fromkeys(pieces.values()))

    def _spelled(self, token: Token) -> str:
        if token in self._sites:
            return self._sites[token].name
        return token.folded if token.root in roots_of(token.folded)[-1:] else token.root

    def asked(self, replaced: Mapping[Words, Clause]) -> Iterator[Alternative]:
        """The term, with some runs of its words replaced. Nothing, if a replacement is empty."""
        covered = frozenset().union(*replaced)
        rest = sorted(
            (token for token in self.tokens if token not in covered), key=lambda token: token is not self.head
        )
        own = [self._word_clause(token) for token in rest]
        clauses = [*replaced.values(), *own] if self.head in covered else [*own, *replaced.values()]
        if self._is_shape and self.head not in covered:
            clauses.append(frozenset([keys.SHAPE]))
        if all(clauses):
            yield Alternative(tuple(dict.fromkeys(clauses)))

    def concept_keys(self, concepts: Iterable[Concept]) -> frozenset[str]:
        """The terminology's keys of the concepts, and of their kinds if those are wanted."""
        if not self._options.narrower:
            return frozenset(concept.key for concept in concepts)
        kinds = (_with_kinds(self._terminology, concept.key) for concept in concepts)
        return frozenset().union(*kinds) - self.turned_off_concepts

    def keys_of(self, concepts: Iterable[Concept], words: Words) -> Clause:
        found = frozenset(map(keys.concept, self.concept_keys(concepts)))
        inside = self._description.inside
        for word in words:
            if word in inside and inside[word].isdisjoint(each.root for each in words):
                if not is_asked_about(inside[word]):
                    return frozenset()  # the "stroke" of "stroke volume" has no synonyms
                return found | {marked(key, inside[word]) for key in found}
        return found

    def concept_clause(self, words: Words) -> Clause:
        return self.keys_of(self.concepts.get(words, []), words)

    def abbreviations(self) -> Iterator[tuple[Words, Clause]]:
        """A typed abbreviation also finds its letters where a note's sense for them is not known."""
        for token in self.tokens:
            written = self._text[token.start : token.end]
            if any(key.startswith(keys.abbreviation("")) for key in token.keys):
                abbreviation = self._terminology.abbreviations.get(short_key(written))
                # In small letters, two are often something else: "Ms Smith", "420 ms".
                needs_capitals = (len(written) == 2 and written.isupper()) or (
                    abbreviation and abbreviation.needs_capitals
                )
                if len(stems := stems_of(written)) == 1 and not needs_capitals:
                    words = frozenset(each for each in self.tokens if each.start == token.start)
                    yield words, frozenset([keys.plain(stems[0])])

    def qualifiers(self, head: Words) -> tuple[Qualifier, ...]:
        found = {}
        for token in self.tokens:
            if token in head or token is self.head:
                continue
            name, also = self.written(self._unit(token)), tuple(_NARROWER.get(token.root, ()))
            if token in self._sites:
                parts = self._parts(self._sites[token]) - {self._sites[token]}
                found[name] = Qualifier(name, "site", tuple(sorted(part.name for part in parts)))
            elif token.role == SIDE:
                found[name] = Qualifier(name, "side", () if token.root == "bilateral" else ("bilateral",))
            else:
                found[name] = Qualifier(name, {GRADE: "grade", PART: "site"}.get(token.role, "type"), also)
        return tuple(found.values())

    def _other_things(self) -> Iterator[str]:
        """A terminology may list "portal hypertension" under hypertension, which no one who asks for it means."""
        for words, concepts in self.concepts.items():
            if len(words) == len(self.tokens) and not self._description.inside:
                for concept in concepts:
                    if any(
                        len(roots := roots_of(name)) == 1 and has_other_meanings(roots[0])
                        for name in concept.names
                    ):
                        yield keys.inside(keys.concept(concept.key))

    def _narrower_abbreviations(self) -> Iterator[str]:
        """Spelled out, "STEMI" holds the words "myocardial infarction", and is still only a kind of it."""
        if self._options.narrower:
            return
        typed = {concept.key for concepts in self.concepts.values() for concept in concepts}
        whole = [
            each for words, own in self.concepts.items() if len(words) == len(self.tokens) for each in own
        ]
        kinds = frozenset().union(*(_with_kinds(self._terminology, each.key) for each in whole)) - typed
        for short, abbreviation in self._terminology.abbreviations.items() if kinds else ():
            if all(sense.key in kinds for sense in abbreviation.senses):
                yield keys.abbreviation(short)

    def _unit(self, token: Token) -> Words:
        return self._units.get(token) or frozenset([token])

    def _kinds_turned_off(self) -> frozenset[str]:
        typed = {concept.key for concepts in self.concepts.values() for concept in concepts}
        found: set[str] = set()
        for name in self._options.without:
            kind = self._terminology.lookup(name)
            if kind and kind.key not in typed and typed & self._terminology.ancestors(kind.key):
                found |= _with_kinds(self._terminology, kind.key)
                self.turned_off.add(name_key(name))
        return frozenset(found)

    def _parts(self, site: Site) -> frozenset[Site]:
        if self._is_shape or (self.head.root in WHOLES and not site.is_tissue):
            return frozenset([site])
        unwanted = (
            part.with_parts
            for part in site.with_parts - {site}
            if self._off and name_key(part.name) in self._off
        )
        return site.with_parts.difference(*unwanted)

    def _word_clause(self, token: Token) -> Clause:
        if token.role == SIDE:
            return frozenset(keys.SIDE_KEYS[token.root][-1:])
        is_alone = len(self.tokens) == 1
        if site := self._sites.get(token):
            found = {part.key for part in self._parts(site)}
            found.update(SITES[other].key for other in _NARROWER.get(token.root, ()) if other in SITES)
            if len(self._unit(token)) == 1:  # a "femoral pseudoaneurysm" is the femoral artery's
                found.update(
                    vessel.key for vessel in _VESSELS if token.root in vessel.words and not site.is_tissue
                )
            return frozenset(found | {token.root, keys.inside(token.root)} if is_alone else found)
        found = {token.root}
        if token.folded in self._terminology.abbreviations and self._text[token.start : token.end].isalnum():
            found.add(keys.abbreviation(token.folded))
        if self._options.synonyms and not is_alone:
            found.update(
                roots_of(each)[0] for each in _NARROWER.get(token.root, ()) if name_key(each) not in self._off
            )
        if token in self._description.inside:
            found |= {marked(key, self._description.inside[token]) for key in found}
        elif not token.role & (CORE | GRADE):
            found |= {keys.inside(token.root), keys.asked_about(token.root)}
        if token.role & CORE and token is not self.head:
            found.add(keys.beside(token.root))
        return frozenset(found) | self.concept_clause(frozenset([token]))
