"""chartsift context learn, evaluate and explain."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import chartsift
from chartsift.cli.options import DEFAULT_WORKSPACE, Format, FormatOption, StoreOption, WorkspaceOption, emit
from chartsift.core.errors import ChartsiftError
from chartsift.indexer.context.methods import MIN_APPEARANCES, MIN_GAIN, NOTHING, SHIPPED, Method

if TYPE_CHECKING:
    from chartsift.indexer.context.learning.jobs import LearningOptions

app = typer.Typer(help="Learn, measure and inspect context tagging.", no_args_is_help=True)

MethodOption = Annotated[
    Method, typer.Option(case_sensitive=False, help="Learned scope, or the paper's whole-sentence rule.")
]
StartOption = Annotated[
    Path | None,
    typer.Option(help="The profile to go on from: a folder, `shipped`, or `nothing` to train afresh."),
]
PassagesOption = Annotated[
    list[Path] | None,
    typer.Option(help="Your marked passages: a file, or a folder of .txt files. Repeatable."),
]
NotesOption = Annotated[
    list[Path] | None,
    typer.Option(
        help="Unlabelled notes, as JSON Lines with a text field. Needs --start nothing. Repeatable."
    ),
]
DictionaryOption = Annotated[
    Path | None, typer.Option(help="Medical terms, one a line, or a UMLS MRCONSO.RRF. Default: ICD-10-CM.")
]
MinAOption = Annotated[int, typer.Option(min=1, help="Fewest appearances of a phrase in a context.")]
MinIOption = Annotated[float, typer.Option(min=0, max=1, help="Least information gain of a phrase, in bits.")]


@app.command()
def learn(
    files: Annotated[list[Path] | None, typer.Argument(help="Tagged mentions, as JSON Lines.")] = None,
    labels: Annotated[bool, typer.Option("--labels", help="Learn from the workspace's labels too.")] = False,
    folder: Annotated[Path, typer.Option("--output", "-o", help="A new folder.")] = Path("context-profile"),
    method: MethodOption = Method.SCOPE,
    start: StartOption = None,
    passages: PassagesOption = None,
    notes: NotesOption = None,
    dictionary: DictionaryOption = None,
    sections: Annotated[Path | None, typer.Option(help="Your own sections.toml.")] = None,
    splitter: Annotated[str | None, typer.Option(help="A spaCy model to split sentences with.")] = None,
    min_a: MinAOption = MIN_APPEARANCES,
    min_i: MinIOption = MIN_GAIN,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Learn a context profile, and compare it with the active one. No index changes until you activate it.

    By default it goes on from the shipped network, with the active profile's cue lists and sections.
    """
    from chartsift.cli.tuning import context_output as show
    from chartsift.indexer.context.learning.jobs import learn_profile
    from chartsift.query_api.tuning.profiles import Profiles

    options: LearningOptions = {
        "method": method,
        "start": start,
        "passages": passages or (),
        "notes": notes or (),
        "dictionary": dictionary,
        "sections": sections,
        "splitter": splitter,
        "min_a": min_a,
        "min_i": min_i,
        "progress": show.progress,
    }
    if not labels:
        learned = learn_profile(folder, files or (), active=_active(workspace, store), **options)
    elif workspace.is_dir():
        with chartsift.Workspace(workspace, store) as opened:
            learned = Profiles(opened.user_scope).learn(folder, files or (), **options)
    else:
        raise ChartsiftError(f"There is no workspace at {workspace}. Name yours with --workspace.")
    emit(learned, output, show.learned)


@app.command()
def evaluate(
    files: Annotated[list[Path], typer.Argument(help="Tagged mentions, as JSON Lines.")],
    profile: Annotated[
        Path | None, typer.Option(help="Score this profile (a folder, or `shipped`), and learn nothing.")
    ] = None,
    test: Annotated[Path | None, typer.Option(help="Learn from FILES and score on these mentions.")] = None,
    folds: Annotated[int | None, typer.Option(help="Cross-validate, keeping a sentence in one fold.")] = None,
    context: Annotated[str | None, typer.Option(help="The context that retrieval leaves out.")] = None,
    method: MethodOption = Method.SCOPE,
    start: StartOption = Path(NOTHING),
    passages: PassagesOption = None,
    notes: NotesOption = None,
    dictionary: DictionaryOption = None,
    min_a: MinAOption = MIN_APPEARANCES,
    min_i: MinIOption = MIN_GAIN,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Precision, recall and F, and retrieval with and without context.

    By default, learns from two thirds of the documents and tests on other terms in the rest.
    """
    from chartsift.cli.tuning import context_output as show
    from chartsift.indexer.context.learning.jobs import evaluate_profile

    result = evaluate_profile(
        files,
        profile=profile,
        test=test,
        folds=folds,
        context=context,
        method=method,
        start=start,
        passages=passages or (),
        notes=notes or (),
        dictionary=dictionary,
        min_a=min_a,
        min_i=min_i,
        progress=show.progress,
    )
    emit(result, output, show.evaluation)


@app.command()
def explain(
    text: Annotated[str, typer.Argument(help="A sentence or a note, or - to read standard input.")],
    profile: Annotated[
        Path | None,
        typer.Option(help="A folder, or `shipped`. Default: the profile of the workspace's index."),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show how a text is tagged, and which cue is behind each tag."""
    from chartsift import tagging
    from chartsift.cli.tuning import context_output as show

    text = sys.stdin.read() if text == "-" else text
    emit(tagging.explain(text, profile=profile or _active(workspace, store)), output, show.explanation)


def _active(workspace: Path, store: str | None) -> Path:
    if not (workspace.is_dir() or store):
        return Path(SHIPPED)
    from chartsift.indexer.workspace.index import Index
    from chartsift.query_api.tuning.profiles import active_profile

    index = Index(workspace, store)
    try:
        return active_profile(index)
    finally:
        index.store.close()
