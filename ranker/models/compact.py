"""The compact encoder: a table of word and word-pair vectors, pooled. It runs on numpy alone."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from chartsift.ranker.icd.question import Question
from chartsift.ranker.models.features import Vocabulary
from chartsift.ranker.models.interface import Scores, Vectors
from chartsift.ranker.models.manifest import damaged, read_manifest

SHIPPED_RANKER = Path(__file__).parents[1] / "shipped"
VOCABULARY_FILE = "vocabulary.txt"
WEIGHTS_FILE = "weights.safetensors"
VECTOR_LENGTH = 4.0
"""The most that a vector reaches, so that a score is at most 16 times a cosine."""
STORED_UNIT = VECTOR_LENGTH / 254
"""What 1 in a stored vector stands for. A component seldom passes half the vector's length."""
SENTENCE_SLACK, QUERY_SLACK = 1.0, 0.1
"""Added to a sum's squared length, so that a text that says little gets a short vector and matches nothing well."""
SALIENCE_GAIN = 8
"""The table's last column is a logit of salience, kept this much smaller to share each row's int8 scale."""
SALIENCE_WEIGHT = 1.5
"""How much more a sentence scores, whatever the diagnosis, if it surely reports a finding than if it is routine."""
_TEXTS_AT_ONCE = 64


def read_weights(folder: Path) -> tuple[Vocabulary, Vectors, Scores]:
    """The vocabulary, the table in int8, and what each of its rows is multiplied by."""
    vocabulary = Vocabulary(
        (folder / VOCABULARY_FILE).read_text("utf-8").splitlines(), read_manifest(folder)["format"]
    )
    weights = load_file(folder / WEIGHTS_FILE)
    if not len(vocabulary.entries) == len(weights["table"]) == len(weights["scales"]):
        raise damaged(folder)
    return vocabulary, weights["table"], weights["scales"]


class CompactRanker:
    vector_type = "int8"

    def __init__(self, folder: Path) -> None:
        manifest = read_manifest(folder)
        self.lexical_weight = float(manifest["lexical_weight"])
        self.weak_below = float(manifest["weak_below"])
        self._vocabulary, self._table, self._scales = read_weights(folder)
        self.dimensions = int(self._table.shape[1])

    def embed(self, sentences: Sequence[str]) -> Vectors:
        sums = self._sums(sentences)
        vectors = np.hstack(
            [_bounded(sums[:, :-1], SENTENCE_SLACK), np.tanh(SALIENCE_GAIN * sums[:, -1:] / 2) / 2]
        )
        stored: Vectors = np.rint(vectors / STORED_UNIT).clip(-127, 127).astype(np.int8)
        return stored

    def score(self, question: Question, vectors: Vectors) -> Scores:
        scores: Scores = vectors.astype(np.float32) @ (self.query_vector(question.description) * STORED_UNIT)
        return scores

    def query_vector(self, text: str) -> Scores:
        return np.append(_bounded(self._sums([text])[:, :-1], QUERY_SLACK), np.float32(SALIENCE_WEIGHT))

    def weight_of(self, word: str) -> float:
        """How far a word moves a sentence's vector."""
        return float(np.linalg.norm(self._sums([word])[0, :-1]))

    def _sums(self, texts: Sequence[str]) -> Scores:
        sums = np.zeros((len(texts), self.dimensions), np.float32)
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            rows, bounds = self._vocabulary.bags(texts[first : first + _TEXTS_AT_ONCE])
            scales, table = self._scales.take(rows), self._table.take(rows, axis=0).astype(np.float32)
            # A product for each text, so that its sum is rounded alike in any batch.
            for number, (start, end) in enumerate(pairwise(bounds), first):
                scales[start:end].dot(table[start:end], sums[number])
        return sums


def _bounded(sums: Scores, slack: float) -> Scores:
    vectors: Scores = sums * (VECTOR_LENGTH / np.sqrt(slack + (sums * sums).sum(axis=1, keepdims=True)))
    return vectors
