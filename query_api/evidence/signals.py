"""The features that the second stage weighs, of every sentence and of the few that are read closely."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from chartsift.core.words import WORD
from chartsift.indexer.facts.abbreviations import resolve_abbreviations
from chartsift.indexer.format.matching import TaggedSentence, WordRange
from chartsift.indexer.format.tokens import forms_of
from chartsift.query_api.evidence.naming import stems_in
from chartsift.query_api.evidence.stance import SAYS_NOTHING, may_have_range
from chartsift.ranker.models.compact import STORED_UNIT, VECTOR_LENGTH
from chartsift.ranker.models.features import abnormal_words
from chartsift.ranker.models.interface import Scores, Vectors
from chartsift.ranker.models.second_stage import KnownDiagnosis, SecondStage, topical
from chartsift.terminology.concepts import ConceptType
from chartsift.terminology.terminology import Terminology

Features = dict[str, Scores]

CORROBORATING = 5
_NEARBY = 6
_SHARPNESS = 10
_ALIKE = 0.6
"""Two sentences with a higher cosine count less and less as two pieces of evidence."""
_LEAST_LOGIT = -4
_LONGEST_RECORD = 3000
_SENSE_REACH = 200
_WHOLE_FINDING = 0.8
_ABSENCE = re.compile(r"\b(?:no|not|non|never|without|absent|unable|cannot|off|missed|stopped|fail\w*)\b")


class _Term(NamedTuple):
    """A word of a known finding. The concept that it is part of, or a kind of that, can stand in for it."""

    stem: str
    concept: str
    weight: float


def of_every_sentence(
    known: KnownDiagnosis, stored: Vectors, lexical: Scores, first_rows: list[int]
) -> Features:
    features = _of_vectors(known, stored) | {
        "shared_words": lexical,
        "words_alone": lexical * (1 - known.trust),
    }
    # Evidence comes in clusters: a note about the illness has several such sentences, close together.
    relevance = features["attention"].clip(0, 4)
    notes = np.repeat(np.arange(len(first_rows) - 1), np.diff(first_rows))
    best, total = np.zeros_like(relevance), np.zeros_like(relevance)
    for step in range(1, _NEARBY + 1):
        same = notes[step:] == notes[:-step]
        for here, there in ((slice(step, None), slice(-step)), (slice(-step), slice(step, None))):
            best[here] = np.maximum(best[here], relevance[there] * same)
            total[here] += relevance[there] * same
    return features | {"best_nearby": best, "all_nearby": np.log1p(total)}


def _of_vectors(known: KnownDiagnosis, stored: Vectors) -> Features:
    vectors = topical(stored)
    attention = vectors @ known.query - known.chance
    similarity = known.vectors @ vectors.T
    likest = similarity.max(axis=0)
    unusual = np.subtract(similarity, known.ordinary[:, None], out=similarity)
    return {
        "attention": attention,
        "attention_alone": attention.clip(0) * (1 - known.trust),
        "salience": stored[:, -1] * np.float32(STORED_UNIT),
        "likest_finding": likest * known.trust,
        "unusual_finding": unusual.max(axis=0).clip(0) * known.trust,
        "many_findings": np.log(np.exp(_SHARPNESS * unusual).mean(axis=0)) * (known.trust / _SHARPNESS),
        "specific_finding": (unusual * known.specificity[:, None]).max(axis=0).clip(0) * known.trust,
    }


def of_statements(
    stage: SecondStage, known: KnownDiagnosis, texts: Sequence[str], asked: set[str], terminology: Terminology
) -> Features:
    """`asked` are the question's stems. A text that scores only through them may use them in another sense."""
    stored = stage.ranker.embed(texts)
    features = _of_vectors(known, stored)
    vectors = topical(stored)
    without = [WORD.sub(lambda w: "" if forms_of(w[0]).stem in asked else w[0], text) for text in texts]
    changed = [number for number, text in enumerate(texts) if without[number] != text]
    borrowed = np.zeros(len(texts), np.float32)
    borrowed[changed] = (
        vectors[changed] - topical(stage.ranker.embed([without[n] for n in changed]))
    ) @ known.query
    shares, weights = _coverage(stage, known.findings, texts, terminology)
    found = shares**2 * known.trust
    absences = np.array([bool(_ABSENCE.search(finding)) for finding in known.findings])
    return features | {
        "preference": vectors @ known.query - stage.rivalry(vectors),
        "borrowed": borrowed.clip(0),
        "finding_words": found.max(axis=1),
        "specific_words": (found * known.specificity).max(axis=1),
        "unusual_words": (found * (1 - known.ordinary)).sum(axis=1) ** 0.5,
        "word_weight": np.log1p((found * weights).max(axis=1)),
        "absence": ((found >= _WHOLE_FINDING**2) & absences).any(axis=1).astype(np.float32),
        "length": np.log1p([text.count(" ") for text in texts], dtype=np.float32),
        "vector_length": np.linalg.norm(vectors, axis=1),
    }


def gains(strengths: Scores) -> Scores:
    """How far each is above one that counts for nothing."""
    return (strengths - _LEAST_LOGIT).clip(0)


def of_record(strengths: Scores, stored: Vectors, sentences: int) -> dict[str, float]:
    """From the affirmed statements: the strongest few, each discounted as far as it repeats a stronger one."""
    vectors, left = topical(stored) / VECTOR_LENGTH, gains(strengths)
    best = []
    for _ in range(CORROBORATING):
        best.append(float(left.max(initial=0)))
        if best[-1]:
            place = left.argmax()
            left = left * np.interp(vectors @ vectors[place], (_ALIKE, 1), (1, 0)).astype(np.float32)
            left[place] = 0
    return {
        "best": best[0],
        "second": best[1],
        "others": sum(best[2:]),
        "sentences": float(np.log1p(min(sentences, _LONGEST_RECORD))),
    }


def in_its_sense(sentence: TaggedSentence, ranges: list[WordRange], terminology: Terminology) -> str:
    """These words, with each abbreviation followed or replaced by what it means here."""
    note, origin = sentence.stored.note.text, max(0, sentence.start - _SENSE_REACH)
    is_short = (forms.capitals or len(forms.stem) <= 4 for forms in sentence.forms)
    in_doubt = any(
        short and len(terminology.senses(note[start:end])) > 1
        for short, (start, end) in zip(is_short, sentence.offsets, strict=True)
    )
    origin, limit = (origin, sentence.end + _SENSE_REACH) if in_doubt else (sentence.start, sentence.end)
    resolved = resolve_abbreviations(note[origin:limit], terminology)
    pieces = []
    for first, last in map(sentence.span, ranges):
        text = note[first:last]
        for start, end, senses, _ in reversed(resolved):
            if first <= origin + start and origin + end <= last and senses[0].long_form:
                text = text[: origin + start - first] + senses[0].long_form + text[origin + end - first :]
        pieces.append(text)
    return ", ".join(pieces)


def _coverage(
    stage: SecondStage, findings: Sequence[str], texts: Sequence[str], terminology: Terminology
) -> tuple[Scores, Scores]:
    """For each text, the weighted share of each finding's words that it has; and each finding's whole weight."""
    holders: dict[str, set[int]] = {}
    for number, text in enumerate(texts):
        stems = stems_in(" ".join([text, *abnormal_words(text)]) if may_have_range(text) else text)
        concepts = {match.key for match in terminology.matches(stems)}
        for key in concepts.union(stems, *map(terminology.ancestors, concepts)):
            holders.setdefault(key, set()).add(number)
    held, weights = np.zeros((len(texts), len(findings)), np.float32), np.zeros(len(findings), np.float32)
    for column, finding in enumerate(findings):
        terms = _terms(finding, stage, terminology)
        weights[column] = sum(term.weight for term in terms)
        for stem, concept, weight in terms:
            if stem in holders or concept in holders:
                held[list({*holders.get(stem, ()), *holders.get(concept, ())}), column] += weight
    return held / (weights + 1e-6), weights


@lru_cache(maxsize=20_000)
def _terms(finding: str, stage: SecondStage, terminology: Terminology) -> list[_Term]:
    text = " ".join([finding, *abnormal_words(finding)])
    for start, end, senses, _ in reversed(resolve_abbreviations(finding, terminology)):
        text = text[:start] + (senses[0].long_form or text[start:end]) + text[end:]
    words = WORD.findall(text)
    stems = [forms_of(word).stem for word in words]
    concepts = {
        place: key
        for start, end, key in terminology.longest_matches(stems)
        if terminology.concept(key).type is not ConceptType.OTHER
        for place in range(start, end)
    }
    return [
        _Term(stem, concepts.get(place, ""), stage.ranker.weight_of(words[place]))
        for place, stem in enumerate(stems)
        if stem not in SAYS_NOTHING and not stem[0].isdigit()
    ]
