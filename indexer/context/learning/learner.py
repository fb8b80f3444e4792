"""Learn a whole profile: the paper's phrases, the cue lists and the scope network."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from chartsift.core.errors import ChartsiftError
from chartsift.indexer.context.layout import lay_out
from chartsift.indexer.context.learning.cues import indicated_cues, marked_cues, with_more
from chartsift.indexer.context.learning.examples import Example, mention_examples, passage_examples
from chartsift.indexer.context.learning.gain import (
    icd_terms,
    learn_indicators,
    medical_dictionary,
    read_terms,
)
from chartsift.indexer.context.learning.markup import BUNDLED_PASSAGES, read_passages
from chartsift.indexer.context.learning.mentions import LabelledMention, contexts_of
from chartsift.indexer.context.learning.training import Progress, Schedule, train, untrained, with_status_axes
from chartsift.indexer.context.learning.unlabelled import practice, read_texts, word_vectors
from chartsift.indexer.context.methods import MIN_APPEARANCES, MIN_GAIN, Method
from chartsift.indexer.context.profile import (
    SECTIONS_FILE,
    SHIPPED_PROFILE,
    Indicator,
    Profile,
    all_cues,
    axes_by_phrase,
)
from chartsift.indexer.context.scope.learned_scope import LearnedScope
from chartsift.indexer.context.scope.network import Network
from chartsift.indexer.context.scope.tokens import Phrase, PhraseFinder, phrase_of
from chartsift.indexer.context.tagger import Tagger
from chartsift.indexer.text.sections import AXES, Sections
from chartsift.indexer.text.sentences import Sentence, sentence_number, splitter_named
from chartsift.indexer.text.tags import AXIS_COUNT

FROM_SCRATCH = Schedule(epochs=30, rate=0.006)
PRACTISING = Schedule(epochs=30, rate=0.005)
ADDING_STATUS = Schedule(epochs=14, rate=0.005)
REFINING = Schedule(epochs=3, rate=0.001, is_anchored=True)
MOST_REPEATS = 10
REHEARSED = (
    10_000  # the most bundled passages on which a network must keep its answers while it learns labels
)


@dataclass(frozen=True)
class Learner:
    """Learns profiles from mentions. What does not depend on the mentions is worked out once.

    The scope network starts from the profile `start`. Without one it is first fitted to the passages, with
    the help of any unlabelled `notes`.
    """

    method: Method = Method.SCOPE
    start: Profile | None = None
    passages: Sequence[Path] = ()
    notes: Sequence[Path] = ()
    dictionary: Path | None = None
    sections_file: Path | None = None
    splitter: str | None = None
    min_a: int = MIN_APPEARANCES
    min_i: float = MIN_GAIN
    progress: Progress = field(default=lambda message: None)

    def __post_init__(self) -> None:
        if self.notes and self.start:
            raise ChartsiftError("Only a new network learns from --notes: give --start nothing too.")
        if self.passages and self.method is Method.PAPER:
            raise ChartsiftError("The paper's rule learns from mentions only: leave out --passages.")
        splitter_named(self._splitter)  # a model that will not load fails now, not after training

    def learn(self, mentions: Sequence[LabelledMention]) -> Profile:
        indicators = dict(self.start.indicators) if self.start else {}
        if self.method is Method.PAPER and not (mentions or indicators):
            raise ChartsiftError(
                "The paper's rule learns from tagged mentions. Give a JSON Lines file of them."
            )
        located = self.with_sentences(mentions)
        learned = self._indicators(located)
        if self.method is Method.PAPER:
            return Profile(self.method, self._sections, learned or indicators, {}, None, self._splitter)
        mentions = self._reconciled(mentions)
        located = [(mention, sentence) for mention, (_, sentence) in zip(mentions, located, strict=True)]
        cues = {name: with_more(listed, self._new_cues(name, located)) for name, listed in self._cues.items()}
        by_phrase = axes_by_phrase(cues)
        own = [*self._own, *mention_examples(mentions, self._sections, PhraseFinder(by_phrase))]
        network = self._network
        if own:
            repeats = min(MOST_REPEATS, max(1, REHEARSED // (4 * len(own))))
            examples = [*self._rehearsed, *own * repeats]
            network = train(network, examples, [], by_phrase, REFINING, self._stage("Refining"))
        return Profile(self.method, self._sections, indicators | learned, cues, network, self._splitter)

    def with_sentences(self, mentions: Sequence[LabelledMention]) -> list[tuple[LabelledMention, Sentence]]:
        splitter = splitter_named(self._splitter)
        texts = {mention.text for mention in mentions}
        sentences = {text: lay_out(text, self._sections, splitter).sentences for text in texts}
        return [(m, sentences[m.text][sentence_number(sentences[m.text], m.start)]) for m in mentions]

    def _reconciled(self, mentions: Sequence[LabelledMention]) -> Sequence[LabelledMention]:
        """Labels without `ended` may call what has resolved negated, as format 1 did. That is not learned."""
        old = [m for m in mentions if m.contexts.get("negated") and "ended" not in m.contexts]
        tagger = Tagger(Profile(self.method, self._sections, {}, self._cues, self._network, self._splitter))
        ended = {id(m) for m, context in zip(old, contexts_of(tagger, old), strict=True) if context.ended}
        return [
            replace(m, contexts={name: said for name, said in m.contexts.items() if name != "negated"})
            if id(m) in ended
            else m
            for m in mentions
        ]

    def _indicators(self, located: Sequence[tuple[LabelledMention, Sentence]]) -> dict[str, list[Indicator]]:
        return learn_indicators(located, self._dictionary, self.min_a, self.min_i) if located else {}

    def _new_cues(self, name: str, located: Sequence[tuple[LabelledMention, Sentence]]) -> list[Phrase]:
        """From the sentences that no known cue explains, each counted once however many mentions it has."""
        known = PhraseFinder(dict.fromkeys(self._cues[name], 1))
        unexplained = {}
        for mention, sentence in located:
            forms = phrase_of(mention.text[sentence.start : sentence.end])
            if name in mention.contexts and not any(known.find(forms)):
                unexplained[forms, mention.contexts[name]] = mention, sentence
        if not unexplained:
            return []
        # Corrections are often all of one sign, so the shipped passages stand for what is not in the context.
        lacking = max(0, sum(1 if said else -1 for _, said in unexplained))
        found = learn_indicators([*unexplained.values()], self._dictionary, self.min_a, self.min_i, lacking)
        return indicated_cues(found.get(name, []), self._rehearsed if lacking else [])

    def _stage(self, name: str) -> Progress:
        return lambda message: self.progress(f"{name}: {message}")

    @property
    def _splitter(self) -> str | None:
        return self.splitter or (self.start.splitter if self.start else None)

    @cached_property
    def _sections(self) -> Sections:
        if self.start and not self.sections_file:
            return self.start.sections
        return Sections(self.sections_file or SHIPPED_PROFILE / SECTIONS_FILE)

    @cached_property
    def _bundled(self) -> list[Example]:
        return list(passage_examples(read_passages([BUNDLED_PASSAGES]), self._sections))

    @cached_property
    def _rehearsed(self) -> list[Example]:
        bundled = list(read_passages([BUNDLED_PASSAGES]))
        passages = random.Random(0).sample(bundled, min(REHEARSED, len(bundled)))
        return [example._replace(axes=0) for example in passage_examples(passages, self._sections)]

    @cached_property
    def _notes(self) -> list[str]:
        return read_texts(self.notes)

    @cached_property
    def _own(self) -> list[Example]:
        examples = list(passage_examples(read_passages(self.passages), self._sections))
        if self.passages and not examples:
            raise ChartsiftError(
                f"No passages in {', '.join(map(str, self.passages))}. Write one to a line, in .txt files."
            )
        return examples

    @cached_property
    def _cues(self) -> dict[str, list[Phrase]]:
        known = (
            all_cues(self.start)
            if self.start and self.start.cues
            else marked_cues(self._bundled, self._notes)
        )
        own = sorted(
            {cue for example in self._own for cue in example.cues()}, key=lambda cue: (len(cue[1]), cue)
        )
        return {
            name: with_more(known[name], (cue for of, cue in own if of == axis))
            for name, axis in AXES.items()
        }

    @cached_property
    def _dictionary(self) -> frozenset[Phrase]:
        terms = read_terms(self.dictionary) if self.dictionary else icd_terms()
        spared = axes_by_phrase(self._cues | {"allergy": []})  # its cues hold medical terms: "hives with"
        return medical_dictionary(terms, spared)

    @cached_property
    def _network(self) -> Network:
        old = self.start.network if self.start else None
        if old and old.axis_count == AXIS_COUNT:
            return old
        marked, cues = [*self._bundled, *self._own], axes_by_phrase(self._cues)
        if old:
            return train(with_status_axes(old), marked, [], cues, ADDING_STATUS, self._stage("Adding status"))
        texts = self._notes
        vectors = word_vectors([*texts, *(" ".join(e.tokens.written) for e in marked)]) if texts else {}
        network = train(untrained(vectors), marked, [], cues, FROM_SCRATCH, self._stage("Learning"))
        if not texts:
            return network
        unmarked = list(practice(texts, self._sections, LearnedScope(network, cues)))
        return train(network, marked, unmarked, cues, PRACTISING, self._stage("Practising"))
