"""The tagger: a note's sections and sentences, and the scope of every cue in them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from indexer.context.decoding import decode
from indexer.context.features import Featurizer, Tokens, tokenize
from indexer.context.layout import Layout, lay_out, statements
from indexer.context.network import Network
from indexer.context.profile import SHIPPED_PROFILE, Profile, axes_by_phrase, read_profile
from indexer.context.tags import Scope
from indexer.context.tokens import PhraseFinder, form, word_forms
from indexer.sentences import Sentence, splitter_named
from indexer.words import find_words

__all__ = ["SHIPPED_PROFILE", "Annotation", "Sentence", "Tagger", "load_tagger"]

_BATCH_TOKENS = 4000  # keeps the network's arrays in the processor's cache


class Annotation(NamedTuple):
    sentences: list[Sentence]
    scopes: list[Scope]


class _Method(Protocol):
    def scopes(self, texts: Sequence[str], layouts: Sequence[Layout]) -> list[list[Scope]]: ...


class Tagger:
    def __init__(self, profile: Profile) -> None:
        self.section_names = profile.sections.names
        self._sections = profile.sections
        self._splitter = splitter_named(profile.splitter)
        self._method: _Method = (
            _LearnedScope(profile, profile.network) if profile.network else _PaperRule(profile)
        )

    def annotate(self, texts: Sequence[str]) -> list[Annotation]:
        """Each text's annotation, which does not depend on the other texts. Batches of 30 or more are fastest."""
        layouts = [lay_out(text, self._sections, self._splitter) for text in texts]
        scopes = self._method.scopes(texts, layouts)
        return [
            Annotation(layout.sentences, sorted(own)) for layout, own in zip(layouts, scopes, strict=True)
        ]


def load_tagger(folder: Path) -> Tagger:
    return Tagger(read_profile(folder))


class _PaperRule:
    """Any phrase of a context's profile puts its whole sentence in that context."""

    def __init__(self, profile: Profile) -> None:
        lists = {
            name: [word_forms(" ".join(i.phrase)) for i in found]
            for name, found in profile.indicators.items()
        }
        self._finder = PhraseFinder(
            {phrase: axes for phrase, axes in axes_by_phrase(lists).items() if phrase}
        )

    def scopes(self, texts: Sequence[str], layouts: Sequence[Layout]) -> list[list[Scope]]:
        return [list(self._in(text, layout)) for text, layout in zip(texts, layouts, strict=True)]

    def _in(self, text: str, layout: Layout) -> Iterator[Scope]:
        for start, end, _ in layout.sentences:
            words = find_words(text, start, end)
            for first, last, axes in self._finder.find(tuple(form(text[a:b]) for a, b in words)):
                yield Scope(axes, words[first][0], words[last - 1][1], start, end)


class _LearnedScope:
    def __init__(self, profile: Profile, network: Network) -> None:
        self._network = network
        self._featurizer = Featurizer(network.vocabulary, network.triggers, axes_by_phrase(profile.cues))

    def scopes(self, texts: Sequence[str], layouts: Sequence[Layout]) -> list[list[Scope]]:
        may_hold_cue = self._featurizer.may_hold_cue
        stretches = [
            (note, tokenize(text, start, end, section))
            for note, (text, layout) in enumerate(zip(texts, layouts, strict=True))
            for start, end, section in statements(text, layout, may_hold_cue)
            if may_hold_cue(text[start:end])
        ]
        scopes = [list(layout.section_scopes) for layout in layouts]
        headings = [{at: s.axis for s in own for at in range(s.cue_start, s.cue_end)} for own in scopes]
        for batch in _batches(stretches):
            features, lengths = self._featurizer.features([tokens for _, tokens in batch])
            for number, found in decode(self._network.scores(features, lengths), lengths):
                note, tokens = batch[number]
                scope = tokens.placed(found)
                if not headings[note].get(scope.cue_start, 0) & scope.axis:
                    scopes[note].append(scope)
        return scopes


def _batches(stretches: list[tuple[int, Tokens]]) -> Iterator[list[tuple[int, Tokens]]]:
    batch, size = [], 0
    for stretch in sorted(stretches, key=lambda stretch: len(stretch[1].written)):
        batch.append(stretch)
        size += len(stretch[1].written)
        if size >= _BATCH_TOKENS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
