"""`python -m tools.ranker`: rebuild the shipped ranker from public data."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chartsift.cli.options import Format, FormatOption, emit
from chartsift.core.extras import require_extra
from tools.ranker.recipe import Recipe

if TYPE_CHECKING:
    from tools.ranker.build import Distilled


app = typer.Typer(add_completion=False)


@app.command()
def distill(
    data: Annotated[
        Path, typer.Argument(help="The folder of training sets that docs/ranker-model.md lists.")
    ],
    out: Annotated[Path, typer.Option(help="A new folder for the model.")] = Path("distilled-ranker"),
    teacher: Annotated[str, typer.Option(help="A sentence transformer's name or folder.")] = Recipe.teacher,
    imitation_steps: Annotated[
        int, typer.Option(min=0, help="Of copying the teacher.")
    ] = Recipe.imitation_steps,
    steps: Annotated[int, typer.Option(min=0, help="Of distant supervision.")] = Recipe.steps,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = Recipe.seed,
    cache: Annotated[Path | None, typer.Option(help="A folder to keep one teacher's vectors in.")] = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Rebuild the shipped ranker from public data. To learn from your own notes, use `train`."""
    require_extra("train", "Distilling", "torch", "transformers")
    require_extra("evaluate", "Distilling", "scipy", "sklearn")
    from chartsift.cli.tuning.ranker_output import stage_progress
    from chartsift.query_api.synonyms.thesaurus import shipped_synonyms
    from tools.ranker import build

    recipe = Recipe(teacher=teacher, imitation_steps=imitation_steps, steps=steps, seed=seed)
    with stage_progress() as progress:
        distilled = build.distill(data, shipped_synonyms(), recipe, out, progress, cache)
    emit(distilled, output, _show)


def _show(distilled: "Distilled") -> None:
    from chartsift.cli.tuning.ranker_output import show_table

    sets = list(distilled.held_out.values())
    rows = [(figure, *(each[figure] for each in sets)) for figure in sets[0]]
    show_table("Held-out cases, by the attention score alone", ("", *distilled.held_out), rows)
    kinds = list(distilled.second_stage.values())
    fitted = [(figure, *(each.get(figure) for each in kinds)) for figure in kinds[0]]
    show_table("The records that the second stage was fitted on", ("", *distilled.second_stage), fitted)
    typer.echo(f"Wrote {distilled.folder}. To use it: chartsift ranker activate {distilled.folder}")


if __name__ == "__main__":
    app()
