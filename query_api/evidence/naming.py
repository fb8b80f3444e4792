"""Where a sentence names something: by the findings stored with it, or else by its words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from chartsift.core.memo import Memo
from chartsift.core.words import WORD
from chartsift.indexer.facts.findings.records import Finding
from chartsift.indexer.facts.findings.terms import read_term
from chartsift.indexer.facts.records import Fact
from chartsift.indexer.format.matching import TaggedSentence, WordRange
from chartsift.indexer.format.stem_codes import stem_code
from chartsift.indexer.format.terms import ContextFilter, Phrase, Term
from chartsift.indexer.format.tokens import forms_of
from chartsift.indexer.text.tags import Axis
from chartsift.query_api.evidence.record import NoteSentences
from chartsift.query_api.language.phrases import phrase_of
from chartsift.query_api.synonyms.lookalikes import lookalikes
from chartsift.query_api.synonyms.spellings import spellings_of, with_signs
from chartsift.query_api.synonyms.thesaurus import Thesaurus
from chartsift.ranker.models.bm25 import STOP_WORDS
from chartsift.terminology.concepts import name_key
from chartsift.terminology.measurements.catalogue import measurements

_SPARE_WORDS = 4
_ONLY = {"allergy": Axis.ALLERGY, "family": Axis.OTHER_PERSON}
_OPENS_A_LIST = {
    "allergy": "allergy allergic intolerance intolerant",
    "family": "family fh fhx mother father sister brother son daughter aunt uncle grandmother grandfather",
}
_LONGEST_LIST = 15
_CLAUSE_END = re.compile("[,;]")
_BOUND_TO_A_WORD = re.compile(
    r"\b(?:without|non|positive|negative|(?:type|stage|grade|group|hepatitis|influenza|vitamin) (?:\w|[iv]+))\b"
    r"|\w[-+](?!\w)",
    re.IGNORECASE,
)
_COMPARISON = re.compile(r"(.+) ([<>]) ([\d.]+)")
# No word spans a space, so what stands between spaces can be looked up whole.
_STEMS = Memo(lambda run: tuple(forms_of(word).stem for word in WORD.findall(run)))


class Mention(NamedTuple):
    words: WordRange
    axes: int


class Sought:
    """One thing to look for, with its synonyms and its kinds."""

    def __init__(self, text: str, thesaurus: Thesaurus, status: str = "") -> None:
        """`status` is "current", "allergy" or "family" if only such a mention counts, or "plain" if no kind does."""
        self.text, self._status, self._thesaurus = text, status, thesaurus
        self._reading = read_term(text, thesaurus.terminology)
        self._telling = content_stems(stems_in(text)) if not _BOUND_TO_A_WORD.search(text) else set()

    def candidates(self, record: NoteSentences) -> set[int]:
        """The rows that may have one of its names."""
        codes, present = record.codes, record.codes_present
        return set[int]().union(
            *(codes.perhaps_with_all(stems) for stems, own in self._wordings if own <= present)
        )

    def mentions(self, sentence: TaggedSentence, facts: list[Fact] | None) -> list[Mention]:
        """`facts` are the sentence's, or None in an index that has none."""
        if facts is not None and self._reading.alternatives and "+" not in self.text:
            found = list(self._as_findings(sentence, facts)) or self._as_phrases(
                sentence, self._beyond_findings
            )
            # Words that the findings keep apart may deny it, but are too loose to affirm it.
            found = found or [each for each in self._close_together(sentence) if each.axes & Axis.NEGATED]
        else:
            found = self._as_phrases(sentence, self._names) or self._close_together(sentence)
        if only := _ONLY.get(self._status):
            return [Mention(words, axes & ~(only | Axis.ENDED)) for words, axes in found if axes & only]
        return (
            found
            if self._status == "current"
            else [Mention(words, axes & ~Axis.ENDED) for words, axes in found]
        )

    def _as_findings(self, sentence: TaggedSentence, facts: list[Fact]) -> Iterator[Mention]:
        for fact in facts:
            is_kind = self._status == "plain" and fact.concept not in self._reading.concepts
            if not (fact.quantity or is_kind) and self._reading.accepts(fact.keys):
                finding = Finding._make(fact[: len(Finding._fields)])
                own = [
                    w
                    for w in self._reading.matched_words(finding)
                    if sentence.start <= w.start < sentence.end
                ]
                if own:  # else it has the words only from a label above it
                    yield Mention(_words_at(sentence, min(own).start, max(own).end), fact.axes)

    def _as_phrases(self, sentence: TaggedSentence, names: list[Phrase]) -> list[Mention]:
        if not names:
            return []
        stems = {forms.stem for forms in sentence.forms}
        terms = [Term((n,), ContextFilter(), None, self._lookalikes) for n in names if n[0].value in stems]
        return [Mention(words, sentence.axes(words)) for words in sentence.find_longest(terms)]

    def _close_together(self, sentence: TaggedSentence) -> list[Mention]:
        """All its words that matter, in one clause unless side by side as in "cancer, lung"."""
        needed = self._telling
        places = [n for n, forms in enumerate(sentence.forms) if forms.stem in needed]
        for index, first in enumerate(places if len(needed) > 1 else ()):
            found: dict[str, int] = {}
            for place in places[index : bisect_left(places, first + 2 * len(needed) + _SPARE_WORDS)]:
                found.setdefault(sentence.forms[place].stem, place)
            last = max(found.values())
            between = sentence.stored.note.text[sentence.offsets[first][1] : sentence.offsets[last][0]]
            if len(found) == len(needed) and (last - first < len(needed) or not _CLAUSE_END.search(between)):
                each = [Mention(w, sentence.axes(w)) for w in (WordRange(n, n) for n in found.values())]
                # "Pulmonary arteries: no embolism" is a denial, though it affirms the arteries.
                return [mention for mention in each if mention.axes & ~Axis.HISTORICAL] or each
        return []

    @cached_property
    def _names(self) -> list[Phrase]:
        written = spellings_of(self.text)
        return _phrases([*written, *(other for name in written for other in self._thesaurus.names(name))])

    @cached_property
    def _beyond_findings(self) -> list[Phrase]:
        """A site's own names, and words that name no concept or may fall into several findings."""
        own = self._thesaurus.site_names(self.text, narrower=True)
        return _phrases(own + [self.text] * (self._reading.also_as_phrase or not self._reading.concepts))

    @cached_property
    def _lookalikes(self) -> tuple[Phrase, ...]:
        return tuple(p for p in map(phrase_of, lookalikes(self._names)) if p not in self._names)

    @cached_property
    def _wordings(self) -> list[tuple[frozenset[str], frozenset[int]]]:
        short = _phrases(self._thesaurus.ambiguous_names(self.text))
        wordings = {frozenset(slot.value for slot in name) for name in self._names + short}
        return [
            (each, frozenset(map(stem_code, each))) for each in {*wordings, frozenset(self._telling)} if each
        ]


class SoughtValue:
    """A listed measurement beyond a limit in its usual unit."""

    def __init__(self, name: str, is_above: bool, limit: float) -> None:
        self.text = f"{name} {'>' if is_above else '<'} {limit:g}"
        self._name, self._is_above, self._limit = name, is_above, limit
        self._unit = measurements()[name].unit.spelling

    def candidates(self, record: NoteSentences) -> set[int]:
        """The model brings those that have it under another name."""
        return record.codes.perhaps_with_all(stems_in(self._name))

    def mentions(self, sentence: TaggedSentence, facts: list[Fact] | None) -> list[Mention]:
        return [
            Mention(_words_at(sentence, fact.quantity.start, fact.quantity.end), fact.axes)
            for fact in facts or ()
            if fact.quantity and self._accepts(fact)
        ]

    def _accepts(self, fact: Fact) -> bool:
        value = fact.quantity
        if not value or (value.name, value.unit) != (self._name, self._unit):
            return False
        return value.low > self._limit if self._is_above else value.high < self._limit


class Anything:
    """Every allergen, or every illness of a relative."""

    def __init__(self, status: str) -> None:
        self._axis, self._cues = _ONLY[status], stems_in(_OPENS_A_LIST[status])

    def candidates(self, record: NoteSentences) -> set[int]:
        rows = set[int]().union(*map(record.codes.perhaps_with, self._cues))
        return {near for row in rows for near in range(row, min(row + _LONGEST_LIST, len(record.codes)))}

    def mentions(self, sentence: TaggedSentence, facts: list[Fact] | None) -> list[Mention]:
        own = (f for f in facts or () if f.axes & self._axis and (f.concept or self._axis is Axis.ALLERGY))
        return [Mention(_words_at(sentence, f.start, f.end), f.axes & ~self._axis) for f in own]


Target = Sought | SoughtValue | Anything


@lru_cache(maxsize=2000)
def sought(written: str, thesaurus: Thesaurus) -> Target:
    """From an entry of a topic: `pacemaker`, `current:warfarin`, `allergy:latex` or `eGFR < 45`."""
    if (compared := _COMPARISON.fullmatch(written)) and compared[1] in measurements():
        return SoughtValue(compared[1], compared[2] == ">", float(compared[3]))
    status, _, text = written.partition(":")
    if status in _ONLY and text == "anything":
        return Anything(status)
    return (
        Sought(text, thesaurus, status)
        if status in ("current", "plain", *_ONLY)
        else Sought(written, thesaurus)
    )


def values_called(name: str) -> list[SoughtValue]:
    """A hemoglobin below the normal range, for "anemia"."""
    return _abnormal_values().get(name_key(name), [])


def stems_in(text: str) -> list[str]:
    return list(chain.from_iterable(map(_STEMS.__getitem__, text.split())))


def content_stems(stems: list[str]) -> set[str]:
    return set(stems) - STOP_WORDS or set(stems)


@lru_cache(maxsize=1)
def _abnormal_values() -> dict[str, list[SoughtValue]]:
    values: dict[str, list[SoughtValue]] = {}
    for each in measurements().values():
        for is_above, word in enumerate((each.low_word, each.high_word)):
            if word and each.normal:
                value = SoughtValue(each.name, bool(is_above), each.normal[is_above])
                values.setdefault(name_key(word), []).append(value)
    return values


def _phrases(written: list[str]) -> list[Phrase]:
    return list(filter(None, dict.fromkeys(map(phrase_of, [*written, *map(with_signs, written)]))))


def _words_at(sentence: TaggedSentence, start: int, end: int) -> WordRange:
    last = max(0, bisect_left(sentence.offsets, end, key=itemgetter(0)) - 1)
    return WordRange(min(last, bisect_right(sentence.offsets, start, key=itemgetter(1))), last)
