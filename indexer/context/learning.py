"""Learn a whole profile: the paper's phrases, the cue lists and the scope network."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from indexer.context.examples import Example, mention_examples, passage_examples
from indexer.context.gain import icd_terms, learn_indicators, medical_dictionary, read_terms
from indexer.context.layout import lay_out
from indexer.context.lessons import read_lessons
from indexer.context.markup import BUNDLED_PASSAGES, read_passages
from indexer.context.mentions import Mention
from indexer.context.methods import MIN_APPEARANCES, MIN_GAIN, Method
from indexer.context.network import Network
from indexer.context.profile import SECTIONS_FILE, SHIPPED_PROFILE, Indicator, Profile, axes_by_phrase
from indexer.context.tokens import Phrase, PhraseFinder
from indexer.context.training import Progress, Schedule, train, untrained
from indexer.sections import AXES, Sections
from indexer.sentences import Sentence, splitter_named
from ranker.errors import ChartsiftError

FROM_SCRATCH = Schedule(epochs=24, rate=0.006)
WITH_LESSONS = Schedule(epochs=12, rate=0.006)
REFINING = Schedule(epochs=5, rate=0.002)
CUE_PRECISION = 0.8  # a phrase of the paper's profile becomes a cue if this share of its mentions agree


@dataclass(frozen=True)
class Learner:
    """Learns profiles from mentions. What does not depend on the mentions is worked out once.

    The scope network starts from the profile `start`. Without one it is first fitted to the passages, and to
    a teacher's `lessons` if given.
    """

    method: Method = Method.SCOPE
    start: Profile | None = None
    passages: Sequence[Path] = ()
    lessons: Path | None = None
    dictionary: Path | None = None
    sections_file: Path | None = None
    splitter: str | None = None
    min_a: int = MIN_APPEARANCES
    min_i: float = MIN_GAIN
    progress: Progress = field(default=lambda message: None)

    def learn(self, mentions: Sequence[Mention]) -> Profile:
        if self.method is Method.PAPER and not mentions:
            raise ChartsiftError(
                "The paper's rule learns from tagged mentions. Give a JSON Lines file of them."
            )
        indicators = dict(self.start.indicators) if self.start and self.method is Method.SCOPE else {}
        learned = {}
        if mentions:
            learned = learn_indicators(
                self.with_sentences(mentions), self._dictionary, self.min_a, self.min_i
            )
        if self.method is Method.PAPER:
            return Profile(self.method, self._sections, learned, {}, None, self._splitter)
        cues = {
            name: [*listed, *_new_cues(learned.get(name, []), listed)] for name, listed in self._cues.items()
        }
        by_phrase = axes_by_phrase(cues)
        labelled = list(mention_examples(mentions, self._sections, PhraseFinder(by_phrase)))
        examples = [*self._bundled, *_weighted([*self._own, *labelled], len(self._bundled))]
        network = train(self._network, examples, by_phrase, REFINING, self._stage("Refining"))
        return Profile(self.method, self._sections, indicators | learned, cues, network, self._splitter)

    def with_sentences(self, mentions: Sequence[Mention]) -> list[tuple[Mention, Sentence]]:
        splitter = splitter_named(self._splitter)
        texts = {mention.text for mention in mentions}
        sentences = {text: lay_out(text, self._sections, splitter).sentences for text in texts}
        return [
            (m, sentences[m.text][bisect_right(sentences[m.text], m.start, key=lambda s: s.start) - 1])
            for m in mentions
        ]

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
    def _own(self) -> list[Example]:
        return list(passage_examples(read_passages(self.passages), self._sections))

    @cached_property
    def _cues(self) -> dict[str, list[Phrase]]:
        """Bundled cues marked only once are left out, so that the network also learns unlisted cues."""
        counts = Counter(
            cue for example in [*self._bundled, *self._own, *self._own] for cue in example.cues()
        )
        cues = {}
        for name, axis in AXES.items():
            marked = [cue for (of, cue), count in counts.most_common() if of == axis and count > 1]
            cues[name] = list(
                dict.fromkeys(
                    [
                        *(self.start.cues.get(name, []) if self.start else marked),
                        *([cue for example in self._own for of, cue in example.cues() if of == axis]),
                    ]
                )
            )
        return cues

    @cached_property
    def _dictionary(self) -> frozenset[Phrase]:
        terms = read_terms(self.dictionary) if self.dictionary else icd_terms()
        return medical_dictionary(terms, axes_by_phrase(self._cues))

    @cached_property
    def _network(self) -> Network:
        if self.start and self.start.network:
            return self.start.network
        vectors, taught = read_lessons(self.lessons) if self.lessons else ({}, [])
        examples = [*self._bundled, *self._own] * (2 if taught else 1)
        examples += passage_examples(taught, self._sections)
        schedule = WITH_LESSONS if taught else FROM_SCRATCH
        return train(
            untrained(vectors), examples, axes_by_phrase(self._cues), schedule, self._stage("Learning")
        )


def _new_cues(indicators: Iterable[Indicator], listed: list[Phrase]) -> list[Phrase]:
    """The paper's phrases that predict the context well, and are no part or extension of a known cue."""
    known = {word for cue in listed for word in cue}
    new = []
    for indicator in indicators:
        if indicator.in_context >= CUE_PRECISION * indicator.appearances and known.isdisjoint(
            indicator.phrase
        ):
            new.append(indicator.phrase)
            known.update(indicator.phrase)
    return new


def _weighted(examples: list[Example], bundled: int) -> list[Example]:
    """A few labels are repeated, so that the bundled passages do not drown them."""
    return examples * min(10, max(1, bundled // (4 * max(len(examples), 1))))
