"""A terminology folder, opened for reading."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from chartsift.core.errors import ChartsiftError
from chartsift.core.memo import Memo
from chartsift.terminology.concepts import (
    Abbreviation,
    Concept,
    ConceptType,
    NameMatch,
    Sense,
    name_key,
    short_key,
)
from chartsift.terminology.misspellings import Speller
from chartsift.terminology.tables import SortedTable

SHIPPED_TERMINOLOGY = Path(__file__).parent / "shipped"
FORMAT = 1
MANIFEST = "terminology.json"
TABLES = ("concepts.tsv", "names.tsv", "abbreviations.tsv", "words.tsv", "common_words.tsv")
CONCEPTS, NAMES, ABBREVIATIONS, WORDS, COMMON_WORDS = TABLES

_USUAL_SENSE = 0.9


class TerminologyError(ChartsiftError):
    """A terminology, or a vocabulary file to add to one, cannot be read."""

    code = "TerminologyError"


class Terminology:
    """Concepts with their names and links, abbreviations, and the words that misspellings are mended to.

    >>> terminology = load_terminology()
    >>> terminology.lookup("heart attacks").name
    'myocardial infarction'
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sources = _sources(folder)
        """A line of credit for each source."""
        self._concept_rows, self._name_rows, self._abbreviation_rows, self._word_rows = (
            SortedTable(folder / name) for name in (CONCEPTS, NAMES, ABBREVIATIONS, WORDS)
        )
        self._concepts = Memo(self._read_concept)
        self._names = Memo(self._read_names)
        self._ancestors = Memo(lambda key: frozenset(self._reached(key, upward=True)))

    def __reduce__(self) -> tuple[object, tuple[Path]]:
        """A worker process opens the folder for itself."""
        return load_terminology, (self.folder,)

    def __iter__(self) -> Iterator[Concept]:
        return map(_concept_of, self._concept_rows.rows())

    def concept(self, key: str) -> Concept:
        """Raises KeyError for a key that this terminology does not have."""
        return self._concepts[key]

    def lookup(self, text: str) -> Concept | None:
        """The concept that the whole text names. An abbreviation names one only if it has one usual sense."""
        if row := self._name_rows.row(name_key(text)):
            return self.concept(row[1])
        usual = [sense.key for sense in self.senses(text) if sense.prior >= _USUAL_SENSE]
        return self.concept(usual[0]) if usual and usual[0] else None

    def matches(self, stems: Sequence[str]) -> list[NameMatch]:
        """Every name in the stems, also one within another: by start, and the longest first."""
        found: list[NameMatch] = []
        for start, first in enumerate(stems):
            if names := self._names[first]:
                if len(names) > 1:
                    found += self.matches_of_several(stems, start)
                if key := names[first]:
                    found.append(NameMatch(start, start + 1, key))
        return found

    def matches_of_several(self, stems: Sequence[str], start: int) -> list[NameMatch]:
        """The names of more than one word that start at a stem, the longest first."""
        found: list[NameMatch] = []
        name = stems[start]
        names = self._names[name]
        for at in range(start + 1, len(stems)):
            name = f"{name} {stems[at]}"
            key = names.get(name)
            if key is None:
                break
            if key:
                found.insert(0, NameMatch(start, at + 1, key))
        return found

    def longest_matches(self, stems: Sequence[str]) -> list[NameMatch]:
        """From left to right, the longest names that do not overlap."""
        found: list[NameMatch] = []
        for match in self.matches(stems):
            if not found or match.start >= found[-1].end:
                found.append(match)
        return found

    def ancestors(self, key: str) -> frozenset[str]:
        """All that a concept is a kind of, or for anatomy a part of. Without itself."""
        return self._ancestors[key]

    def descendants(self, key: str) -> list[str]:
        """All its kinds, or for anatomy its parts, the nearest first. Without itself."""
        return self._reached(key, upward=False)

    def is_a(self, key: str, name: str) -> bool:
        """Whether the concept is the named one or lies below it: `is_a(key, "implant")`."""
        named = self.lookup(name)
        return named is not None and (named.key == key or named.key in self.ancestors(key))

    def senses(self, written: str) -> tuple[Sense, ...]:
        """What an abbreviation may stand for, the commonest first. "ALL" has a sense, and "all" none."""
        row = self._abbreviation_rows.row(short_key(written))
        if not row:
            return ()
        abbreviation = _abbreviation_of(row)
        if abbreviation.needs_capitals and not written.removesuffix("s").isupper():
            return ()
        return tuple(sense for sense in abbreviation.senses if sense.long_form)

    @cached_property
    def abbreviations(self) -> dict[str, Abbreviation]:
        """All of them, by `short_key`."""
        return {row[0]: _abbreviation_of(row) for row in self._abbreviation_rows.rows()}

    @cached_property
    def speller(self) -> Speller:
        return Speller(self._word_rows.rows())

    def corrected(self, word: str) -> str | None:
        """The word that a folded word is near certainly a misspelling of: "pneumonia" for "pnuemonia"."""
        return self.speller.corrections[word]

    def names_starting(self, stem: str) -> Mapping[str, str]:
        """Concept keys by `name_key`, for the names with this first stem. A name's mere beginning maps to ""."""
        return self._names[stem]

    def has_name_beginning(self, letters: str) -> bool:
        """Whether some `name_key` begins so. Unlike `names_starting`, it keeps nothing in memory."""
        return self._name_rows.has(letters)

    def names(self) -> Iterator[tuple[str, str]]:
        """Each name's `name_key`, with its concept's key."""
        return ((name, key) for name, key in self._name_rows.rows())

    def _read_concept(self, key: str) -> Concept:
        row = self._concept_rows.row(key)
        if row is None:
            raise KeyError(key)
        return _concept_of(row)

    def _read_names(self, first: str) -> dict[str, str]:
        whole = self._name_rows.row(first)
        names = {first: whole[1]} if whole else {}
        for name, key in self._name_rows.rows(first + " "):
            names[name] = key
            while (name := name.rpartition(" ")[0]) and name not in names:
                names[name] = ""
        return names

    def _reached(self, key: str, upward: bool) -> list[str]:
        found, seen = [key], {key}
        for each in found:
            concept = self._concepts[each]
            for linked in concept.parents if upward else concept.children:
                if linked not in seen:
                    seen.add(linked)
                    found.append(linked)
        return found[1:]


@lru_cache(maxsize=4)
def load_terminology(folder: Path = SHIPPED_TERMINOLOGY) -> Terminology:
    """Opened once for each folder, which must not change afterwards."""
    return Terminology(folder)


def _sources(folder: Path) -> list[str]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version, sizes, sources = manifest["format"], dict(manifest["bytes"]), list(manifest["sources"])
    except (OSError, ValueError, KeyError, TypeError):
        raise TerminologyError(
            f"{folder} is not a terminology: it has no readable {MANIFEST}. "
            "Name a folder that `chartsift terminology add` wrote."
        ) from None
    if version != FORMAT:
        raise TerminologyError(
            f"{folder} has format {version}, and this chartsift reads {FORMAT}. Upgrade it."
        )
    for name in TABLES:
        if not (folder / name).is_file() or (folder / name).stat().st_size != sizes.get(name):
            raise TerminologyError(
                f"{folder / name} is missing, cut short or edited. Copy the folder again, byte for byte."
            )
    return sources


def _concept_of(row: list[str]) -> Concept:
    key, kind, lasting, names, ids, parents, children = row
    return Concept(
        key,
        ConceptType(kind),
        bool(lasting),
        tuple(names.split("|")),
        tuple(ids.split()),
        tuple(parents.split()),
        tuple(children.split()),
    )


def _abbreviation_of(row: list[str]) -> Abbreviation:
    _, written, needs_capitals, *listed = row
    senses = (sense.split("|") for sense in listed)
    return Abbreviation(
        written,
        tuple(
            Sense(long_form, key or None, float(prior), tuple(clues))
            for long_form, key, prior, *clues in senses
        ),
        bool(needs_capitals),
    )
