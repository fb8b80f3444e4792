"""A typed term, read into the keys that a store is asked for. It is read as a note's words would be."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from chartsift.indexer.facts.abbreviations import resolve_abbreviations
from chartsift.indexer.facts.findings.clauses import Clause, TermWords
from chartsift.indexer.facts.findings.concepts import name_index, without_optional
from chartsift.indexer.facts.findings.description import describe
from chartsift.indexer.facts.findings.grouping.groups import group_tokens
from chartsift.indexer.facts.findings.grouping.records import Group
from chartsift.indexer.facts.findings.places import with_place
from chartsift.indexer.facts.findings.records import Alternative, Kind, Part, TermOptions, TermReading
from chartsift.indexer.facts.findings.words import keys
from chartsift.indexer.facts.findings.words.lexicon import (
    BREAK,
    BUT,
    CORE,
    ENDS_LINK,
    LIGHT,
    LINK,
    MEANS,
    NEAR,
    OPENS_LINK,
    SHOWS,
    roots_of,
)
from chartsift.indexer.facts.findings.words.other_things import objects_of_other_things
from chartsift.indexer.facts.findings.words.sites import sites_of
from chartsift.indexer.facts.findings.words.token import Token, roles_of
from chartsift.indexer.facts.findings.words.tokenizer import tokenizer
from chartsift.terminology.concepts import Concept, name_key, short_key, stems_of
from chartsift.terminology.terminology import Terminology

_LONGEST_TERM = 20
_MOST_NAMES = 6
_DENIALS = frozenset("no not never without free absent negative".split())


def read_term(text: str, terminology: Terminology, options: TermOptions | None = None) -> TermReading:
    """Of unquoted words with no wildcard or sign. With no alternatives, only the phrase can be searched."""
    return _read_term(" ".join(text.split()), terminology, options or TermOptions())


@lru_cache(maxsize=256)
def _read_term(text: str, terminology: Terminology, options: TermOptions) -> TermReading:
    tokens = tokenizer(terminology).tokens(text, resolve_abbreviations(text, terminology))
    if tokens and tokens[0].role == BREAK and tokens[0].folded in ("post", "p"):
        del tokens[0]  # "status post"
    words = [token for token in tokens if not token.role & LINK]
    is_denial = any(token.folded in _DENIALS for token in tokens if token.role & LINK)
    if (
        not 0 < len(words) <= _LONGEST_TERM
        or is_denial
        or roles_of(tokens) & (BREAK | NEAR | BUT | MEANS | SHOWS)
    ):
        return TermReading(text, (), text, also_as_phrase=True)
    if not terminology.lookup(text):
        words = without_optional(words, lambda word: word.root)
    whole, index = Group(words, roles_of(words)), name_index(terminology)
    whole.sites = sites_of(words)
    description = describe(with_place(whole, []), index, objects_of_other_things(tokens), is_term=True)
    term = TermWords(text, description, terminology, options)
    groups, stems = group_tokens(tokens, index.is_name), stems_of(text)
    return replace(
        _TermReader(text, term, terminology, options).reading(),
        also_as_phrase=len(groups) > 1
        or words[0].role == LIGHT
        or any(word.folded in _DENIALS for word in words)
        or stems[0] in ENDS_LINK
        or stems[-1] in OPENS_LINK,
        separate_terms=tuple(term.written([*group.tokens, *group.place()]) for group in groups)
        if len(groups) > 1 and all(group.roles & CORE for group in groups)
        else (),
    )


class _TermReader:
    def __init__(self, text: str, words: TermWords, terminology: Terminology, options: TermOptions) -> None:
        self._text, self._words, self._terminology, self._options = text, words, terminology, options
        named = [tokens for tokens in words.concepts if words.head in tokens] or list(words.concepts)
        self._head = named[0] if named else frozenset([words.head])
        """The words of the longest name around the head word. Kinds and senses are those of its concepts."""
        self._concepts = words.concepts.get(self._head, [])
        self._off = {name_key(name) for name in options.without}

    def reading(self) -> TermReading:
        words, including = self._words, {name_key(name) for name in self._options.including}
        synonyms, doubts = self._synonyms(), list(self._in_doubt())
        absent = words.absent | self._keys_of_synonyms(
            name for name in synonyms if name_key(name) in self._off
        )
        ways = list(self._ways())
        ways += [way for part in doubts if name_key(part.name) in including for way in part.alternatives]
        misspellings = []
        for name, marks in self._misspellings():
            if name_key(name) in self._off:
                absent |= marks
            else:
                misspellings.append(Part(name, tuple(Alternative((*way.clauses, marks)) for way in ways)))
        named = [*synonyms, *(part.name for part in doubts), *(name for name, _ in self._misspellings())]
        took_effect = {*map(name_key, named), *words.turned_off}
        return TermReading(
            self._text,
            tuple(Alternative(way.clauses, absent) for way in dict.fromkeys(ways)),
            self._concepts[0].name if self._concepts else words.written(self._head),
            words.qualifiers(self._head),
            tuple(concept.key for concept in self._concepts),
            tuple(name for name in synonyms if name_key(name) not in self._off),
            self._kinds(self._concepts) if self._options.narrower else (),
            tuple(part for part in doubts if name_key(part.name) not in including | self._off),
            tuple(misspellings),
            tuple(name for name in self._options.without if name_key(name) in took_effect),
        )

    def _ways(self) -> Iterator[Alternative]:
        """The words themselves, and then each name among them replaced by its concept."""
        words = self._words
        yield from words.asked({})
        longer = [tokens for tokens in words.concepts if len(tokens) > 1][:_MOST_NAMES]
        for at, tokens in enumerate(longer):
            yield from words.asked({tokens: words.concept_clause(tokens)})
            if other := next((each for each in longer[at + 1 :] if each.isdisjoint(tokens)), None):
                yield from words.asked({each: words.concept_clause(each) for each in (tokens, other)})
        for tokens, clause in words.abbreviations():
            yield from words.asked({tokens: clause})

    def _with_head(self, clause: Clause) -> tuple[Alternative, ...]:
        absent = self._words.absent
        return tuple(Alternative(way.clauses, absent) for way in self._words.asked({self._head: clause}))

    def _kinds(self, concepts: Sequence[Concept]) -> tuple[Kind, ...]:
        children = {key for concept in concepts for key in concept.children} - self._words.turned_off_concepts
        return tuple(
            Kind(kind.name, kind.key, partial(self._of_kind, kind), partial(self._kinds, [kind]))
            for kind in sorted(map(self._terminology.concept, children), key=lambda kind: kind.name.lower())
        )

    def _of_kind(self, kind: Concept) -> tuple[Alternative, ...]:
        return self._with_head(self._words.keys_of([kind], self._head))

    def _synonyms(self) -> list[str]:
        typed = name_key(self._words.written(self._head))
        names = {name_key(name): name for concept in self._concepts for name in reversed(concept.names)}
        return [name for key, name in reversed(names.items()) if key != typed]

    def _keys_of_synonyms(self, names: Iterable[str]) -> Clause:
        """What tells each from the typed words: its letters if it is an abbreviation, or a word of its own."""
        typed, found = {token.root for token in self._words.tokens}, set()
        for name in names:
            own = [root for root in roots_of(name) if root not in typed]
            found.update([keys.abbreviation(short_key(name)), *sorted(own, key=len)[-1:]])
        return frozenset(found)

    def _in_doubt(self) -> Iterator[Part]:
        """Abbreviations that may mean the head, or for a typed abbreviation what it may mean."""
        if not self._options.synonyms:
            return
        wanted = self._words.concept_keys(self._concepts)
        for written, senses in _ambiguous(self._terminology).items():
            if meant := senses & wanted:
                letters = frozenset([keys.abbreviation(short_key(written))])
                ways = self._with_head(frozenset(map(keys.in_doubt, meant)))
                yield Part(written, tuple(Alternative((*way.clauses, letters), way.absent) for way in ways))
        for token in self._head:
            if token.root.startswith(keys.abbreviation("")):
                for sense in self._terminology.senses(self._text[token.start : token.end]):
                    if sense.key:
                        concept = self._terminology.concept(sense.key)
                        yield Part(concept.name, self._of_kind(concept))

    def _misspellings(self) -> Iterator[tuple[str, Clause]]:
        words: list[Token] = [token for token in self._words.tokens if token.role & CORE]
        if self._options.synonyms and words:
            roots = {token.root for token in words}
            roots.update(
                root for concept in self._concepts for name in concept.names for root in roots_of(name)
            )
            yield f"misspellings of {self._words.written(self._head)}", frozenset(map(keys.misspelled, roots))


@lru_cache(maxsize=4)
def _ambiguous(terminology: Terminology) -> dict[str, set[str]]:
    """The concepts that each abbreviation may stand for, if it can be in doubt."""
    found = defaultdict(set)
    for abbreviation in terminology.abbreviations.values():
        for sense in abbreviation.senses:
            if sense.key and sense.prior < 1:
                found[abbreviation.written].add(sense.key)
    return dict(found)
