"""All that is searched for one typed phrase."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from math import prod

from indexer.stems import stem
from indexer.terms import Phrase
from indexer.words import WORD
from query_api.language.phrases import phrase_of
from query_api.language.tree import Limits, Words
from query_api.synonyms.thesaurus import Thesaurus

_MOST_COMBINATIONS = 100
_CUES_IN_NAMES = frozenset(map(stem, "absent free negative no non not without".split()))
_INNER_HYPHEN = re.compile(r"(?<=\w)[-‐‑–](?=\w)")
_OPTIONAL_HYPHEN = re.compile(
    r"\b(?:anti|bi|co|de|extra|hemi|hyper|hypo|infra|inter|intra|micro|mid|multi|neo|over|peri|post|pre|pseudo|"
    r"re|retro|semi|sub|supra|trans|under)(?=[a-z]{6})|\b[a-z]+(?=\d+\b)",
    re.IGNORECASE,
)
_ADJECTIVE_ENDINGS = {
    r"(?<=[eo]m)a(?:s|ta)?": "atous",
    r"(?<=o)(?<!narco|hypno)(?<!osmo|ibio)s[ei]s": "tic",  # a narcotic is no narcosis
    r"(?<=it)is": "ic",
    r"(?:(?<=em)|(?<=pen)|(?<=ur)|(?<=pleg))ia": "ic",
    r"(?:(?<=path)|(?<=troph))(?:y|ies)": "ic",
    r"(?<=plas)ia": "tic",
    r"(?<=ecta)si[as]": "tic",
}


@dataclass(frozen=True)
class Expansion:
    typed: str
    also: list[str]
    """Synonyms, narrower terms and adjectives that were searched too."""
    spellings: list[str]
    """The same letters with a hyphen more or less, searched too."""
    offered: list[str]
    """Ambiguous abbreviations, or an abbreviation's meanings. They were not searched."""
    turned_off: list[str]
    capitals_only: bool

    def phrases(self) -> list[Phrase]:
        return list(map(phrase_of, self.also + self.spellings))


def expand(words: Words, limits: Limits, thesaurus: Thesaurus) -> Expansion:
    found: list[str] = []
    spellings: list[str] = []
    offered: list[str] = []
    if limits.synonyms and not words.quoted:
        spellings = _spellings(words.written)
        known = [text for text in spellings if thesaurus.knows(text) and "*" not in text]
        entries = [entry for text in known for entry in thesaurus.expansions(text)]
        found = [entry.text for entry in entries if not entry.is_ambiguous]
        if not any(map(thesaurus.has_every_wording, known)):
            found += _with_parts_replaced(words.written, thesaurus) + _adjectives(words.written)
        offered = [entry.text for entry in entries if entry.is_ambiguous] + thesaurus.meanings(words.written)
    distinct: dict[Phrase, str] = {}
    for text in found + spellings:
        distinct.setdefault(phrase_of(text), text)
    distinct.pop(words.phrase, None)
    unwanted = {_loosely(phrase_of(name.text)) for name in limits.without}
    wanted = {phrase: text for phrase, text in distinct.items() if _loosely(phrase) not in unwanted}
    shorter = {words.phrase, *wanted}
    searched = [text for phrase, text in wanted.items() if not _is_covered(phrase, shorter)]
    return Expansion(
        str(words),
        also=[text for text in searched if text in found],
        spellings=[text for text in searched if text not in found],
        offered=list(dict.fromkeys(offered)),
        turned_off=[text for phrase, text in distinct.items() if _loosely(phrase) in unwanted],
        capitals_only=words.phrase[0].needs_capitals,
    )


def _is_covered(phrase: Phrase, others: set[Phrase]) -> bool:
    """Whoever finds "melanoma" finds "malignant melanoma". A cue inside could turn the shorter's context."""
    runs = (phrase[start:end] for start, end in combinations(range(len(phrase) + 1), 2))
    return not any(slot.value in _CUES_IN_NAMES for slot in phrase) and any(
        run != phrase and run in others for run in runs
    )


def _adjectives(text: str) -> list[str]:
    """Of a finding with a Greek name. The lists decide for the words they have, where some would mislead."""
    return [
        noun[1] + ending
        for pattern, ending in _ADJECTIVE_ENDINGS.items()
        if (noun := re.fullmatch(rf"([a-z]{{4,}}){pattern}", text.lower()))
    ]


def _loosely(phrase: Phrase) -> tuple[str, ...]:
    return tuple(slot.value for slot in phrase)


def _spellings(text: str) -> list[str]:
    """With and without the hyphens that writers disagree on: pre-eclampsia, COVID-19."""
    hyphenated = text if "*" in text else _OPTIONAL_HYPHEN.sub(r"\g<0>-", text)
    joined = _INNER_HYPHEN.sub(lambda hyphen: "-" if _between_digits(text, hyphen.start()) else "", text)
    return [text, hyphenated] + [joined] * ("*" not in text)


def _between_digits(text: str, position: int) -> bool:
    return text[position - 1].isdigit() and text[position + 1].isdigit()


def _with_parts_replaced(text: str, thesaurus: Thesaurus) -> list[str]:
    """For "severe CHF", also "severe congestive heart failure". Of too many ways, one part changes at a time."""
    options = [
        [part, *(entry.text for entry in thesaurus.expansions(part) if not entry.is_ambiguous)]
        if known
        else [part]
        for part, known in _parts(text, thesaurus)
    ]
    if prod(map(len, options)) <= _MOST_COMBINATIONS:
        return [" ".join(choice) for choice in product(*options)]
    typed = [choices[0] for choices in options]
    return [
        " ".join([*typed[:n], other, *typed[n + 1 :]])
        for n, choices in enumerate(options)
        for other in choices
    ]


def _parts(text: str, thesaurus: Thesaurus) -> Iterator[tuple[str, bool]]:
    """The words, with the longest runs short of the whole that the thesaurus knows kept together."""
    words = [word[0] + "*" * text.startswith("*", word.end()) for word in WORD.finditer(text)]
    longest = len(words) - 1
    while words:
        runs = (" ".join(words[:length]) for length in range(min(longest, len(words)), 0, -1))
        known = next((run for run in runs if "*" not in run and thesaurus.knows(run)), None)
        part = known or words[0]
        yield part, known is not None
        words = words[part.count(" ") + 1 :]
