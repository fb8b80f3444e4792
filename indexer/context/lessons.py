"""A teacher's lessons: unlabelled notes that a fine-tuned transformer has marked, and its word vectors."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.context.files import numbered_lines
from indexer.context.network import Floats
from indexer.context.tags import Scope
from ranker.errors import ChartsiftError

FORMAT_VERSION = 1


class Lessons(NamedTuple):
    word_vectors: Mapping[str, Floats]
    statements: list[tuple[str, str, list[Scope]]]  # each one's text, section and scopes


def write_lessons(lessons: Lessons, path: Path) -> None:
    """The file holds the notes' text, so it is for its owner alone."""
    vectors = {word: vector.astype(float).round(3).tolist() for word, vector in lessons.word_vectors.items()}
    path.touch(0o600)
    content = {"format": FORMAT_VERSION, "word_vectors": vectors, "statements": lessons.statements}
    path.write_text(json.dumps(content), "utf-8")


def read_lessons(path: Path) -> Lessons:
    try:
        content = json.loads(path.read_text("utf-8"))
        if content["format"] != FORMAT_VERSION:
            raise ValueError("another format")
        return Lessons(
            {word: np.array(vector, np.float32) for word, vector in content["word_vectors"].items()},
            [
                (text, section, [Scope(*scope) for scope in own])
                for text, section, own in content["statements"]
            ],
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ChartsiftError(
            f"{path} is not a lessons file. Make one with `chartsift context teach`."
        ) from error


def read_texts(paths: Iterable[Path]) -> list[str]:
    texts = []
    for path in paths:
        for number, line in numbered_lines(path):
            try:
                texts.append(json.loads(line)["text"].strip())
            except (ValueError, KeyError, TypeError, AttributeError):
                raise ChartsiftError(f"{path}, line {number}: not a JSON object with a text field.") from None
    return texts
