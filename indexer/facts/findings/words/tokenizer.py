"""A sentence as tokens: its words with abbreviations spelled out, each with its root, role and names."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from chartsift.indexer.facts.abbreviations import ResolvedAbbreviation
from chartsift.indexer.facts.findings.words.lexicon import (
    ADJECTIVE,
    CORE,
    IN,
    IS,
    LIGHT,
    LINK,
    NEAR,
    NOUN,
    NUMBER,
    OF,
    PHRASES,
    SIDE,
    SKIP,
    WORDS,
    Reading,
    role_by_form,
)
from chartsift.indexer.facts.findings.words.neighbours import SIDE_LETTERS, settle
from chartsift.indexer.facts.findings.words.pieces import NO_STEMS, SIDES, Piece, Pieces, Run
from chartsift.indexer.facts.findings.words.token import NameEnd, Token, roles_of
from chartsift.indexer.facts.findings.words.traits import new_token, read_as
from chartsift.terminology.concepts import Concept, ConceptType
from chartsift.terminology.terminology import Terminology

_ITEM_NUMBER = re.compile(r"\d\d?[.)]\s")
_NAME_REACH = 3
_ANATOMY = ConceptType.ANATOMY
_THINGS = (ConceptType.DRUG, ConceptType.DEVICE, ConceptType.ORGANISM)
_NO_JOINTS: set[int] = set()

_Leading = dict[Token, list[Token]]
"""For a word or phrase with several roots, the tokens that go before its last."""


class Tokenizer:
    def __init__(self, terminology: Terminology) -> None:
        self._terminology = terminology
        self._pieces = Pieces(terminology)

    def tokens(
        self, sentence: str, abbreviations: Sequence[ResolvedAbbreviation], offset: int = 0
    ) -> list[Token]:
        """Of a sentence that starts at `offset` in its note. `abbreviations` are those that start in it."""
        tokens, stems, starts, notable = self._scan(sentence, abbreviations, offset)
        names: list[tuple[int, int, str]] = []
        for at in starts:
            names += self._terminology.matches_of_several(stems, at)
        unfinished = []
        for at, piece in notable:
            if piece.name:
                names.append((at, at + 1, piece.name))
            if piece.needs_more:
                unfinished.append((at, piece))
        if unfinished:
            names += self._abbreviated_names(stems, unfinished, names)
            starts = sorted(starts + [at for at, _ in unfinished])
        leading: _Leading = {}
        joints = _read_phrases(tokens, stems, starts, leading) if starts else _NO_JOINTS
        if sentence[:1].isdigit() and len(tokens) > 1 and _ITEM_NUMBER.match(sentence):
            tokens[0].role = SKIP
        for at, piece in notable:
            if piece.is_unsettled and tokens[at].role != SKIP and tokens[at].root == piece.root:
                settle(sentence, offset, tokens, at)
        for first, after, key in names:
            cuts_a_phrase = after in joints or first in joints  # as "volumes are low" does "low normal"
            if not cuts_a_phrase and (not first or stems[first - 1] != "non"):
                words = _flattened(tokens[first:after], leading) if leading else tokens[first:after]
                _add_name(self._terminology.concept(key), words)
        return [token for token in (_flattened(tokens, leading) if leading else tokens) if token.role != SKIP]

    def _scan(
        self, sentence: str, abbreviations: Sequence[ResolvedAbbreviation], offset: int
    ) -> tuple[list[Token], list[str], list[int], list[tuple[int, Piece]]]:
        """A token and a stem for each piece, where a longer name or phrase may start, and the notable pieces."""
        tokens: list[Token] = []
        stems: list[str] = []
        starts: list[int] = []
        notable: list[tuple[int, Piece]] = []
        waiting = (
            [each for each in reversed(abbreviations) if not _is_read_here(sentence, each, offset)]
            if abbreviations
            else None
        )
        runs, at, continuations = self._pieces.runs, offset, NO_STEMS
        for written in sentence.split(" "):
            run, end = runs[written], at + len(written)
            if waiting and waiting[-1].start < end:
                run = self._spelled_out(written, run, at, waiting)
            for first, after, piece in run:
                if piece.stem in continuations:
                    starts.append(len(stems) - 1)
                if piece.is_notable:
                    notable.append((len(stems), piece))
                continuations = piece.continuations
                stems.append(piece.stem)
                tokens.append(
                    Token(
                        piece.root,
                        piece.role,
                        piece.traits,
                        at + first,
                        at + after,
                        piece.folded,
                        piece.keys,
                        piece.denies,
                    )
                )
            at = end + 1
        return tokens, stems, starts, notable

    def _spelled_out(self, written: str, run: Run, at: int, waiting: list[ResolvedAbbreviation]) -> Run:
        """A run with the words of its abbreviations, which it takes from the end of `waiting`."""
        starting = {}
        while waiting and waiting[-1].start < at + len(written):
            found = waiting.pop()
            starting[found.start - at] = found
        pieces, done = [], 0
        for first, after, piece in run:
            if first < done:
                continue
            if first in starting and starting[first].end >= at + after:
                _, end, senses, sure = starting[first]
                done = min(end - at, len(written))
                for each in self._pieces.of_abbreviation(written[first:done], senses, sure):
                    pieces.append((first, done, each))
            else:
                pieces.append((first, after, piece))
        return tuple(pieces)

    def _abbreviated_names(
        self, stems: list[str], unfinished: list[tuple[int, Piece]], known: list[tuple[int, int, str]]
    ) -> list[tuple[int, int, str]]:
        """The names that only the letters of an abbreviation or a hyphenated word give."""
        names = [name for name in self._names_as_written(stems, unfinished) if name not in known]
        for at, piece in unfinished:
            if (
                piece.concept
                and (name := (at + 1 - piece.length, at + 1, piece.concept)) not in known
                and name not in names
            ):
                names.append(name)
        return names

    def _names_as_written(
        self, stems: list[str], unfinished: list[tuple[int, Piece]]
    ) -> Iterator[tuple[int, int, str]]:
        """Names that have an abbreviation in them, as "ACE inhibitor" does."""
        for last, piece in unfinished:
            if piece.letters:
                first = last + 1 - piece.length
                start = max(0, first - _NAME_REACH)
                written = [*stems[start:first], *piece.letters, *stems[last + 1 : last + 1 + _NAME_REACH]]
                own_start, own_end = first - start, first - start + len(piece.letters)
                for begin in range(own_start + 1):
                    for _, end, key in self._terminology.matches_of_several(written, begin):
                        if end >= own_end and end - begin > len(piece.letters):
                            yield start + begin, last + 1 + end - own_end, key


@lru_cache(maxsize=4)
def tokenizer(terminology: Terminology) -> Tokenizer:
    return Tokenizer(terminology)


def _is_read_here(sentence: str, found: ResolvedAbbreviation, offset: int) -> bool:
    start = found.start - offset
    written = sentence[start : found.end - offset].lower()
    role = WORDS[written][0][1]
    return (
        written in SIDE_LETTERS
        or (written == "all" and sentence.endswith("AT ", 0, start))
        or (role == SIDE and not found.sure)
        or (role == NUMBER and sentence[start].islower())
    )


def _read_phrases(tokens: list[Token], stems: list[str], starts: list[int], leading: _Leading) -> set[int]:
    """Gives the positions of each phrase's words but its first."""
    joints: set[int] = set()
    done = 0
    for at in starts:
        if at >= done:
            done = _read_phrase(tokens, stems, at, leading)
            if done > at + 1:
                joints.update(range(at + 1, done))
    return joints


def _read_phrase(tokens: list[Token], stems: list[str], at: int, leading: _Leading) -> int:
    """Read the listed phrase that starts here, or else the one word. Gives its end."""
    if (
        stems[at] in SIDES
        and stems[at + 1 : at + 2] in ([">"], ["<"])
        and SIDES.intersection(stems[at + 2 : at + 3])
    ):
        _give(WORDS["bilateral"], tokens[at : at + 3], leading)  # "L>R"
        return at + 3
    following = stems[at + 1] if at + 1 < len(stems) else ""
    for phrase, reading in PHRASES.get(stems[at], ()):
        if phrase[1] == following and stems[at : at + len(phrase)] == phrase:
            _give(reading, tokens[at : at + len(phrase)], leading)
            return at + len(phrase)
    if len(reading := WORDS[stems[at]]) > 1:
        _give(reading, [tokens[at]], leading)
    return at + 1


def _give(reading: Reading, tokens: list[Token], leading: _Leading) -> None:
    """The last token takes the last root. Any other roots get new tokens, which `leading` puts before it."""
    last, start = tokens[-1], tokens[0].start
    for token in tokens[:-1]:
        token.role, last.keys = SKIP, last.keys + token.keys
    own = [new_token(root, role, start, last.end, last.folded) for root, role in reading[:-1]]
    if own:
        leading[last] = own
    last.start, (root, role) = start, reading[-1]
    read_as(last, root, role_by_form(last.folded, role) if role & CORE else role)


def _flattened(tokens: list[Token], leading: _Leading) -> list[Token]:
    found: list[Token] = []
    for token in tokens:
        if token in leading:
            found += leading[token]
        found.append(token)
    return found


def _add_name(concept: Concept, tokens: list[Token]) -> None:
    if len(tokens) > 1:
        if tokens[0].role == NEAR:
            tokens[0].role = LIGHT
        if roles_of(tokens) & LINK and not (tokens := _without_links(tokens)):
            return
    last = tokens.pop()
    if last.role & LINK or last.root in ("meet", "broken"):
        return
    if concept.type is _ANATOMY and not (last.role | roles_of(tokens)) & CORE:
        return
    if last.role == ADJECTIVE and concept.type in _THINGS:
        last.role = NOUN
    last.names += (NameEnd(concept, tuple(tokens)),)


def _without_links(tokens: list[Token]) -> list[Token]:
    """A name holds its words together, but "pain in" or "on insulin" must not swallow the link at its edge."""
    words = [token for token in tokens if not token.role & LINK]
    for token in tokens[tokens.index(words[0]) : tokens.index(words[-1])] if words else ():
        if token.folded in ("without", "no"):
            read_as(token, token.folded, LIGHT)
        elif token.role & LINK & ~(OF | IN | IS):
            token.role = SKIP
    return [token for token in tokens if not token.role & LINK]
