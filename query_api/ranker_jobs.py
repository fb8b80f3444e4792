"""Training and evaluation on a workspace's notes and codes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.codes import CodeBook
from indexer.store.contract import Snapshot
from query_api.ranker_marks import read_judgements, read_references
from query_api.ranker_records import read_dataset
from ranker.contenders import Baseline, Contender, Model
from ranker.errors import ChartsiftError
from ranker.evaluation import Evaluation, Evaluator, MarkedRecord, worse_measures
from ranker.hierarchy import Hierarchy
from ranker.instances import Attrition, Dataset
from ranker.settings import MAX_TRAINING_INSTANCES, Settings

if TYPE_CHECKING:
    from ranker.training.run import TrainingRun

Progress = Callable[[str, int, int | None], None]
"""Called with what is being done, how much of it is done, and how much there is if that is known."""


@dataclass(frozen=True)
class Material:
    """All that a job needs from the index, so that no snapshot stays open while it runs."""

    dataset: Dataset
    references: Sequence[MarkedRecord]
    judgements: Sequence[MarkedRecord]


@dataclass(frozen=True)
class TrainingReport:
    attrition: Attrition
    instances: dict[str, int]
    run: "TrainingRun"
    evaluation: Evaluation
    worse_than_active_on: list[str]


def read_material(
    view: Snapshot,
    workspace: Path,
    hierarchy: Hierarchy,
    progress: Progress,
    *,
    radiology_types: Sequence[str] = (),
    references: Path | None = None,
    judgements: Path | None = None,
    max_training: int = MAX_TRAINING_INSTANCES,
) -> Material:
    """Without `radiology_types` there are no instances."""
    marked = read_references(references, view) if references else []
    if references and not any(any(marks.values()) for record in marked for marks in record.marks.values()):
        raise ChartsiftError(f"{references} marks no sentence as relevant. Check its relevant column.")
    judged = read_judgements(judgements, view) if judgements else []
    dataset, done = Dataset(hierarchy, [], [], []), count(1)
    if radiology_types:
        dataset = read_dataset(
            view,
            CodeBook(workspace),
            hierarchy,
            radiology_types,
            max_training,
            tick=lambda: progress("Reading patients", next(done), None),
        )
        if not dataset.test:
            raise ChartsiftError(
                f"No patient with an instance falls in the test split ({dataset.attrition.instances} "
                "instances in all). Load more patients' notes and codes."
            )
    return Material(dataset, marked, judged)


def train(
    material: Material, settings: Settings, out: Path, active: Path, progress: Progress
) -> TrainingReport:
    from ranker.training.run import train_model

    dataset = material.dataset
    run = train_model(
        dataset, settings, out, lambda done, total, loss: progress(f"Training (loss {loss:.3f})", done, total)
    )
    evaluation = evaluate(material, [Model("new", out), Model("active", active), Baseline("tfidf")], progress)
    sizes = {"train": len(dataset.train), "validation": len(dataset.validation), "test": len(dataset.test)}
    return TrainingReport(
        dataset.attrition, sizes, run, evaluation, worse_measures(evaluation, "new", "active")
    )


def evaluate(
    material: Material, contenders: Sequence[Contender], progress: Progress, plots: Path | None = None
) -> Evaluation:
    total, done = len(material.references) + len(material.judgements) + len(material.dataset.test), count(1)
    evaluator = Evaluator(
        contenders, material.dataset.hierarchy, lambda: progress("Evaluating", next(done), total)
    )
    evaluator.add_references(material.references)
    if material.judgements:
        evaluator.add_judgements(material.judgements)
    evaluator.add_future_codes(material.dataset.test)
    if plots:
        from ranker.plots import draw_curves

        evaluator.result.plots = draw_curves(evaluator.curves, plots)
    return evaluator.result
