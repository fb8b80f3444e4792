"""The lists of data/wording.toml, which says what each is for."""

import re
import tomllib
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from chartsift.core.memo import Memo
from chartsift.indexer.facts.findings.words import keys
from chartsift.indexer.facts.findings.words.lexicon import root_set
from chartsift.indexer.facts.summary.records import OPEN_KEY, Topic
from chartsift.terminology.concepts import ConceptType
from chartsift.terminology.terminology import Terminology

_SMALLEST_CLASS = 2
_WIDEST = 2
LISTS = tomllib.loads((Path(__file__).parent / "data" / "wording.toml").read_text("utf-8"))


_DOTTED = str.maketrans("İıſ", "iis")


def lowered(text: str) -> str:
    """In lower case, with every offset kept."""
    return text.lower() if text.isascii() else text.translate(_DOTTED).lower()


class Wording:
    """A listed pattern, compiled at its first use. It lowers the text, which is far quicker than ignoring case."""

    def __init__(self, listing: str) -> None:
        self._listing = listing

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """For text that is `lowered` already."""
        return re.compile(rf"(?<!\w)(?:{self._listing.replace(chr(10), '|')})(?!\w)")

    def search(self, text: str) -> re.Match[str] | None:
        return self.pattern.search(lowered(text))

    def match(self, text: str) -> re.Match[str] | None:
        return self.pattern.match(lowered(text))

    def fullmatch(self, text: str) -> re.Match[str] | None:
        return self.pattern.fullmatch(lowered(text))

    def ends(self, text: str) -> list[int]:
        return list(map(re.Match.end, self.pattern.finditer(lowered(text))))


PATTERNS = {name: Wording(listing) for name, listing in LISTS["patterns"].items()}
HINTS = {name: tuple(listing.split()) for name, listing in LISTS["hints"].items()}
ROOTS = {name: root_set(listing.split()) for name, listing in LISTS["words"].items()}
OPERATION_ENDINGS = tuple(LISTS["words"]["operation_endings"].split())

# What a key of a finding's word can lead to.
CONCEPT = 1
CONDITION = 2
PROBLEM = 4
"""A condition or a lesion that can be a problem outside a list of problems."""
OPERATION = 8
DEVICE = 16
DRUG = 32
STUDY = 64
CONCEPT_PREFIX = keys.concept("")
CONDITION_TYPES = (ConceptType.DISEASE, ConceptType.FINDING, ConceptType.ORGANISM)
_ROOT_LEADS = {
    root: PROBLEM * (root in ROOTS["lesions"])
    | OPERATION * (root in ROOTS["operations"])
    | DEVICE * (root in ROOTS["devices"])
    for root in ROOTS["lesions"] | ROOTS["operations"] | ROOTS["devices"]
}


class Heading(NamedTuple):
    """A heading, and what it says of the sentences under it."""

    text: str
    of_problems: bool
    of_operations: bool
    of_surgical_history: bool
    of_all_drugs: bool
    of_some_drugs: bool
    of_given_drugs: bool
    of_started_drugs: bool
    of_plans: bool
    of_comparison: bool
    of_title: bool


@lru_cache(maxsize=2000)
def heading_of(text: str) -> Heading:
    def says(wording: str) -> bool:
        return bool(PATTERNS[wording].search(text))

    is_list = not says("narrative_heading")
    return Heading(
        text,
        of_problems=is_list and says("problems_heading"),
        of_operations=is_list and says("operations_heading"),
        of_surgical_history=is_list and says("surgical_history"),
        of_all_drugs=bool(PATTERNS["list_heading"].fullmatch(text)),
        of_some_drugs=says("part_of_list"),
        of_given_drugs=says("given_once"),
        of_started_drugs=says("started"),
        of_plans=says("planned_heading"),
        of_comparison=says("comparison"),
        of_title=bool(PATTERNS["title_heading"].fullmatch(text)),
    )


def names_in(listing: str) -> list[str]:
    return re.split(r", |\n", listing)


class ConceptClasses:
    """The lists of concepts, in one terminology. A name that it lacks stands for nothing."""

    def __init__(self, terminology: Terminology) -> None:
        self.terminology = terminology
        self._lists = {name: frozenset(self._keys(listing)) for name, listing in LISTS["concepts"].items()}
        self._ranked = {topic: self._keys(LISTS["importance"][topic.name]) for topic in Topic}
        self.lineage = Memo(self._lineage)
        """A concept with all that it is a kind of."""
        self.device_names = {
            root: key
            for word, name in LISTS["device_names"].items()
            for root in root_set([word])
            for key in self._keys(name)
        }
        self._implanting = [
            (key, device)
            for name, left in LISTS["implanting"].items()
            for key in self._keys(name)
            for device in self._keys(left)
        ]
        self._modalities = [
            (key, kind) for kind, name in LISTS["modalities"].items() for key in self._keys(name)
        ]

        self.approaches = {
            cut: kind
            for name, of in LISTS["approaches"].items()
            for cut in self._keys(name)
            for kind in self._keys(of)
        }
        self.modalities = Memo(self._modality)
        self._concept_leads = Memo(self._leads)
        self.is_class = Memo(self._is_class)
        self.is_operation = Memo(self._is_operation)
        self.long_forms = Memo(self._long_forms, 4_000)
        """What a word may stand for, by the concept's key."""

    def is_disease(self, key: str) -> bool:
        """And not a word as wide as "infection"."""
        return self.terminology.concept(key).type is ConceptType.DISEASE and len(self.lineage[key]) > _WIDEST

    def leads(self, finding_keys: frozenset[str]) -> int:
        """The flags for all that a finding can lead to."""
        leads = 0
        for key in finding_keys:
            if key in _ROOT_LEADS:
                leads |= _ROOT_LEADS[key]
            elif CONCEPT_PREFIX in key and key.startswith(CONCEPT_PREFIX):
                leads |= self._concept_leads[key]
        return leads

    def _leads(self, word_key: str) -> int:
        key = word_key.removeprefix(CONCEPT_PREFIX)
        concept, leads = self.terminology.concept(key), CONCEPT | STUDY * bool(self.modalities[key])
        if concept.type in CONDITION_TYPES:
            is_problem = concept.lasting or self.is_disease(key) or self.is_kind(key, "major_problems")
            return leads | CONDITION | PROBLEM * is_problem
        if concept.type is ConceptType.PROCEDURE:
            return leads | OPERATION * self.is_operation[key]
        if concept.type is ConceptType.DEVICE:
            return leads | DEVICE | OPERATION
        return leads | DRUG * (concept.type is ConceptType.DRUG)

    def _long_forms(self, written: str) -> dict[str | None, str]:
        senses = reversed(self.terminology.senses(written))
        return {each.key: each.long_form for each in senses if each.long_form.lower() != written.lower()}

    def _is_class(self, key: str) -> bool:
        """Whether it stands for several drugs. The kinds of one drug are its salts and its combinations."""
        concept = self.terminology.concept(key)
        if any(each.startswith("DRUGBANK") for each in concept.ids):
            return False
        kinds = (self.terminology.concept(child).name for child in concept.children)
        return sum(name.islower() and concept.name not in name for name in kinds) >= _SMALLEST_CLASS

    def is_kind(self, key: str, listed: str) -> bool:
        return not self._lists[listed].isdisjoint(self.lineage[key])

    def _is_operation(self, key: str) -> bool:
        name = self.terminology.concept(key).name
        words = name.lower().split()
        is_so_named = (
            any(word.endswith(OPERATION_ENDINGS) for word in words) or root_set(words) & ROOTS["operations"]
        )
        return bool(is_so_named or self.is_kind(key, "operations")) and not self.is_itself(
            key, "not_operations"
        )

    def is_itself(self, key: str, listed: str) -> bool:
        return key in self._lists[listed]

    def importance(self, topic: Topic, key: str) -> int:
        ranked, lineage = self._ranked[topic], self.lineage[key]
        if lineage.isdisjoint(ranked):
            return 0
        return next(len(ranked) - place for place, each in enumerate(ranked) if each in lineage)

    def device_left_by(self, key: str) -> str | None:
        return next(
            (device for operation, device in self._implanting if operation in self.lineage[key]), None
        )

    def _modality(self, key: str) -> str | None:
        return next((kind for each, kind in self._modalities if each in self.lineage[key]), None)

    def _lineage(self, key: str) -> frozenset[str]:
        return frozenset([key]) if key.startswith(OPEN_KEY) else self.terminology.ancestors(key) | {key}

    def _keys(self, listing: str) -> list[str]:
        return [concept.key for concept in map(self.terminology.lookup, names_in(listing)) if concept]


@lru_cache(maxsize=4)
def classes_of(terminology: Terminology) -> ConceptClasses:
    return ConceptClasses(terminology)
