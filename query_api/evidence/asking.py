"""What a typed diagnosis stands for, and the ways in which a note may name it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from indexer.matching import Span, TaggedSentence
from indexer.terms import ContextFilter, Phrase, Term
from indexer.tokens import forms_of
from indexer.words import WORD
from query_api.language.phrases import phrase_of
from query_api.synonyms.thesaurus import Thesaurus
from ranker.blend import STOP_WORDS
from ranker.errors import ChartsiftError
from ranker.interface import Question
from ranker.questions import read_question

MAX_DIAGNOSIS_CHARACTERS = 1000
_UNSPECIFIED = re.compile(r"^unspecified |,? unspecified(?: \w+)?$| NOS$", re.IGNORECASE)


@dataclass(frozen=True)
class Asked:
    text: str
    questions: list[Question]
    """Several only for an abbreviation of several diagnoses."""
    names: list[Phrase]
    """As typed, as described, and their synonyms."""

    @classmethod
    def read(cls, text: str, model: Path, thesaurus: Thesaurus) -> "Asked":
        if len(text) > MAX_DIAGNOSIS_CHARACTERS or not WORD.search(text):
            raise ChartsiftError(
                f"Name a diagnosis in words or by code, in up to {MAX_DIAGNOSIS_CHARACTERS:,} characters."
            )
        typed = text.encode(errors="replace").decode().replace("*", " ")
        questions = [read_question(typed, model)]
        written = [questions[0].description]
        if not (questions[0].code or questions[0].path):
            questions = [read_question(each, model) for each in _spelled_out(written[0], thesaurus)]
            written += [question.description for question in questions]
        written += [_UNSPECIFIED.sub("", name) for name in written]
        written += [
            entry.text for name in written for entry in thesaurus.expansions(name) if not entry.is_ambiguous
        ]
        return cls(text, questions, [name for name in dict.fromkeys(map(phrase_of, written)) if name])

    @cached_property
    def wordings(self) -> list[list[str]]:
        """The stems of each question."""
        return [[forms_of(word).stem for word in WORD.findall(each.description)] for each in self.questions]

    @cached_property
    def telling_stems(self) -> list[set[str]]:
        return [content_stems(stems) for stems in self.wordings if len(stems) > 1]

    def naming(self, sentence: TaggedSentence) -> list[Span]:
        """Where a sentence names it: by a name, or else by having all its words that matter."""
        stems = {forms.stem for forms in sentence.forms}
        present = (name for name in self.names if name[0].value in stems)
        if spans := sentence.find_longest([Term((name,), ContextFilter()) for name in present]):
            return spans
        for needed in self.telling_stems:
            if needed <= stems:
                return [Span(n, n) for n, forms in enumerate(sentence.forms) if forms.stem in needed]
        return []


def content_stems(stems: list[str]) -> set[str]:
    return set(stems) - STOP_WORDS or set(stems)


def _spelled_out(text: str, thesaurus: Thesaurus) -> Iterator[str]:
    if meanings := thesaurus.stands_for(text):
        yield from meanings
        return

    def replace(word: re.Match[str]) -> str:
        meanings = thesaurus.stands_for(word[0]) if forms_of(word[0]).capitals else []
        return meanings[0] if len(meanings) == 1 else word[0]

    # Where every word is in capitals, they mark no abbreviation.
    yield text if text.isupper() else WORD.sub(replace, text)
