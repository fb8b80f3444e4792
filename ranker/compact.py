"""The compact encoder: a table of word and word-pair vectors, pooled. It runs on numpy alone."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from ranker.interface import Question, Scores, Vectors

SHIPPED_RANKER = Path(__file__).parent / "shipped"


class CompactRanker:
    vector_type = "int8"

    def __init__(self, folder: Path) -> None:
        settings = json.loads((folder / "ranker.json").read_text("utf-8"))
        self.lexical_weight = float(settings["lexical_weight"])
        self.weak_below = float(settings["weak_below"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._table = load_file(folder / "weights.safetensors")["table"]
        self.dimensions = int(self._table.shape[1])

    def _pool(self, texts: Sequence[str]) -> Scores:
        encodings = self._tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        pooled = np.zeros((len(texts), self.dimensions), np.float32)
        for row, encoding in enumerate(encodings):
            pooled[row] = self._table[encoding.ids].sum(axis=0, dtype=np.float32)
        return pooled / np.maximum(np.linalg.norm(pooled, axis=1, keepdims=True), 1e-9)

    def embed(self, sentences: Sequence[str]) -> Vectors:
        return np.rint(self._pool(sentences) * 127).astype(np.int8)

    def score(self, question: Question, vectors: Vectors) -> Scores:
        return vectors.astype(np.float32) @ self._pool([question.description])[0] * np.float32(16 / 127)
