"""Diagnoses to offer while someone types. They come from the hierarchy, never from patients' records."""

import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice

from query_api.synonyms.thesaurus import Thesaurus
from ranker.hierarchy import Hierarchy, icd10_tree

_WORD = re.compile(r"[^\W_]+")
_CODE_START = re.compile(r"[a-z]\d[\w.-]*|\d{3}[\d.]*", re.IGNORECASE)
_SYNONYMS_TRIED = 3
_building = threading.Lock()


@dataclass(frozen=True)
class SuggestedDiagnosis:
    description: str
    code: str | None
    parent: str | None


def suggest_diagnoses(
    typed: str, own: Hierarchy | None, thesaurus: Thesaurus, limit: int
) -> list[SuggestedDiagnosis]:
    """From the ranker's own hierarchy if it has one, and then from ICD-10-CM."""
    if not _WORD.search(typed):
        return []
    with _building:  # the first takes seconds, and each keystroke would start it again
        catalogues = [_catalogue(hierarchy) for hierarchy in (own, icd10_tree()) if hierarchy]
    synonyms = [entry.text for entry in thesaurus.expansions(typed) if not entry.is_ambiguous]
    found = (
        each for catalogue in catalogues for each in catalogue.matching(typed, synonyms[:_SYNONYMS_TRIED])
    )
    return list(islice(_distinct(found), limit))


def load_ahead() -> None:
    with _building:
        _catalogue(icd10_tree())


def _distinct(diagnoses: Iterator[SuggestedDiagnosis]) -> Iterator[SuggestedDiagnosis]:
    seen = set()
    for diagnosis in diagnoses:
        if diagnosis.description.casefold() not in seen:
            seen.add(diagnosis.description.casefold())
            yield diagnosis


def _spaced(text: str) -> str:
    """With a space before each word, so that `in` finds the starts of words."""
    return "".join(f" {word}" for word in _WORD.findall(text.casefold()))


class _Catalogue:
    def __init__(self, hierarchy: Hierarchy) -> None:
        self._nodes = hierarchy.nodes
        titles = ((_spaced(node.description), number) for number, node in enumerate(self._nodes))
        self._titles = sorted(titles, key=lambda pair: len(pair[0]))

    def matching(self, typed: str, synonyms: list[str]) -> Iterator[SuggestedDiagnosis]:
        """Codes; synonyms; titles that start with the text; then titles with all its words. Shortest first."""
        start, same = _spaced(typed), set(map(_spaced, synonyms))
        numbers = chain(
            self._coded(typed.strip()),
            (number for title, number in self._titles if title in same),
            (number for title, number in self._titles if title.startswith(start)),
            self._with_words(start),
            *(self._with_words(_spaced(text)) for text in synonyms if not text.isupper()),
        )
        for node in map(self._nodes.__getitem__, numbers):
            parent = None if node.parent is None else self._nodes[node.parent].description
            yield SuggestedDiagnosis(node.description, node.code or node.label, parent)

    def _coded(self, typed: str) -> Iterator[int]:
        start = typed.upper().replace(".", "")
        for number, node in enumerate(self._nodes if _CODE_START.fullmatch(typed) else ()):
            if (node.code or node.label or "").replace(".", "").startswith(start):
                yield number

    def _with_words(self, spaced: str) -> Iterator[int]:
        longest, *others = sorted({f" {word}" for word in spaced.split()}, key=len, reverse=True)
        return (n for title, n in self._titles if longest in title and all(word in title for word in others))


_catalogue = lru_cache(maxsize=3)(_Catalogue)
