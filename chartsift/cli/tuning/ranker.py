"""`chartsift ranker`: train the evidence ranker on a site's own notes and codes, and measure it."""

from pathlib import Path
from typing import Annotated

import typer

from chartsift.cli.options import DEFAULT_WORKSPACE, Format, FormatOption, StoreOption, WorkspaceOption, emit
from chartsift.ranker.models.manifest import QueryEmbedding
from chartsift.ranker.models.settings import (
    COMPACT,
    MAX_TRAINING_INSTANCES,
    Pooling,
    Preset,
)

app = typer.Typer(help="Train, measure and activate the evidence ranker.", no_args_is_help=True)

_HIERARCHY_HELP = "icd10, neuroradiology, or a file with an indented outline of codes."
_RADIOLOGY_HELP = "A note_type that means a radiology report. Repeat it for each such type."
ReferencesOption = Annotated[
    Path | None, typer.Option(help="A table of the sentences that are relevant to each query.")
]


@app.command()
def train(
    out: Annotated[Path, typer.Option(help="A new folder for the model.")],
    radiology_type: Annotated[list[str] | None, typer.Option(help=_RADIOLOGY_HELP)] = None,
    hierarchy: Annotated[str, typer.Option(help=_HIERARCHY_HELP)] = "icd10",
    encoder: Annotated[
        str, typer.Option(help="compact, a transformer's name or folder, or a trained model to go on from.")
    ] = COMPACT,
    preset: Annotated[
        Preset, typer.Option(help="Where the options below get their defaults.")
    ] = Preset.DEFAULT,
    query: Annotated[QueryEmbedding | None, typer.Option(help="How a diagnosis is embedded.")] = None,
    pooling: Annotated[Pooling | None, typer.Option(help="Of a transformer's tokens.")] = None,
    dimensions: Annotated[
        int | None, typer.Option(min=2, max=1024, help="Of a transformer's vectors.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=0, help="0 writes the untrained model.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Instances per step.")] = None,
    learning_rate: Annotated[float | None, typer.Option(min=1e-9, max=1, help="Of the encoder.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**32)] = None,
    max_instances: Annotated[int, typer.Option(min=1, help="To train on.")] = MAX_TRAINING_INSTANCES,
    references: ReferencesOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Learn from the workspace's notes and codes, with no labelling. The same command resumes a broken run."""
    from chartsift import Workspace
    from chartsift.cli.tuning.ranker_output import show_training, stage_progress
    from chartsift.query_api.tuning.ranker_jobs import train_ranker

    with stage_progress() as progress, Workspace(workspace, store) as opened:
        report = train_ranker(
            opened,
            out,
            radiology_type or [],
            hierarchy=hierarchy,
            encoder=encoder,
            preset=preset,
            query=query,
            pooling=pooling,
            dimensions=dimensions,
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            seed=seed,
            max_instances=max_instances,
            references=references,
            progress=progress,
        )
    emit(report, output, show_training)


@app.command()
def evaluate(
    model: Annotated[
        list[Path] | None, typer.Option(help="A trained model to set beside the active one. Repeatable.")
    ] = None,
    baseline: Annotated[
        list[str] | None, typer.Option(help="tfidf or cosine. Repeatable.", show_default="tfidf")
    ] = None,
    references: ReferencesOption = None,
    judgements: Annotated[
        Path | None, typer.Option(help="A table of ranked sentences, each judged relevant or not.")
    ] = None,
    rounds: Annotated[
        list[str] | None,
        typer.Option(
            "--round", help="An annotation round. Repeatable.", show_default="all, if no table is given"
        ),
    ] = None,
    radiology_type: Annotated[
        list[str] | None, typer.Option(help=f"{_RADIOLOGY_HELP} Turns on future-code prediction.")
    ] = None,
    hierarchy: Annotated[
        str | None, typer.Option(help=_HIERARCHY_HELP, show_default="the first model's")
    ] = None,
    attention_only: Annotated[
        bool, typer.Option("--attention-only", help="Rank as the paper does, by attention alone.")
    ] = False,
    plots: Annotated[Path | None, typer.Option(help="A folder to draw the ROC and PR curves in.")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Compare rankers by the ranking paper's measures."""
    from chartsift import Workspace
    from chartsift.cli.tuning.ranker_output import stage_progress
    from chartsift.cli.tuning.rounds_output import show_with_rounds
    from chartsift.query_api.tuning.ranker_jobs import evaluate_rankers

    with stage_progress() as progress, Workspace(workspace, store) as opened:
        evaluation = evaluate_rankers(
            opened,
            model or [],
            baselines=baseline or ["tfidf"],
            references=references,
            judgements=judgements,
            rounds=rounds or [],
            radiology_types=radiology_type or [],
            hierarchy=hierarchy,
            attention_only=attention_only,
            plots=plots,
            progress=progress,
        )
    emit(evaluation, output, show_with_rounds)


@app.command()
def synthesize(
    folder: Annotated[Path, typer.Argument(help="A new folder for the three files.")],
    patients: Annotated[int, typer.Option(min=20, max=100_000)] = 400,
    seed: int = 0,
    shuffle_codes: Annotated[
        bool, typer.Option("--shuffle-codes", help="Give patients each other's diagnoses, as a control.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Write a synthetic cohort with planted precursors, to try training on: notes, codes and references."""
    from chartsift.query_api.tuning.ranker_jobs import synthesize_cohort

    files = synthesize_cohort(folder, patients, seed=seed, shuffle_codes=shuffle_codes)
    emit(files, output, lambda written: typer.echo("\n".join(vars(written).values())))
