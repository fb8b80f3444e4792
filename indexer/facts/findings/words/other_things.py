"""Words that look like a finding and name another thing: "ST depression", "influenza vaccine"."""

from collections import defaultdict
from itertools import takewhile

from chartsift.indexer.facts.findings.words import keys
from chartsift.indexer.facts.findings.words.lexicon import (
    ADJECTIVE,
    BUT,
    IS,
    LESION,
    LINK,
    MEANS,
    NOUN,
    PLACE,
    SHOWS,
    root_set,
    roots_of,
)
from chartsift.indexer.facts.findings.words.lists import entries_of, pairs_of, sections_of
from chartsift.indexer.facts.findings.words.token import MAY_BE_OTHER, TAKES_OBJECT, Token
from chartsift.terminology.concepts import ConceptType

_SECTIONS = sections_of("other_things.txt")
_AFTER, _TESTS, BEFORE, SHARED = (
    root_set(entries_of(_SECTIONS[name])) for name in ("after", "tests", "before", "shared")
)
HEADINGS = frozenset(map(roots_of, entries_of(_SECTIONS["headings"])))
ANY_SITE = "@"
_REACH = 2
_LONGEST_NAME = 5
_LONGEST_LIST = 12
_LONGEST_TEST = 8  # "low-dose chest CT scan", with its abbreviation spelled out
_POSITIVE = root_set("positive pos reactive confirmed grew".split())
_OBJECT_FOLLOWS = frozenset("for of against to".split())
_SCREENS = root_set(["screening", "phq", "questionnaire"])
_VACCINES = root_set(["vaccine"])
_LIST_FOLLOWS = frozenset([":", "including", "include", "included", "("])
_LIST_LINKS = frozenset(", / & and or the a an".split())
_CONDITIONS = (ConceptType.DISEASE, ConceptType.FINDING)
_NOT_CONDITIONS = (ConceptType.TEST, ConceptType.DRUG, ConceptType.ORGANISM)
_HAD = (*_CONDITIONS, ConceptType.ORGANISM)
_ALSO_HAD = root_set(entries_of(_SECTIONS["conditions"]))


def _pairs(section: str) -> dict[str, set[str]]:
    found = defaultdict(set)
    for word, other in pairs_of(_SECTIONS[section]):
        found[roots_of(word)[-1]].add(other if other == ANY_SITE else roots_of(other)[-1])
    return dict(found)


_NEAR, _TOGETHER = _pairs("near"), _pairs("together")
TRIGGERS = _AFTER | _TESTS | BEFORE
_SUPPOSED = root_set(["risk", "fear", "monitor"])
WATCHED = frozenset([*_AFTER, *_TESTS, *_NEAR, *_TOGETHER])

Inside = dict[Token, frozenset[str]]
"""Each word that is inside another name, with the roots that put it there. A name with one of them counts."""


def inside_names(tokens: list[Token], has_site: bool) -> Inside:
    """Of one finding's own words."""
    found = _inside_longer_names(tokens)
    for at, token in enumerate(tokens):
        if not token.traits & MAY_BE_OTHER:
            continue
        root, roots = token.root, [each.root for each in tokens]
        if root in _NEAR:
            near = [
                each.root for each in tokens[max(0, at - _REACH) : at + _REACH + 1] if _touch(each, token)
            ]
            if others := _NEAR[root].intersection(near):
                found[token] = frozenset(others)
        if root in _TOGETHER:
            if others := _TOGETHER[root].intersection(roots):
                found[token] = frozenset(others)
            elif has_site and ANY_SITE in _TOGETHER[root]:
                found[token] = frozenset([ANY_SITE])
        if token.role == ADJECTIVE or token.folded == "scaling":
            continue
        if root in _AFTER or (root in _TESTS and _POSITIVE.isdisjoint(roots)):
            for each in _conditions_before(tokens, at):
                found[each] = frozenset([root])
    return found


def _inside_longer_names(tokens: list[Token]) -> Inside:
    """Conditions in the name of a test, drug or organism: "Klebsiella pneumoniae"."""
    found: Inside = {}
    for token in tokens:
        for name in token.names:
            if (
                (before := name.before)
                and name.concept.type in _NOT_CONDITIONS
                and all(word in tokens for word in before)
            ):
                whole = (*before, token)
                for each in whole:
                    for inner in each.names:
                        words = {*inner.before, each}
                        if inner.concept.type in _CONDITIONS and words < set(whole):
                            found.update(
                                dict.fromkeys(words, frozenset(t.root for t in whole if t not in words))
                            )
    return found


def _touch(first: Token, second: Token) -> bool:
    """Whether two words are near in the text too, with at most a short word between them."""
    return max(first.start, second.start) - min(first.end, second.end) < _LONGEST_LIST


def _conditions_before(tokens: list[Token], at: int) -> list[Token]:
    """The words of "influenza" in "influenza virus vaccine", and not of "heparin prophylaxis"."""
    if any(name.concept.type is ConceptType.DISEASE and name.before for name in tokens[at].names):
        return []
    first = at - 1 if at and tokens[at].root in SHARED else at
    while first > max(0, at - _LONGEST_NAME) and tokens[first].start - tokens[first - 1].start >= 0:
        if tokens[first].start - tokens[first - 1].end > _REACH:
            break
        first -= 1
    return conditions_in(tokens[first:at])


def conditions_in(tokens: list[Token]) -> list[Token]:
    """The words that name a disease, a symptom or an organism."""
    named: set[Token] = set()
    for token in tokens:
        for name in token.names:
            if name.concept.type in _HAD:
                named.update(name.before, (token,))
    return [
        token
        for token in tokens
        if (token in named and not token.role & PLACE)
        or token.role == LESION
        or token.root in _ALSO_HAD
        or (token.keys and _may_be_one(token))
    ]


def objects_of_other_things(tokens: list[Token]) -> Inside:
    """Of a whole sentence: the words after "screening for" or "vaccinated against"."""
    found: Inside = {}
    for at, token in enumerate(tokens[:-2]):
        if not token.traits & TAKES_OBJECT:
            continue
        if token.root in _VACCINES and tokens[at + 1].folded in _LIST_FOLLOWS:
            listed = takewhile(lambda each: not each.role & (IS | SHOWS | BUT), tokens[at + 2 :])
            found.update(dict.fromkeys(conditions_in(list(listed)), frozenset([token.root])))
            break
        link = at + 1
        if token.root in _SCREENS:  # "screening colonoscopy for colon cancer"
            test = range(link, min(link + _LONGEST_TEST + 1, len(tokens)))
            link = next((n for n in test if tokens[n].role & LINK), link)
            if tokens[link].role & (SHOWS | MEANS):  # "positive for" tells what was found
                continue
        if tokens[link].folded not in (_OBJECT_FOLLOWS if link == at + 1 else ("for",)):
            continue
        rest = tokens[link + 1 : link + 1 + _LONGEST_LIST]
        if token.root in _TESTS and any(each.root in _POSITIVE for each in tokens[max(0, at - 2) : at + 8]):
            continue
        end = len(rest)
        for number, each in enumerate(rest):
            closes_list = each.folded != "," or any(later.folded in ("and", "or") for later in rest[number:])
            if each.role & LINK and not (each.folded in _LIST_LINKS and closes_list):
                end = number
                break
        found.update(dict.fromkeys(conditions_in(rest[:end]), frozenset([token.root])))
    return found


def _may_be_one(token: Token) -> bool:
    """Whether it is an abbreviation in doubt."""
    return token.role == NOUN and any(key.startswith(keys.in_doubt("")) for key in token.keys)


def has_other_meanings(root: str) -> bool:
    return root in _NEAR or root in _TOGETHER


def is_asked_about(others: frozenset[str]) -> bool:
    """Whether a word is inside a name that is about it, as "HIV test" is and "ST depression" is not."""
    return others <= TRIGGERS


def marked(key: str, others: frozenset[str]) -> str:
    """The key of a word or name that is inside another name."""
    return keys.asked_about(key) if is_asked_about(others) else keys.inside(key)


def is_supposed(others: frozenset[str]) -> bool:
    return not others.isdisjoint(_SUPPOSED)
