"""The compact encoder: a table of word and word-pair vectors, pooled. It runs on numpy alone."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from ranker.features import Vocabulary
from ranker.interface import Question, Scores, Vectors
from ranker.manifest import damaged, read_manifest

SHIPPED_RANKER = Path(__file__).parent / "shipped"
VOCABULARY_FILE = "vocabulary.txt"
WEIGHTS_FILE = "weights.safetensors"
VECTOR_LENGTH = 4.0
"""The most that a vector reaches, so that a score is at most 16 times a cosine."""
STORED_UNIT = VECTOR_LENGTH / 254
"""What 1 in a stored vector stands for. A component seldom passes half the vector's length."""


def read_weights(folder: Path) -> tuple[Vocabulary, Vectors, Scores]:
    """The vocabulary, the table in int8, and what each of its rows is multiplied by."""
    vocabulary = Vocabulary((folder / VOCABULARY_FILE).read_text("utf-8").splitlines())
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
        return np.rint(self._encode(sentences) / STORED_UNIT).clip(-127, 127).astype(np.int8)

    def score(self, question: Question, vectors: Vectors) -> Scores:
        query = self._encode([question.description])[0] * np.float32(STORED_UNIT)
        scores: Scores = vectors.astype(np.float32) @ query
        return scores

    def _encode(self, texts: Sequence[str]) -> Scores:
        sums = np.zeros((len(texts), self.dimensions), np.float32)
        for number, text in enumerate(texts):
            rows = np.array(self._vocabulary.rows(text), np.intp)
            sums[number] = self._scales.take(rows) @ self._table.take(rows, axis=0).astype(np.float32)
        # The 1 leaves a text that says little with a short vector, which can match nothing well.
        vectors: Scores = sums * (VECTOR_LENGTH / np.sqrt(1 + (sums * sums).sum(axis=1, keepdims=True)))
        return vectors
