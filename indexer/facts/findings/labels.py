"""What titles, organ labels, specimen lines and the sentence before lend to a sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from chartsift.indexer.facts.findings.grouping.records import Group
from chartsift.indexer.facts.findings.statements import EXAMINATIONS, REPORTS, SPECIMENS, VERBS, Statement
from chartsift.indexer.facts.findings.words.lexicon import (
    CORE,
    IS,
    LESION,
    NOUN,
    PART,
    PLACE,
    SHOWS,
    SIDE,
    SITE,
    root_set,
)
from chartsift.indexer.facts.findings.words.lists import entries_of
from chartsift.indexer.facts.findings.words.other_things import HEADINGS, SHARED, Inside, conditions_in
from chartsift.indexer.facts.findings.words.sites import SITES, Site, find_sites, organs_among, organs_of
from chartsift.indexer.facts.findings.words.token import Token, roles_of, with_role
from chartsift.indexer.text.sentences import BULLET, Sentence
from chartsift.terminology.concepts import ConceptType

FOCAL = root_set(entries_of(REPORTS["focal"]))
_APART = frozenset(entries_of(REPORTS["apart"]))
_LISTS_OTHER_THINGS = SHARED | root_set(["screening"])
_TITLE_LABELS = root_set("exam examination study procedure operation technique".split())
_WHOLE_BODY = root_set("skin limb bone vessel muscle node soft joint hair nail".split())
_HEADING_WORDS = frozenset(roots[0] for roots in HEADINGS if len(roots) == 1)
_LISTS_PROBLEMS = ("assessment", "plan", "course")
_NO_THINGS = (ConceptType.PROCEDURE, ConceptType.ANATOMY)
_OPENING_SENTENCES = 4
_LONGEST_TITLE = 20
_REACH = 3
_LETTER = re.compile(r"[ \t]*(?i:(?:specimen|part|jar) #?([a-z]|\d\d?)\b|\(?([a-z]|\d\d?)[.):](?!\w))")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_LINE_END = re.compile(r"[ \t]*(?:[\r\n]|$)")
_LUNGS = SITES["lung"].with_parts | SITES["pleura"].with_parts | {SITES["chest"]}
_THORAX = frozenset().union(
    *(SITES[name].with_parts for name in ("chest", "heart", "aorta", "spine", "diaphragm", "trachea"))
)


class Place:
    """Words that say where, and the start of their sentence."""

    __slots__ = ("_copies", "start", "tokens")

    def __init__(self, tokens: list[Token], start: int) -> None:
        self.tokens, self.start = tokens, start
        self._copies: list[Token] | None = None

    def seen_from(self, start: int) -> list[Token]:
        """A later sentence gets the words without the context that they have in their own."""
        if start == self.start:
            return self.tokens
        if self._copies is None:
            self._copies = [
                Token(t.root, t.role, t.traits, t.start, t.end, t.folded, t.keys, ()) for t in self.tokens
            ]
        return self._copies


@dataclass(slots=True)
class Surroundings:
    labels: list[list[Token]]
    """The nearest first, and the title last."""
    is_loose: bool
    """Whether the nearest label is of an earlier sentence in running text, and so lends no disease its site."""
    before: Place | None
    """The organ that the sentence before was about."""
    in_chest: bool
    inside: Inside


def surroundings(
    text: str, sentences: Sequence[Sentence], statements: Sequence[Statement]
) -> Iterator[Surroundings]:
    reader = _LabelReader(text, sentences, statements)
    return map(reader.read, range(len(sentences)))


class _LabelReader:
    def __init__(self, text: str, sentences: Sequence[Sentence], statements: Sequence[Statement]) -> None:
        self._text, self._sentences, self._statements = text, sentences, statements
        self._title: Place | None = None
        self._title_follows = False
        self._labels: list[Place] = []
        """The outermost first."""
        self._over_lines = False
        """Whether the outermost label stands over lines of its own."""
        self._is_specimen = self._has_content = self._lists_other_things = False
        self._specimens: dict[str, Place] = {}
        self._before: Place | None = None
        self._before_at = 0
        self._left_thorax = False
        self._near_lungs: set[int] = set()
        for at, statement in enumerate(statements):
            if not _LUNGS.isdisjoint(statement.sites):
                self._near_lungs.update(range(at - _REACH, at + _REACH + 2))

    def read(self, at: int) -> Surroundings:
        (start, end, section), statement = self._sentences[at], self._statements[at]
        _, previous_end, previous_section = self._sentences[at - 1] if at else Sentence(0, 0, section)
        gap = self._text[previous_end:start]
        opens_line = not at or "\n" in gap or "\r" in gap
        is_line = opens_line and bool(_LINE_END.match(self._text, end, end + 80))
        is_label = bool(statement.label) and (statement.has_colon or (is_line and self._text[end - 1] != "."))
        if opens_line or section != previous_section:
            self._close(gap, start, section != previous_section, is_label)
        labels_title = statement.has_colon and is_label and statement.label[0].root in _TITLE_LABELS
        is_labelled, self._title_follows = (
            labels_title or self._title_follows,
            labels_title and statement.is_only_label,
        )
        if section == "course":
            self._title = None
        elif is_labelled or (is_line and at < _OPENING_SENTENCES and section not in _APART):
            self._read_title(statement, start, is_labelled)
        letter = _LETTER.match(self._text, start, end + 1) if opens_line else None
        name = (letter[1] or letter[2]).lower() if letter else ""
        if is_label and statement.names_place:
            self._open(at, name)
        elif name in self._specimens and not (name.isdigit() and statement.sites):
            self._labels, self._over_lines, self._is_specimen = [self._specimens[name]], True, True
        elif is_label and statement.has_colon and not self._is_specimen:
            self._labels, self._before = (
                self._labels[:1] if self._over_lines and self._has_outer(at) else [],
                None,
            )
        if is_label and statement.has_colon:
            self._lists_other_things = (
                statement.label[-1].root in _LISTS_OTHER_THINGS and len(conditions_in(statement.label)) == 0
            )
        self._has_content = not (is_label and statement.is_only_label)
        may_be_inside = is_label or self._lists_other_things or section == "immunizations"
        return self._surroundings(
            at, statement, start, section, self._inside(at, is_label) if may_be_inside else statement.inside
        )

    def _has_outer(self, at: int) -> bool:
        """A label such as "Size:" divides what an organ's label opened, and "Impression:" ends it."""
        return self._statements[at].label[-1].root not in _HEADING_WORDS

    def _close(self, gap: str, start: int, is_new_section: bool, is_label: bool) -> None:
        """End the labels that a new line or section ends."""
        is_blank = bool(_BLANK_LINE.search(gap))
        has_bullet = bool(BULLET.match(self._text, start))
        is_item = has_bullet or gap.endswith((" ", "\t"))
        if is_blank or is_new_section or has_bullet:
            self._before = None
        if not self._has_content and not is_label:
            return
        if is_new_section or is_blank or not is_item:
            self._lists_other_things = False
        if self._is_specimen and (not self._has_content or is_item or not (is_new_section or is_blank)):
            return
        if (is_blank and self._has_content) or (
            is_new_section and (self._has_content or not self._is_specimen)
        ):
            self._labels, self._over_lines, self._is_specimen = [], False, False
        elif not is_item and not is_label:
            self._labels = self._labels[:1] if self._over_lines else []

    def _open(self, at: int, name: str) -> None:
        statement, start = self._statements[at], self._sentences[at].start
        roots = {token.root for token in statement.label}
        place = Place(with_role(statement.label, PLACE), start)
        self._before = None
        is_specimen = bool(roots & SPECIMENS) or name.isalpha()
        if (
            not statement.has_colon
            and roles_of(statement.label) & CORE
            and not roots & (EXAMINATIONS | SPECIMENS)
        ):
            return
        if is_specimen and name:
            self._specimens[name] = place
        outer = self._labels[0] if self._labels else None
        if outer and not name and _divides(outer, place):
            self._labels = [outer, place]
        else:
            self._labels, self._over_lines, self._is_specimen = [place], statement.is_only_label, is_specimen

    def _read_title(self, statement: Statement, start: int, is_labelled: bool) -> None:
        """A title opens the note, or follows a label such as "EXAM:"."""
        tokens = statement.tokens
        stands_alone = not statement.has_colon or statement.is_only_label
        if not (is_labelled or stands_alone) or len(tokens) > _LONGEST_TITLE or statement.roles & VERBS:
            return
        kinds = {token.root for token in tokens} & EXAMINATIONS
        if not kinds - _TITLE_LABELS:
            return
        if not is_labelled and conditions_in([token for token in tokens if token.root not in kinds]):
            return
        # Of several organs or both sides, a title cannot say which a finding is in.
        place = with_role(tokens, PLACE)
        organs, sides = organs_of(place), {token.root for token in place if token.role == SIDE}
        is_one = bool(organs) and all(organ.overlaps(organs[0]) for organ in organs)
        wanted = (SITE | PART if is_one else 0) | (SIDE if sides in ({"left"}, {"right"}) else 0)
        named = {place[at] for match in find_sites([t.root for t in place]) for at in match.positions}
        self._title = Place([t for t in place if t.role & wanted and (t.role == SIDE or t in named)], start)

    def _surroundings(
        self, at: int, statement: Statement, start: int, section: str, inside: Inside
    ) -> Surroundings:
        labels, is_loose = [], False
        if self._labels:
            is_loose = self._labels[-1].start != start and not (self._over_lines or self._is_specimen)
            for label in reversed(self._labels):
                labels.append(label.seen_from(start))
        if self._title and self._title.tokens and section not in _APART:
            labels.append(self._title.seen_from(start))
        before = self._before if at - self._before_at <= _REACH else None
        if statement.sites and (organs := _without_tissues(statement.sites)):
            self._left_thorax = _THORAX.isdisjoint(organs)
            self._before, self._before_at = _subject(statement.groups, start), at
        in_chest = not self._left_thorax and at in self._near_lungs
        return Surroundings(labels, is_loose, before, in_chest, inside)

    def _inside(self, at: int, is_label: bool) -> Inside:
        """The words of a bare heading, and the diseases in a list of vaccines."""
        statement, (start, end, section) = self._statements[at], self._sentences[at]
        words: list[Token] = []
        if is_label and (statement.has_colon or self._text[start] == "#" or self._text[start:end].isupper()):
            is_empty = self._text[end - 1] == ":" and section not in _LISTS_PROBLEMS and self._is_empty(at)
            if is_empty or _is_heading(statement.label):
                words += with_role(statement.label, CORE)
        if (self._lists_other_things or section == "immunizations") and not statement.roles & (IS | SHOWS):
            words += conditions_in(statement.tokens)
        return statement.inside | dict.fromkeys(words, frozenset()) if words else statement.inside

    def _is_empty(self, at: int) -> bool:
        """Whether a label has nothing under it, as on a form that was not filled in."""
        if BULLET.match(self._text, self._sentences[at].start):
            return False
        if at + 1 == len(self._sentences):
            return True
        return (
            self._statements[at + 1].has_colon
            and not BULLET.match(self._text, self._sentences[at + 1].start)
            and not self._statements[at].names_place
        )


def _without_tissues(sites: list[Site]) -> list[Site]:
    return [site for site in sites if not site.is_tissue]


def _is_heading(label: list[Token]) -> bool:
    """As "Allergies" and "Past surgeries" are, and "Head injury" and "Latex allergy" are not."""
    roots = tuple([token.root for token in label])
    if roots in HEADINGS:
        return True
    if roots[-1:] not in HEADINGS:
        return False
    is_specific = any(token.role & (SIDE | SITE | LESION) or token.names for token in label[:-1])
    return not is_specific and not any(name.before for name in label[-1].names)


def _divides(outer: Place, inner: Place) -> bool:
    """Whether a label names a side or part of what the label before it names."""
    if roles_of(outer.tokens) & roles_of(inner.tokens) & SIDE:
        return False
    theirs, own = organs_of(outer.tokens), organs_of(inner.tokens)
    if not own:
        return not any(token.root in _WHOLE_BODY for token in inner.tokens)
    return not theirs or any(
        organ is not other and other in organ.wholes for organ in own for other in theirs
    )


def _subject(groups: list[Group], start: int) -> Place | None:
    """The one organ that a sentence speaks of, if it names no finding there."""
    first: Group | None = None
    own: set[Site] = set()
    for group in groups:
        if group.sites and (organs := organs_among(group.sites)):
            if first is None:
                if any(map(_is_thing, group.tokens)):
                    return None
                first, own = group, set(organs)
            elif set(organs) != own:
                return None
    return Place(first.place(), start) if first else None


def _is_thing(token: Token) -> bool:
    """A finding, a device or a drug. An examination is still only of its organ."""
    if token.role != NOUN:
        return token.role == LESION
    return token.root not in EXAMINATIONS and any(name.concept.type not in _NO_THINGS for name in token.names)
