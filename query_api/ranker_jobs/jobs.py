"""Train a model and set it beside the active one, or compare any rankers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from query_api.ranker_jobs.material import Material, Progress
from query_api.ranker_jobs.served import ServedModel
from ranker.contenders import Baseline, Contender
from ranker.evaluation import Evaluation, Evaluator, worse_measures
from ranker.instances import Attrition
from ranker.settings import Settings

if TYPE_CHECKING:
    from ranker.training.run import TrainingRun


@dataclass(frozen=True)
class TrainingReport:
    attrition: Attrition
    instances: dict[str, int]
    run: "TrainingRun"
    evaluation: Evaluation
    worse_than_active_on: list[str]


def train(
    material: Material, settings: Settings, out: Path, active: Path, progress: Progress
) -> TrainingReport:
    from ranker.training.run import train_model

    dataset = material.dataset
    in_use = ServedModel("active", active)  # now, since another may be activated while this one trains
    run = train_model(dataset, settings, out, progress)
    evaluation = evaluate(material, [ServedModel("new", out), in_use, Baseline("tfidf")], progress)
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
    evaluator.add_judgements(material.judgements)
    evaluator.add_future_codes(material.dataset.test)
    if plots:
        from ranker.plots import draw_curves

        evaluator.result.plots = draw_curves(evaluator.curves, plots)
    return evaluator.result
