"""What `chartsift ranker train` and `evaluate` print."""

import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, astuple
from itertools import groupby

import rich.progress
import typer
from rich import box
from rich.console import Console
from rich.table import Table

from chartsift.query_api.tuning.ranker_jobs import TrainingReport
from chartsift.query_api.tuning.training_data import Progress
from chartsift.ranker.evaluation.evaluator import RankerEvaluation

LOG_SECONDS = 30
PIPED_WIDTH = 200
_RETRIEVAL_COLUMNS = ("Queries", "AUROC", "AP", "AUROC\nscore", "AP\nscore", "NDCG", "P@20", "R@20", "F1@20")


@contextmanager
def stage_progress() -> Iterator[Progress]:
    """A bar on a terminal, and a line now and then in a log."""
    console = Console(stderr=True)
    logged_at = time.monotonic()
    with rich.progress.Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting", total=None)

        def report(doing: str, done: int, total: int | None) -> None:
            nonlocal logged_at
            line = f"{doing}: {done:,}" + (f" of {total:,}" if total else "")
            if done == 1:
                bar.reset(task)
            bar.update(task, description=line, completed=done, total=total)
            if not console.is_terminal and (done in (1, total) or time.monotonic() - logged_at > LOG_SECONDS):
                typer.echo(line, err=True)
                logged_at = time.monotonic()

        yield report


def show_training(report: TrainingReport) -> None:
    counts = [(name.replace("_", " "), number) for name, number in asdict(report.attrition).items()]
    show_table(
        "Instances", ("", "Count"), [(f"patients {n}" if n.startswith("with") else n, c) for n, c in counts]
    )
    run, history = report.run, report.run.history
    typer.echo("Splits: " + ", ".join(f"{size:,} {split}" for split, size in report.instances.items()))
    resumed = f", resumed at step {history.resumed_at_step:,}" if history.resumed_at_step else ""
    typer.echo(f"Trained {history.steps:,} steps on {run.device} in {run.precision}{resumed}.")
    typer.echo(f"Loss by epoch: {', '.join(map(_cell, history.epoch_losses)) or '-'}\n")
    show_evaluation(report.evaluation)
    if report.worse_than_active_on:
        typer.echo(f"The new model is WORSE than the active one: {', '.join(report.worse_than_active_on)}.")
    typer.echo(f"To use it: chartsift ranker activate {shlex.quote(run.folder)}")


def show_evaluation(evaluation: RankerEvaluation) -> None:
    rows: list[Sequence[object]] = []
    for subset, own in groupby(evaluation.retrieval, key=lambda row: row.subset):
        rows += [(subset,), *((f"  {row.ranker}", *astuple(row.figures)) for row in own)]
    show_table("Reference summaries", ("", *_RETRIEVAL_COLUMNS), rows)
    show_table(
        "Judged sentences of the top 20",
        ("Ranker", "Judged", "Unjudged", "Validated precision"),
        [astuple(row) for row in evaluation.validation],
    )
    show_table(
        "Future codes of the test patients",
        ("Ranker", "Predictor", "Instances", "AUROC", "AP", "All weak,\ntrue", "All weak,\nwrong"),
        [astuple(row) for row in evaluation.prediction],
    )
    if evaluation.marked_training_patients:
        typer.echo(
            f"Marked patients in the training split: {evaluation.marked_training_patients:,}. "
            "They flatter a model that was trained here."
        )
    for path in evaluation.plots:
        typer.echo(f"Drew {path}")


def show_table(title: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if not rows:
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for name, last in zip(columns, rows[-1], strict=True):
        is_text = isinstance(last, str)
        table.add_column(name, justify="left" if is_text else "right", overflow="fold", no_wrap=not is_text)
    for row in rows:
        table.add_row(*map(_cell, row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    console.print(title, style="bold")
    console.print(table, "")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
