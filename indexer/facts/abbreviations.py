"""What each abbreviation in a note stands for.

A definition in the note decides. Otherwise each sense starts from its prior, and gains from the clues around the
abbreviation and from its long form elsewhere in the note. The note's other uses of the abbreviation settle a doubt.
"""

import re
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from itertools import chain, compress
from math import prod
from operator import attrgetter
from typing import NamedTuple

from chartsift.core.memo import Memo
from chartsift.core.stems import stem
from chartsift.core.words import fold
from chartsift.terminology.concepts import Abbreviation, Sense, name_key, short_key, stems_of
from chartsift.terminology.terminology import Terminology

# How many times likelier a clue makes its sense.
_NEXT_WORD = 2000.0
_ADJACENT = 100.0
_LETTER_CASE = 10.0
_IN_SENTENCE = 20.0
_NEARBY = 5.0
_TOPIC_IN_SENTENCE = 8.0
_TOPIC_NEARBY = 2.0
_LONG_FORM_IN_NOTE = 50.0
_MOST_CLUES = 3
# Weights against the senses, whose priors sum to 1.
_WORD_AMONG_CAPITALS = 1.0
_GRAMMAR_WORD_AMONG_CAPITALS = 10.0

_SURE = 0.85
_POSSIBLE = 0.1
_LEAST_UNLISTED = 0.01
_SENTENCE_REACH = 120
_NEARBY_REACH = 300
_DEFINITION_REACH = 100
_LONGEST = 12

_TOKEN = re.compile(r"(?:[A-Za-z]\.){2,6}(?!\w)|[^\W_]+(?:[-/&][^\W_]+){0,3}(?:['’][a-zA-Z]+)?")
_PART = re.compile(r"[^\W_]+")
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_WORD_BEFORE = re.compile(r"([^\W_]+|%)[ \t/-]{0,2}$")
_WORD_AFTER = re.compile(r"[ \t/-]{0,2}([^\W_]+)")
_NUMBER_AFTER = re.compile(r"[ \t]{0,3}(?:[-:=<>~#]|of|is|was)?[ \t]{0,3}\.?\d")
_HEADING_BEFORE = re.compile(r"(?:^|\n|[.!?] )[ \t*#-]*$")
_HEADING_AFTER = re.compile(r"[ \t]*(?::|[-–—] |\r?\n)")
_NAME_AFTER = re.compile(r"\. ?[A-Z][A-Za-z']")
_YEAR = re.compile(r"19\d\d|20(?!00)\d\d")
_STATES = frozenset("ak ar ca co ct ga hi ia id la md mi ms nc or pa tn tx va vt".split())
_TOWN_BEFORE = re.compile(r"(\b(?:from|in|near|to) )?((?:[A-Z][a-z]+\.? ){0,2}[A-Z][a-z]+), $")
_RELATIVE = re.compile(
    r"(?i)\b(aunt|brother|dad|daughter|father|grand\w+|mom|mother|parent|sister|son|uncle)s?$"
)
_ZIP_CODE = re.compile(r" +\d{5}\b")
_BRACKETED = re.compile(r"\(([A-Za-z][A-Za-z\d&/-]{1,8})\)")
_LONG_FORM_AFTER = re.compile(r" ?\(([A-Za-z][A-Za-z '’-]{5,80})\)")
_LAYOUT = frozenset({"_:", "_#", "#_"})
_GRAMMAR_WORDS = frozenset("all as be he or us".split())
_IDIOMS = frozenset(("at all", "after all", "above all", "to be"))
_SKIPPED_IN_DEFINITION = frozenset("a an and for in of on the to with".split())


class ResolvedAbbreviation(NamedTuple):
    start: int
    end: int
    senses: tuple[Sense, ...]
    """The one sense if it is sure, and else the possible ones, the likeliest first."""
    sure: bool


def resolve_abbreviations(text: str, terminology: Terminology) -> list[ResolvedAbbreviation]:
    """In order and without overlaps. An abbreviation that means none of its listed senses here is left out."""
    note = _Note(text, terminology)
    found: list[ResolvedAbbreviation] = []
    for key, spans in note.uses().items():
        found += note.resolved(key, spans)
    return sorted(found, key=lambda each: each.start)


class _Surroundings(NamedTuple):
    adjacent: set[str]
    sentence: set[str]
    nearby: set[str]


class _Run(NamedTuple):
    """What stands between two spaces."""

    stems: tuple[str, ...]
    candidates: tuple[tuple[str, int, int, bool], ...]
    """Those of `_candidates` that are listed abbreviations, or that a note could define."""


class _Note:
    def __init__(self, text: str, terminology: Terminology) -> None:
        self._text, self._terminology = text, terminology
        self._known = terminology.abbreviations
        self._run_of = _runs_of(terminology).__getitem__
        self._spaced = f" {text} ".replace("\n", " ")
        self._written = self._spaced.split(" ")
        self._runs = list(map(self._run_of, self._written))
        self._definitions: dict[str, list[tuple[int, Sense]]] = defaultdict(list)
        self._spelled: dict[Sense, bool] = {}
        for match in _BRACKETED.finditer(text):
            short = match[1].removesuffix("s")
            before = text[max(0, match.start() - _DEFINITION_REACH) : match.start()]
            if sum(map(str.isupper, short)) > 1 and (long_form := _spelled_out(short, before)):
                self._define(short_key(short), match.start(), long_form)

    def uses(self) -> dict[str, list[tuple[int, int]]]:
        """The spans of each abbreviation, by its `short_key`."""
        found, at = defaultdict(list), 0
        for written in compress(self._written, map(attrgetter("candidates"), self._runs)):
            at = self._spaced.find(f" {written} ", at)
            taken = 0
            for key, start, end, is_whole in self._run_of(written).candidates:
                if start >= taken and (key in self._known or key in self._definitions):
                    found[key].append((at + start, at + end))
                    taken = end if is_whole else taken
            at += len(written) + 1
        return found

    def resolved(self, key: str, spans: list[tuple[int, int]]) -> Iterator[ResolvedAbbreviation]:
        abbreviation = self._known.get(key)
        shares: dict[tuple[int, int], list[tuple[float, Sense]]] = {}
        for start, end in spans:
            if key in _STATES and self._is_in_address(start, end):
                continue
            if defined := self._defined(key, start, end):
                yield ResolvedAbbreviation(start, end, (defined,), True)
            elif abbreviation and abbreviation.senses[0].prior >= 1 and not abbreviation.needs_capitals:
                yield ResolvedAbbreviation(start, end, abbreviation.senses[:1], True)
            elif abbreviation:
                shares[start, end] = self._shares(abbreviation, start, end)
        # A heading or a measurement says nothing of what the same letters mean in prose.
        settled = {
            sense
            for span, ((share, sense), *_) in shares.items()
            if share >= _SURE and sense.long_form and not self._adjacent(*span) & _LAYOUT & {*sense.clues}
        }
        for (start, end), each in shares.items():
            possible = tuple(sense for share, sense in each if share >= _POSSIBLE and sense.long_form)
            if each[0][0] >= _SURE and possible[:1] == (each[0][1],):
                yield ResolvedAbbreviation(start, end, possible[:1], True)
            elif len(settled) == 1 and settled <= {*possible} and each[0][1].long_form:
                yield ResolvedAbbreviation(start, end, tuple(settled), True)
            elif possible and each[0][0] < _SURE:
                yield ResolvedAbbreviation(start, end, possible, False)

    def _is_in_address(self, start: int, end: int) -> bool:
        """As in "lives in Flint, MI" and "Fresno, CA 93650", but not "CAD in Mother, MI in Father"."""
        town = _TOWN_BEFORE.search(self._text, max(0, start - 50), start)
        if not town or _RELATIVE.search(town[2]) or self._terminology.lookup(town[2]):
            return False
        return bool(town[1] or _ZIP_CODE.match(self._text, end))

    def _as_plain_word(self, abbreviation: Abbreviation, start: int, end: int) -> float:
        """The weight of "ALL" being "all", which it may be where the words around are in capitals too."""
        if not abbreviation.needs_capitals:
            return 0
        before = _WORD_BEFORE.search(self._text, max(0, start - 20), start)
        after = _WORD_AFTER.match(self._text, end, end + 20)
        words = [match[1] for match in (before, after) if match and match[1].isalpha()]
        is_among_capitals = all(map(str.isupper, words)) and any(
            (known := self._known.get(word.lower())) is None or known.needs_capitals for word in words
        )
        is_idiom = before is not None and f"{before[1]} {abbreviation.written}".lower() in _IDIOMS
        if is_idiom and is_among_capitals:
            return _NEXT_WORD
        if after and abbreviation.written.lower() in _GRAMMAR_WORDS:
            return _GRAMMAR_WORD_AMONG_CAPITALS * is_among_capitals
        return _WORD_AMONG_CAPITALS * is_among_capitals

    def _define(self, key: str, position: int, long_form: str) -> None:
        concept = self._terminology.lookup(long_form)
        # "Positive (PE)" holds the letters by chance.
        if concept or " " in long_form:
            sense = Sense(long_form, concept.key if concept else None, 1.0)
            insort(self._definitions[key], (position, sense), key=lambda each: each[0])

    def _defined(self, key: str, start: int, end: int) -> Sense | None:
        """By the last definition before it, as in "pleural effusion (PE)" or "PE (pleural effusion)"."""
        written = self._text[start:end]
        after = _LONG_FORM_AFTER.match(self._text, end)
        if after and _spelled_out(written, after[1]) == after[1]:
            self._define(key, start, after[1])
        definitions = self._definitions.get(key, [])
        count = bisect_right(definitions, start, key=lambda each: each[0])
        if not count or sum(map(str.isupper, written)) < 2:
            return None
        # The heading "PE:" and the "MG" of a dose keep their meaning.
        senses = self._known[key].senses if key in self._known else ()
        layout = self._adjacent(start, end) & {"_:", "#_"}
        return None if any(layout & {*sense.clues} for sense in senses) else definitions[count - 1][1]

    def _shares(self, abbreviation: Abbreviation, start: int, end: int) -> list[tuple[float, Sense]]:
        around = self._surroundings(start, end)
        for sense in abbreviation.senses if "#_" in around.adjacent else ():
            if not sense.long_form and "#_" in sense.clues:
                return [(1.0, sense)]
        weights = [
            sense.prior * _support(sense, around) * (_LONG_FORM_IN_NOTE if self._spells_out(sense) else 1)
            for sense in abbreviation.senses
        ]
        unlisted = max(_LEAST_UNLISTED, 1 - sum(sense.prior for sense in abbreviation.senses))
        total = sum(weights) + unlisted + self._as_plain_word(abbreviation, start, end)
        shares = [(weight / total, sense) for weight, sense in zip(weights, abbreviation.senses, strict=True)]
        return sorted(shares, key=lambda each: -each[0])

    def _surroundings(self, start: int, end: int) -> _Surroundings:
        text = self._text
        before = _SENTENCE_END.split(text[max(0, start - _SENTENCE_REACH) : start])[-1]
        after = _SENTENCE_END.split(text[end : end + _SENTENCE_REACH], maxsplit=1)[0]
        nearby = f"{text[max(0, start - _NEARBY_REACH) : start]} {text[end : end + _NEARBY_REACH]}"
        return _Surroundings(
            self._adjacent(start, end), self._stem_set(f"{before} {after}"), self._stem_set(nearby)
        )

    def _stem_set(self, text: str) -> set[str]:
        return set(chain.from_iterable(map(_STEMS_OF, map(self._run_of, text.split()))))

    def _adjacent(self, start: int, end: int) -> set[str]:
        text = self._text
        found = {"=" + text[start:end]}
        if before := _WORD_BEFORE.search(text, max(0, start - 20), start):
            found.add(
                "#_"
                if before[1].isdigit() and not _YEAR.fullmatch(before[1])
                else stem(fold(before[1])) + "_"
            )
        if after := _WORD_AFTER.match(text, end, end + 20):
            found.add("_" + stem(fold(after[1])))
        if _NUMBER_AFTER.match(text, end):
            found.add("_#")
        if _NAME_AFTER.match(text, end) and (
            _HEADING_BEFORE.search(text, max(0, start - 8), start) or (before and before[1].isupper())
        ):
            found.add("_.")
        if self._is_heading(start, end):
            found.add("_:")
        return found

    def _is_heading(self, start: int, end: int) -> bool:
        text = self._text
        return bool(
            _HEADING_AFTER.match(text, end) and _HEADING_BEFORE.search(text, max(0, start - 8), start)
        )

    def _spells_out(self, sense: Sense) -> bool:
        """Whether the note also has the sense in words. A single word, such as "patient", proves nothing."""
        if sense not in self._spelled:
            names = self._terminology.concept(sense.key).names if sense.key else (sense.long_form,)
            self._spelled[sense] = any(f" {key} " in self._stems for key in _long_keys(names))
        return self._spelled[sense]

    @cached_property
    def _stems(self) -> str:
        return f" {' '.join(chain.from_iterable(map(_STEMS_OF, self._runs)))} "


def _support(sense: Sense, around: _Surroundings) -> float:
    clues, topic = _clue_sets(sense.clues)
    weight = prod(map(_adjacent_weight, clues & around.adjacent))
    for words, in_sentence, nearby in (
        (clues, _IN_SENTENCE, _NEARBY),
        (topic, _TOPIC_IN_SENTENCE, _TOPIC_NEARBY),
    ):
        close = min(_MOST_CLUES, len(words & around.sentence))
        weight *= in_sentence**close * nearby ** (min(_MOST_CLUES, len(words & around.nearby)) - close)
    return weight


def _adjacent_weight(clue: str) -> float:
    """The next word, as in "PE tubes", tells more than the one before. So does a number before a unit."""
    if clue.startswith("="):
        return _LETTER_CASE
    return _NEXT_WORD if clue == "#_" or (clue.startswith("_") and clue != "_#") else _ADJACENT


def _spelled_out(short: str, before: str) -> str | None:
    """The last words, if each starts with a letter of the abbreviation and they hold the rest of them in order."""
    letters = [letter for letter in short.lower() if letter.isalnum()]
    phrase = re.split(r"[.,;:()\n]", before)[-1].rstrip()
    words = list(_PART.finditer(phrase))
    for count in range(1, min(len(words), len(letters) + 3) + 1):
        taken = [word[0].lower() for word in words[-count:]]
        if (
            taken[0] not in _SKIPPED_IN_DEFINITION
            and len(" ".join(taken)) > 2 * len(letters)
            and _spell(letters, taken)
        ):
            return phrase[words[-count].start() :]
    return None


def _spell(letters: list[str], words: list[str]) -> bool:
    used = {0}
    for word in words:
        reached = set(used) if word in _SKIPPED_IN_DEFINITION or word == "s" else set()
        for count in used:
            if count < len(letters) and word[0] == letters[count]:
                rest = iter(word[1:])
                reached.add(count := count + 1)
                while count < len(letters) and letters[count] in rest:
                    reached.add(count := count + 1)
        used = reached
    return len(letters) in used


@lru_cache(maxsize=4)
def _runs_of(terminology: Terminology) -> Memo[_Run]:
    return Memo(partial(_read_run, terminology))


def _read_run(terminology: Terminology, run: str) -> _Run:
    known, word = terminology.abbreviations, run.rstrip(".,:;)")
    if word != run and word.isalnum():
        return _runs_of(terminology)[word]
    is_plain = run.isdigit() or (run.isalpha() and run[1:].islower())
    if is_plain and run.isascii() and run.lower() not in known:
        return _Run(tuple(stems_of(run)), ())
    candidates = [
        (key, token.start() + start, token.start() + end, is_whole)
        for token in _TOKEN.finditer(run)
        for key, start, end, is_whole in _candidates(token[0])
        if _is_use(known.get(key), key, token[0][start:end])
    ]
    return _Run(tuple(stems_of(run)), tuple(candidates))


def _is_use(abbreviation: Abbreviation | None, key: str, written: str) -> bool:
    if abbreviation is None:
        return sum(map(str.isupper, written)) > 1
    if "-" in written and "-" not in abbreviation.written:
        return False
    if abbreviation.needs_capitals:
        return written.removesuffix("s").isupper() and len(written.removesuffix("s")) == len(key)
    return not any(not sense.long_form and "=" + written in sense.clues for sense in abbreviation.senses)


def _candidates(token: str) -> tuple[tuple[str, int, int, bool], ...]:
    """The keys to try, each with its offsets and whether it is the whole token, which goes before its parts."""
    whole = token[:-2] if token.endswith(("'s", "’s")) else token
    if "'" in whole or "’" in whole:
        return ()
    parts = [match.span() for match in _PART.finditer(whole)]
    found = []
    for start, end in [(0, len(whole)), *(parts if len(parts) > 1 and "." not in whole else ())]:
        written = whole[start:end]
        # A lone letter in "C-section" or "L-spine" is no abbreviation of its own.
        if len(written) <= _LONGEST and (len(written) > 1 or written == whole):
            is_plural = written.endswith("s") and len(written) > 2 and written[:-1].isupper()
            found.append((short_key(written[:-1] if is_plural else written), start, end, written == whole))
    return tuple(found)


@lru_cache(maxsize=5_000)
def _clue_sets(clues: tuple[str, ...]) -> tuple[frozenset[str], frozenset[str]]:
    topic = frozenset(clue[1:] for clue in clues if clue.startswith("~"))
    return frozenset(clue for clue in clues if not clue.startswith("~")), topic


@lru_cache(maxsize=5_000)
def _long_keys(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name_key(name) for name in names if len(stems_of(name)) > 1 or len(name) > 9)


_STEMS_OF = attrgetter("stems")
