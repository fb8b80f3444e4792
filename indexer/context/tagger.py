"""The tagger: sections, sentences, and the scope of every cue in them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from indexer.context.tags import Scope
from indexer.context.tokens import PhraseFinder, form, phrase_of, token_spans
from indexer.sections import AXES, Sections
from indexer.sentences import Sentence, clinical_boundaries, split_sentences

SHIPPED_PROFILE = Path(__file__).parent / "data" / "profile"


class Annotation(NamedTuple):
    sentences: list[Sentence]
    scopes: list[Scope]


class Tagger:
    def __init__(self, folder: Path) -> None:
        self._sections = Sections(folder / "sections.toml")
        self.section_names = self._sections.names
        self._finder = PhraseFinder(
            {
                phrase_of(line): axis
                for name, axis in AXES.items()
                for line in (folder / f"{name}.cues.txt").read_text("utf-8").splitlines()
            }
        )

    def annotate(self, texts: Sequence[str]) -> list[Annotation]:
        return [self._annotate(text) for text in texts]

    def _annotate(self, text: str) -> Annotation:
        headings = self._sections.headings(text)
        sentences = split_sentences(text, headings, clinical_boundaries)
        scopes = []
        for heading, limit in zip(headings, [*(h.start for h in headings[1:]), len(text)], strict=False):
            if axes := self._sections.axes(heading.section):
                end = self._sections.reach(text, heading, limit)
                scopes.append(Scope(axes, heading.start, heading.end, heading.start, end, True))
        for start, end, _ in sentences:
            spans = token_spans(text, start, end)
            for first, last, axis in self._finder.find(tuple(form(text[a:b]) for a, b in spans)):
                scopes.append(Scope(int(axis), spans[first][0], spans[last - 1][1], spans[first][0], end))
        return Annotation(sentences, scopes)


def load_tagger(folder: Path) -> Tagger:
    return Tagger(folder)
