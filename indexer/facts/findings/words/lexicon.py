"""A word's root, which its adjective and its noun share, and its role in a sentence."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from chartsift.core.memo import Memo
from chartsift.indexer.facts.findings.words import keys
from chartsift.indexer.facts.findings.words.lists import entries_of, lines_of, pairs_of, sections_of
from chartsift.terminology.concepts import stems_of

# Roles are bits in a plain int, as an enum's operators would take most of a sentence's time.
_ROLE_NAMES = """skip article and comma of in to is colon shows with means but there near break
    side site part grade adjective light number lesion noun""".split()
_BITS = [1 << place for place in range(len(_ROLE_NAMES))]
SKIP, ARTICLE, AND, COMMA, OF, IN, TO, IS, COLON, SHOWS, WITH, MEANS, BUT, THERE, NEAR, BREAK = _BITS[:16]
SIDE, SITE, PART, GRADE, ADJECTIVE, LIGHT, NUMBER, LESION, NOUN = _BITS[16:]
LINK = SIDE - 1
"""The words that join phrases, and give no key."""
PLACE = SIDE | SITE | PART
HEAD = LESION | NOUN
CORE = HEAD | ADJECTIVE

Reading = tuple[tuple[str, int], ...]
"""The roots that a word or phrase is read as, each with its role."""

# On stems: "stenosis" is "stenos", and "elevated" is "elevat".
_ENDINGS = (
    ("otic", "os"), ("emic", "emia"), ("penic", "penia"), ("pathic", "pathy"), ("trophic", "trophy"),
    ("plastic", "plasia"), ("ectatic", "ectas"), ("omatous", "oma"), ("itic", "itis"), ("uric", "uria"),
    ("plegic", "plegia"), ("paretic", "pares"), ("tonic", "tonia"), ("cardic", "cardia"), ("pneic", "pnea"),
    ("cephalic", "cephaly"), ("kinetic", "kines"), ("kinesia", "kines"), ("reflexic", "reflexia"),
    ("phasic", "phasia"), ("arthric", "arthria"), ("teloric", "telorism"), ("gnathic", "gnathia"),
    ("scopic", "scopy"), ("morphic", "morphism"), ("ification", "ify"), ("ation", "at"), ("ement", ""),
    ("iness", "y"), ("ness", ""), ("ically", "ic"), ("ally", "al"), ("orly", "or"), ("ously", "ous"),
    ("edly", "ed"), ("ively", "iv"), ("ently", "ent"), ("antly", "ant"), ("arly", "ar"), ("ematous", "ema"),
)  # fmt: skip
_ANY_ENDING = tuple(ending for ending, _ in _ENDINGS)
_ENDINGS_BY_LETTER = {
    other[-1:]: tuple(each for each in _ENDINGS if each[1][-1:] == other[-1:]) for _, other in _ENDINGS
}
"""By the last letter of what they are replaced with."""
_SHORTEST_BASE = 2
_UNDERIVED = frozenset(
    stems_of(
        """radiation medication narcotic antibiotic probiotic neurotic hypnotic osmotic erotic exotic basement
        cement element station nation illness business witness fitness wellness harness early nearly clearly
        ally rally statement supplement complement implement hardly sensation generation foundation situation
        presentation relation education population location formation operation aplastic pleuritic"""
    )
)
_ADJECTIVE = re.compile(
    r".{3,}(?:ic|al|ous|ed|ive|ary|[lb]ar|ear|(?<!ga|ha|ma|ty|mi)ly|ile|able|ible|oid|less|ish|form|ant)"
)
_NUMBER = re.compile(r"x?\d")


def _derived(stem: str) -> str:
    if stem.endswith(_ANY_ENDING) and stem not in _UNDERIVED:
        for ending, other in _ENDINGS:
            if stem.endswith(ending) and len(stem) - len(ending) >= _SHORTEST_BASE:
                base = stem.removesuffix(ending) + other
                return stems_of(base)[0] if other in ("", "ed") else base
    return stem


def site_lines() -> Iterator[tuple[str, list[str], list[str]]]:
    """Each site's mark, names and parents, as they are written in sites.txt."""
    for line in lines_of("sites.txt"):
        names, _, parents = line.lstrip("*~").partition(" : ")
        yield line[0], names.split(", "), parents.split(", ") if parents else []


class _Lexicon:
    def __init__(self) -> None:
        self.equivalents: dict[tuple[str, ...], tuple[str, ...]] = {}
        self.roles: dict[tuple[str, ...], int] = {}
        for word, other in pairs_of(lines_of("equivalents.txt")):
            self.equivalents[tuple(stems_of(other))] = tuple(stems_of(word))
        for _, names, _ in site_lines():
            words = [stems_of(name)[0] for name in names if name.isalnum()]
            self.equivalents.update({(word,): (words[0],) for word in words[1:]})
            self.roles.update({(word,): SITE for word in words})
        sections = sections_of("roles.txt")
        self.shapes = frozenset(self.root(stems_of(word)[0]) for word in entries_of(sections.pop("shape")))
        self.wholes = frozenset(self.root(stems_of(word)[0]) for word in entries_of(sections.pop("whole")))
        self.optional = frozenset(
            self.root(stems_of(word)[0]) for word in entries_of(sections.pop("optional"))
        )
        self.distinct = frozenset(entries_of(sections.pop("distinct")))
        self.nouns = frozenset(entries_of(sections.pop("noun")))
        self.lesions, self.adjectives = (
            frozenset(entries_of(sections[name])) for name in ("lesion", "adjective")
        )
        for name in sorted(sections, key=lambda name: name == "adjective"):
            for entry in entries_of(sections[name]):
                stems, role = tuple(stems_of(entry)), 1 << _ROLE_NAMES.index(name)
                if len(stems) > 1 or role & LINK:
                    self.roles.setdefault(stems, role)
                elif (root := self.root(stems[0])) in self.shapes and role == LESION:
                    continue
                elif (
                    role != ADJECTIVE or (stems[0],) not in self.equivalents
                ):  # "scaly" is one, and "scale" is not
                    self.roles.setdefault((root,), role)
        for word in [word for (word, *rest), role in self.roles.items() if not rest and role > LINK]:
            self.equivalents.setdefault((word + "ly",), (word,))
            self.equivalents.setdefault((word + "ely",), (word,))
        for word in stems_of("likely lightly shortly lowly hardly lately nearly early only"):
            self.equivalents.pop((word,), None)

    def roots(self, stem: str) -> tuple[str, ...]:
        other = self.equivalents.get((stem,))
        if other is None and (derived := _derived(stem)) != stem:
            other = self.equivalents.get((derived,), (derived,))
        if other is None or stem in other:
            return other or (stem,)
        return tuple(root for each in other for root in self.roots(each))

    def root(self, stem: str) -> str:
        return self.roots(stem)[-1]

    def reading(self, stems: tuple[str, ...]) -> Reading:
        role = self.roles.get(stems, 0)
        if role & LINK:
            return ((stems[0], role),)
        if len(stems) > 1 and stems not in self.equivalents:
            return tuple((keys.plain(self.root(stem)), role) for stem in stems)
        words = self.equivalents[stems] if len(stems) > 1 else stems
        roots = [root for word in words for root in self.roots(word)]
        role = self.roles.get(words, 0) if len(roots) == len(words) else 0
        return tuple((keys.plain(root), role or self._role(root)) for root in roots)

    def _role(self, root: str) -> int:
        role = self.roles.get((root,), NUMBER if _NUMBER.match(root) else NOUN)
        return LIGHT if role & LINK else role


_LEXICON = _Lexicon()
ABSENCES = frozenset(["absent", "negativ"])
"""Roots that deny what they describe, and with it make a finding: "absent pulses"."""
SHAPES, WHOLES, OPTIONAL, DISTINCT = _LEXICON.shapes, _LEXICON.wholes, _LEXICON.optional, _LEXICON.distinct

WORDS = Memo(lambda stem: _LEXICON.reading((stem,)))
"""By stem."""


def _phrases() -> dict[str, list[tuple[list[str], Reading]]]:
    readings = {stems: _LEXICON.reading(stems) for stems in (*_LEXICON.roles, *_LEXICON.equivalents)}
    for _, names, _ in site_lines():
        # Within a site's name, as in "small bowel", a word is no grade and no finding.
        for stems in [tuple(stems_of(name)) for name in names if " " in name and "(" not in name]:
            words = [word for stem in stems for word in WORDS[stem]]
            if stems not in readings and any(not role & PLACE for _, role in words):
                readings[stems] = tuple((root, role if role & PLACE else PART) for root, role in words)
    phrases = defaultdict(list)
    for stems in sorted(readings, key=len, reverse=True):
        if len(stems) > 1:
            phrases[stems[0]].append((list(stems), readings[stems]))
    return dict(phrases)


PHRASES = _phrases()


_LINK_PHRASES = [stems for stems, role in _LEXICON.roles.items() if role & LINK and len(stems) > 1]
OPENS_LINK, ENDS_LINK = (
    frozenset(stems[at] for stems in _LINK_PHRASES if len(stems[at]) > 2) for at in (0, -1)
)
"""The stems that a link of several words starts or ends with, as "status post" does."""


def read_stems(stems: list[str]) -> Iterator[tuple[int, int, Reading]]:
    """Each word or listed phrase in turn: where it starts and ends, and how it is read."""
    at, count = 0, len(stems)
    while at < count:
        end, reading = at + 1, WORDS[stems[at]]
        for phrase, listed in PHRASES.get(stems[at], ()):
            if stems[at : at + len(phrase)] == phrase:
                end, reading = at + len(phrase), listed
                break
        yield at, end, reading
        at = end


def roots_of(text: str) -> tuple[str, ...]:
    return tuple(root for _, _, reading in read_stems(stems_of(text)) for root, _ in reading)


def root_set(entries: Sequence[str]) -> frozenset[str]:
    return frozenset(roots_of(entry)[-1] for entry in entries)


def is_adjective(folded: str) -> bool:
    """By its ending."""
    return bool(_ADJECTIVE.fullmatch(folded)) and folded not in _LEXICON.nouns


def role_by_form(folded: str, role: int) -> int:
    """Of a noun or an adjective, which share a root: "narrowing" and "narrow", "calcified" and "calcification"."""
    if folded in _LEXICON.lesions:
        return LESION
    if folded in _LEXICON.adjectives or is_adjective(folded):
        return ADJECTIVE
    return (
        NOUN if role == ADJECTIVE and folded.endswith(("ness", "ion", "ment", "ity", "nce", "ncy")) else role
    )


def _spellings() -> dict[str, set[str]]:
    found = defaultdict(set)
    for stems in _LEXICON.equivalents:
        for root, _ in _LEXICON.reading(stems):
            found[root].add(stems[0])
    return dict(found)


_SPELLINGS = _spellings()


def stems_for(root: str, is_wanted: Callable[[str], bool]) -> set[str]:
    """Those of the wanted stems that a word or phrase with this root can start with."""
    listed = {root, *_SPELLINGS.get(root, ())}
    derived = [
        stem.removesuffix(other) + ending
        for stem in listed
        for ending, other in _ENDINGS_BY_LETTER.get(stem[-1:], ()) + _ENDINGS_BY_LETTER[""]
        if stem.endswith(other)
    ]
    return {
        stem
        for stem in (*listed, *derived)
        if is_wanted(stem) and (stem in listed or _derived(stem) in listed)
    }
