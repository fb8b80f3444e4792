"""The things that a sentence's facts name, each with the words around it."""

import re
from dataclasses import dataclass

from chartsift.core.periods import Period
from chartsift.indexer.facts.findings.records import FindingWord
from chartsift.indexer.facts.findings.words import keys
from chartsift.indexer.facts.records import (
    HISTORICAL,
    HYPOTHETICAL,
    ONGOING,
    OTHER_PERSON,
    UNCERTAIN,
    Fact,
)
from chartsift.indexer.facts.summary.records import OPEN_KEY, Citation, Claim, Status, Topic
from chartsift.indexer.facts.summary.wording import (
    CONCEPT_PREFIX,
    PATTERNS,
    ROOTS,
    ConceptClasses,
    Heading,
)
from chartsift.terminology.concepts import Concept, ConceptType, stems_of

NOT_A_FACT = UNCERTAIN | HYPOTHETICAL | OTHER_PERSON
LONGEST_NAME = 60
_REACH = 120
_PLACES = (keys.site(()), "side_")
_CLAUSE_END = re.compile(r"[;:]|\b(?:but|however|although|so|while)\b")
_ITEM_START = re.compile(r"(?:^|[:,;]| -|\band)[\s\-*•·]*(?:\d{1,2}[.)]\s*)?$")
_ADJECTIVES = re.compile(r"(?: (?!and |with |for |but )[\w-]+){0,3} ?")
_SIDES = {
    "left": re.compile(r"\b(?:(?i:left|lt)|L|L[UL][LEQ])\b"),
    "right": re.compile(r"\b(?:(?i:right|rt)|R|R[UML][LEQ])\b"),
    "bilateral": re.compile(r"(?i)\b(?:bilateral(?:ly)?|both|b/l)\b"),
}
_NO_ROOTS = frozenset((*_SIDES, keys.LEFT, keys.RIGHT, keys.BILATERAL))
_SIDE_REACH, _LONGEST_ABBREVIATION = 30, 8
_PROSE = re.compile(r":|\b(?:is|are|was|were|be|consistent|near|found|show\w*|has|have)\b")
_BRACKETED = re.compile(r"\([^()]*\)")
_GAPS = (" ", "-", "")


@dataclass(slots=True)
class Line:
    """A sentence of a note, with its facts and the heading that it stands under."""

    note: str
    start: int
    end: int
    section: str
    facts: list[Fact]
    heading: Heading
    body: int
    """Where its text starts, after any heading of its own."""
    is_item: bool
    """It comes right after its heading, or is an item of a list."""
    day: int | None
    classes: ConceptClasses

    @property
    def text(self) -> str:
        return self.note[self.body : self.end]

    @property
    def is_medication_list(self) -> bool:
        """Whether it is part of a list of all that the patient takes."""
        is_listed = self.section == "medications" or (self.body > self.start and self.heading.of_all_drugs)
        return is_listed and not self.heading.of_some_drugs

    def cite(self, start: int, end: int, axes: int = 0) -> Citation:
        return Citation(self.start, self.end, self.section, start, end, int(axes))


class Phrase:
    """A name in a finding: a concept's, or with no concept the finding's own words."""

    __slots__ = ("_after", "_before", "_roots", "concept", "end", "fact", "line", "start")

    def __init__(self, line: Line, fact: Fact, start: int, end: int, concept: Concept | None = None) -> None:
        self.line = line
        self.fact = fact
        self.start = start
        self.end = end
        self.concept = concept
        self._roots: set[str] | None = None
        self._before: str | None = None
        self._after: str | None = None

    @property
    def written(self) -> str:
        return " ".join(self.line.note[self.start : self.end].split())

    @property
    def is_head(self) -> bool:
        return self.start <= self.fact.start < self.end

    @property
    def is_act(self) -> bool:
        """ "Nailing" and "clipping" share their stems, and so their concepts, with the nail and the clip."""
        return (
            self.written.endswith("ing")
            and self.concept is not None
            and not self.concept.name.endswith("ing")
        )

    @property
    def key(self) -> str:
        return (
            self.concept.key
            if self.concept
            else OPEN_KEY + " ".join(sorted(self.roots - ROOTS["vague_operations"] or self.roots))
        )

    @property
    def roots(self) -> set[str]:
        if self._roots is None:
            self._roots = set()
            for start, _, own in self.fact.words:
                if self.start <= start < self.end and own and own[0] not in _NO_ROOTS:
                    self._roots.add(own[0])
        return self._roots

    @property
    def before(self) -> str:
        """Its clause up to it, without what stands in closed brackets."""
        if self._before is None:
            text = self.line.note[max(self.line.body, self.start - _REACH) : self.start]
            self._before = _CLAUSE_END.split(_BRACKETED.sub("", text) if "(" in text else text)[-1]
        return self._before

    @property
    def rest(self) -> str:
        """Of its sentence."""
        return self.line.note[self.end : min(self.line.end, self.end + _REACH)]

    @property
    def after(self) -> str:
        if self._after is None:
            self._after = _CLAUSE_END.split(self.rest, 1)[0].lstrip()
        return self._after

    @property
    def opens_item(self) -> bool:
        """Whether it stands first in an item of a list."""
        start = max(self.line.body, self.start - _REACH)
        return bool(
            _ITEM_START.search(self.line.note[start : self.start][-12:] if self.start > start else "")
        )

    @property
    def ends_item(self) -> bool:
        """Whether its item of a list ends with it, as a sentence does not with its subject."""
        if self.line.note[self.end : self.end + 1] == ":":
            return False
        return not self.after or self.after[0] in ".,(-–" or self.after[0].isdigit()

    def directly_follows(self, wording: str) -> bool:
        """With at most an article and a few adjectives between."""
        at = self.follows(wording)
        return bool(at and _ADJECTIVES.fullmatch(self.before, at))

    def follows(self, wording: str) -> int:
        """Where the last such wording before it ends, or 0."""
        ends = PATTERNS[wording].ends(self.before)
        return ends[-1] if ends else 0

    def is_followed_by(self, wording: str) -> bool:
        return bool(PATTERNS[wording].match(self.after))

    def is_planned(self) -> bool:
        """Whether it is only spoken of: discussed, offered, scheduled or put off."""
        date, day = self.fact.stated_date, self.line.day
        if date and day and date.first > day:
            return True
        planned, done = self.follows("planned_before"), self.follows("done_before")
        if planned > done or self.is_followed_by("planned_after"):
            return True
        is_told = done or date or self.fact.axes & (HISTORICAL | ONGOING)
        return bool(
            PATTERNS["never_done"].match(self.after)
            or (not is_told and PATTERNS["came_to_nothing"].search(self.rest))
        )

    def qualified(self) -> "Phrase":
        """With the side, site and such that stand right before it."""
        start, note = self.start, self.line.note
        for word in sorted(self.fact.words, reverse=True):
            if self.line.body <= word.start < start:
                if note[word.end : start] not in _GAPS or not _qualifies(word):
                    break
                start = word.start
        return self if start == self.start else Phrase(self.line, self.fact, start, self.end, self.concept)

    def name(self) -> str:
        """As written, with an abbreviation spelled out."""
        concept, written, qualified, side = self.concept, self.written, self.qualified(), self.side
        full = written if qualified is self else qualified.written
        if concept is None:
            full = full[:LONGEST_NAME].rpartition(" ")[0] if len(full) > LONGEST_NAME else full
        elif len(full) > LONGEST_NAME or _PROSE.search(written):
            full = concept.name
        elif " " not in written and (long_form := self.line.classes.long_forms[written].get(concept.key)):
            full = f"{full.removesuffix(written)}{long_form} ({written})"
        elif self.fact.concept == concept.key and not _is_on_a_word(concept, self.fact):
            full = concept.name  # its head is only a part of its name
        if full.isupper() and len(full) > _LONGEST_ABBREVIATION:
            full = full.lower()
        if not side or any(pattern.search(full) for pattern in _SIDES.values()):
            return full
        is_eponym = not full.partition(" ")[0].istitle() or (
            self.concept and full[:4] in " ".join(self.concept.names)
        )
        return f"{side} {full if is_eponym else full[0].lower() + full[1:]}"

    @property
    def side(self) -> str:
        """Only if it is said close by. A report's title lends its side to much that has none."""
        line, side = self.line, self.fact.side
        if not side:
            return ""
        near = line.note[max(line.body, self.start - _SIDE_REACH) : min(line.end, self.end + _SIDE_REACH)]
        return side if _SIDES[side].search(near) else ""

    def drug_name(self) -> str:
        """The generic name, with the brand or abbreviation that the note uses."""
        written = self.written
        if not self.concept:
            return written.lower() if written.isupper() and len(written) > 4 else written
        generic = self.concept.name
        if written.lower() == generic.lower() or set(stems_of(written)) >= set(stems_of(generic)):
            return written.lower() if generic.islower() else written
        return f"{generic} ({written})"

    def claim(
        self,
        topic: Topic,
        status: Status,
        name: str = "",
        detail: str = "",
        lasts_days: int | None = None,
        weight: int = 0,
    ) -> Claim:
        """`weight` is added to the importance that the lists give it."""
        date, key = self.fact.stated_date, self.key
        return Claim(
            topic,
            key,
            self.side if topic < Topic.ALLERGY else "",
            status,
            name or self.name(),
            self.line.classes.importance(topic, key) + weight,
            self.line.cite(self.start, self.end, self.fact.axes),
            detail,
            Period(date.first, date.last).iso if date else None,
            lasts_days,
            self.concept is not None and self.concept.lasting,
        )


def named(line: Line, fact: Fact) -> list[Phrase]:
    """Each concept of a finding whose name lies in no longer one. Of equals, the head's or the narrowest."""
    spans = _concept_spans(line, fact)
    head, concept_of = fact.concept, line.classes.terminology.concept
    if spans and head and not (head in spans and _is_one_name(line.note, *spans[head])):
        spans[head] = fact.start, fact.end
    lineage, ranked = line.classes.lineage, []
    for key, (start, end) in spans.items():
        if _is_one_name(line.note, start, end):
            ranked.append((start - end, key != head, -len(lineage[key]), key, start, end))
    kept: list[Phrase] = []
    for _, _, _, key, start, end in sorted(ranked):
        phrase = Phrase(line, fact, start, end, concept_of(key))
        for twin in kept:
            if _overlap(twin, phrase):
                twin.start, twin.end = min(twin.start, start), max(twin.end, end)
                break
        else:
            kept.append(phrase)
    return kept


def _concept_spans(line: Line, fact: Fact) -> dict[str, tuple[int, int]]:
    spans: dict[str, tuple[int, int]] = {}
    for start, end, own in fact.words:
        if line.body <= start < line.end:
            for word_key in own:
                if word_key.startswith(CONCEPT_PREFIX):
                    key = word_key.removeprefix(CONCEPT_PREFIX)
                    span = spans.get(key)
                    spans[key] = (min(span[0], start), max(span[1], end)) if span else (start, end)
    return spans


def _is_on_a_word(concept: Concept, fact: Fact) -> bool:
    key = CONCEPT_PREFIX + concept.key
    return any(key in word.keys for word in fact.words)


def _is_one_name(note: str, start: int, end: int) -> bool:
    """A concept may be put together from words that lie apart."""
    return end - start < LONGEST_NAME and "," not in note[start:end]


def _overlap(longer: Phrase, other: Phrase) -> bool:
    """Two names of one kind that share a word, as in "IJ tunneled catheter", are one thing."""
    if longer.concept and other.concept and longer.concept.type is other.concept.type:
        return longer.start < other.end and other.start < longer.end
    if (longer.concept and longer.concept.type is ConceptType.FINDING) and (
        other.concept and other.concept.type is ConceptType.PROCEDURE
    ):
        return False  # a fusion may be a malformation or an operation
    return longer.start <= other.start and other.end <= longer.end


def of_type(phrases: list[Phrase], *types: ConceptType) -> list[Phrase]:
    return [each for each in phrases if each.concept and each.concept.type in types]


def own_words(line: Line, fact: Fact) -> list[FindingWord]:
    """Those in its own sentence, in order, and each once."""
    at, words = line.body, []
    for word in sorted(fact.words):
        if word.start >= at and word.keys:
            at = word.end
            words.append(word)
    return words


def run_around(line: Line, fact: Fact, word: FindingWord) -> Phrase:
    """A word, with the words of its finding that run up to it."""
    start = word.start
    for each in reversed(own_words(line, fact)):
        if each.start < start:
            written = line.note[each.start : each.end]
            is_verb = PATTERNS["done_before"].fullmatch(written) or PATTERNS["planned_before"].fullmatch(
                written
            )
            if line.note[each.end : start] not in _GAPS or is_verb or each.keys[0] in ROOTS["vague"]:
                break
            start = each.start
    return Phrase(line, fact, start, word.end)


def list_item(line: Line, fact: Fact) -> Phrase | None:
    """A finding that opens an item of a list, up to its first number or its first gap."""
    words = own_words(line, fact)
    end = 0
    for word in words:
        gap = line.note[end : word.start] if end else ""
        if (end and line.note[word.start].isdigit()) or gap.strip() not in ("", "-", "of", "of the", "'s"):
            break
        end = word.end
    if not end:
        return None
    phrase = Phrase(line, fact, words[0].start, end)
    is_word = len(phrase.written) > 2 and phrase.written[0].isalpha() and phrase.roots - ROOTS["vague"]
    return (
        phrase if is_word and phrase.opens_item and not PATTERNS["nothing"].search(phrase.written) else None
    )


def _qualifies(word: FindingWord) -> bool:
    return not ROOTS["qualifiers"].isdisjoint(word.keys) or any(key.startswith(_PLACES) for key in word.keys)
