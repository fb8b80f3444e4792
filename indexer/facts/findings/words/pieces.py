"""What a written word or mark gives wherever it stands. It is worked out once, and kept."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from chartsift.core.memo import Memo
from chartsift.core.stems import stem
from chartsift.core.words import WORD, fold
from chartsift.indexer.facts.findings.words import keys
from chartsift.indexer.facts.findings.words.lexicon import (
    ADJECTIVE,
    AND,
    BREAK,
    COLON,
    COMMA,
    CORE,
    DISTINCT,
    LESION,
    LIGHT,
    LINK,
    NOUN,
    PART,
    PHRASES,
    SITE,
    SKIP,
    TO,
    WORDS,
    role_by_form,
    roots_of,
)
from chartsift.indexer.facts.findings.words.lists import lines_of, pairs_of
from chartsift.indexer.facts.findings.words.neighbours import is_unsettled
from chartsift.indexer.facts.findings.words.traits import TRAITS
from chartsift.terminology.concepts import Sense, short_key, stems_of
from chartsift.terminology.terminology import Terminology

# After these a hyphen makes no difference: "pre-eclampsia" is "preeclampsia", and no eclampsia.
_PREFIXES = """anti bi co de extra hemi hyper hypo infra inter intra micro macro multi neo over para peri pre pseudo
    re retro semi sub supra trans un under""".split()
_PIECE = re.compile(
    rf"(?:(?=[A-Za-z]{{2,6}}[-‐‑])(?i:{'|'.join(_PREFIXES)})[-‐‑](?=[^\W\d_]{{3}}))?(?:{WORD.pattern})"
    r"|[;()\[\]&|<>=—]|:(?!\d\d)|,(?!(?<=\d,)\d)|/(?!(?<=\d/)\d)(?:(?<=\w\w/)|(?=\w\w)|(?<!\w/))|[-–](?:[-–]+|(?<!\S.)(?!\S))"
)
_HYPHEN = re.compile("[-‐‑]")
_MARKS = {"/": AND, "&": AND, ";": BREAK, "|": BREAK, "<": SKIP, ">": SKIP} | dict.fromkeys(",()[]", COMMA)
_QUANTITY = re.compile(r"([\d.]+)(mm|cm|mg|mcg|ml|cc|kg|g|meq|mmol|mmhg)")
SIDES = frozenset(["l", "r", "left", "right"])
_LONGEST_LETTERS = 5
NO_STEMS: frozenset[str] = frozenset()


def _denials() -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for finding, word in pairs_of(lines_of("denials.txt")):
        found[stems_of(word)[0]] = found.get(stems_of(word)[0], ()) + roots_of(finding)
    return found


_DENIALS = _denials()


@dataclass(slots=True)
class Piece:
    """A word or mark, or one of the words that it stands for."""

    stem: str
    root: str
    role: int
    traits: int
    folded: str
    keys: tuple[str, ...] = ()
    denies: tuple[str, ...] = ()
    continuations: frozenset[str] = NO_STEMS
    """The stems that follow it in some name or listed phrase."""
    name: str = ""
    """The key of the concept that it names by itself."""
    is_unsettled: bool = False
    """Whether its meaning depends on its neighbours."""
    needs_more: bool = False
    """Whether it has several roots, or ends an abbreviation or a hyphenated word."""
    concept: str | None = None
    """Of the abbreviation or hyphenated word that ends here."""
    length: int = 1
    """How many pieces that has."""
    letters: tuple[str, ...] = ()
    """The stems of the abbreviation as it is written."""
    is_notable: bool = field(init=False)
    """Whether a sentence must come back to it."""

    def __post_init__(self) -> None:
        self.is_notable = bool(self.name) or self.is_unsettled or self.needs_more


Run = tuple[tuple[int, int, Piece], ...]
"""The pieces between two spaces, each after its offsets there."""


class Pieces:
    def __init__(self, terminology: Terminology) -> None:
        self._terminology = terminology
        self._continuations = Memo(self._continuations_of)
        self._pieces = Memo(self._pieces_of)
        self.runs = Memo(self._run)
        """No word spans a space, so what stands between spaces can be looked up whole."""
        self.of_abbreviation = lru_cache(maxsize=5_000)(self._pieces_of_abbreviation)

    def _run(self, written: str) -> Run:
        found = []
        for match in _PIECE.finditer(written):
            for piece in self._pieces[match[0]]:
                found.append((match.start(), match.end(), piece))
        return tuple(found)

    def _continuations_of(self, first: str) -> frozenset[str]:
        found = {name.split(" ", 2)[1] for name in self._terminology.names_starting(first) if name != first}
        for phrase, _ in PHRASES.get(first, ()):
            found.add(phrase[1])
        if first in SIDES:
            found.update("<>")
        return frozenset(found) if found else NO_STEMS

    def _word(self, folded: str, extra: tuple[str, ...] = ()) -> Piece:
        own = stem(folded)
        root, role = WORDS[own][-1]
        root = folded if folded in DISTINCT else root
        denies = _DENIALS.get(own, ())
        role = ADJECTIVE if denies else role_by_form(folded, role) if role & CORE else role
        return Piece(
            own,
            root,
            role,
            TRAITS.get(root, 0),
            folded,
            extra,
            denies,
            self._continuations[own],
            self._terminology.names_starting(own).get(own, ""),
            is_unsettled(folded) or (role == TO and own in PHRASES),
            len(WORDS[own]) > 1,
        )

    def _pieces_of(self, written: str) -> tuple[Piece, ...]:
        if not written[0].isalnum():
            return (Piece(written, written, _MARKS.get(written, COLON), 0, written),)
        folded = fold(written)
        if quantity := _QUANTITY.fullmatch(folded):
            return tuple(map(self._word, quantity.groups()))
        if _HYPHEN.search(written):  # the terminology may know the word only with its hyphen
            concept = None if self._terminology.lookup(folded) else self._terminology.lookup(written)
            return (replace(self._word(folded), needs_more=True, concept=concept.key if concept else None),)
        if meant := self._terminology.corrected(folded):
            return (
                self._word(meant, (keys.plain(stem(folded)), keys.misspelled(WORDS[stem(meant)][-1][0]))),
            )
        return (self._word(folded),)

    def _pieces_of_abbreviation(
        self, written: str, senses: tuple[Sense, ...], sure: bool
    ) -> tuple[Piece, ...]:
        is_plural = written[:-1].isupper() and written[-1] == "s"
        short = keys.abbreviation(short_key(written[:-1] if is_plural else written))
        letters = tuple(stems_of(written))
        if sure:
            words = [piece for each in _PIECE.findall(senses[0].long_form) for piece in self._pieces[each]]
            if words:
                last = replace(words[-1], keys=(short,), needs_more=True, concept=senses[0].key)
                return (*words[:-1], replace(last, length=len(words), letters=letters))
        maybe = tuple(keys.in_doubt(sense.key) for sense in senses if sense.key)
        word = self._word(fold(written), (short, *maybe))
        is_a_word = written[1:].islower() or len(written) > _LONGEST_LETTERS
        if word.role & (SITE | PART | LIGHT | LESION) or (is_a_word and not word.role & LINK):
            return (word,)
        return (
            Piece(
                short,
                short,
                NOUN,
                0,
                word.folded,
                maybe,
                is_unsettled=word.is_unsettled,
                needs_more=True,
                letters=letters,
            ),
        )
