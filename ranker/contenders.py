"""A model or a baseline, in the one shape that evaluation compares."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ranker.baselines import baseline_matrix, check_baseline
from ranker.extras import require_train_extra
from ranker.interface import Question, Scores
from ranker.loading import load_ranker
from ranker.manifest import ATTENTION_FILE
from ranker.query_embeddings import UnknownCategoryError
from ranker.questions import question_in, read_question

if TYPE_CHECKING:
    from ranker.training.model import EvidenceModel


class Contender(Protocol):
    name: str
    weak_below: float | None
    """None for a baseline, whose scores are cosines and not attention."""

    def read(self, query: str) -> Question: ...

    def scores(self, questions: Sequence[Question], sentences: Sequence[str]) -> list[Scores | None]:
        """None where it cannot answer, as an indicator model cannot answer free text."""

    def future_logits(self, questions: Sequence[Question], sentences: Sequence[str]) -> list[float | None]:
        """Eq. 7 before the sigmoid, where it has one."""


class Baseline:
    weak_below: float | None = None

    def __init__(self, name: str) -> None:
        check_baseline(name)
        self.name = name

    def read(self, query: str) -> Question:
        return question_in(query, None)

    def scores(self, questions: Sequence[Question], sentences: Sequence[str]) -> list[Scores | None]:
        return list(baseline_matrix(self.name, questions, sentences))

    def future_logits(self, questions: Sequence[Question], sentences: Sequence[str]) -> list[float | None]:
        return [None] * len(questions)


class Model:
    """Scores come from the stored vectors, as they do in a search."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self._folder = folder
        self._ranker = load_ranker(folder)
        self.weak_below: float | None = self._ranker.weak_below

    def read(self, query: str) -> Question:
        return read_question(query, self._folder)

    def scores(self, questions: Sequence[Question], sentences: Sequence[str]) -> list[Scores | None]:
        vectors = self._ranker.embed(sentences)
        scores: list[Scores | None] = []
        for question in questions:
            try:
                scores.append(self._ranker.score(question, vectors))
            except UnknownCategoryError:
                scores.append(None)
        return scores

    def future_logits(self, questions: Sequence[Question], sentences: Sequence[str]) -> list[float | None]:
        whole = self._whole
        known = [question for question in questions if whole and whole.can_answer(question)]
        logits = (
            dict(zip(known, whole([sentences], [known]).logits[0].tolist(), strict=True))
            if whole and known
            else {}
        )
        return [logits.get(question) for question in questions]

    @cached_property
    def _whole(self) -> "EvidenceModel | None":
        if not (self._folder / ATTENTION_FILE).exists():
            return None
        require_train_extra("Future-code prediction", "torch")
        from ranker.training.device import best_device
        from ranker.training.model import EvidenceModel

        return EvidenceModel.load(self._folder).to(best_device()).eval().requires_grad_(False)
