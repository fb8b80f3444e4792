"""review: verdicts on a saved query's patients."""

from typing import TYPE_CHECKING, Annotated

import typer

import chartsift
from chartsift.cli.options import DEFAULT_WORKSPACE, Format, FormatOption, StoreOption, WorkspaceOption, emit

if TYPE_CHECKING:
    from chartsift.query_api.studies.agreement import ReviewerAgreement
    from chartsift.query_api.studies.reviews import ReviewSettings
    from chartsift.query_api.studies.samples import NearMissSample, Sample, SampleCounts
    from chartsift.query_api.studies.verdicts import PatientReviews, Review

VersionOption = Annotated[int | None, typer.Option(help="An earlier version of the saved query.")]
SizeOption = Annotated[int | None, typer.Option(help="Draw a new sample of this many patients.")]

app = typer.Typer(help="Judge a saved query's patients, and measure its precision.", no_args_is_help=True)


@app.command()
def mark(
    name: str,
    patient: str,
    verdict: Annotated[str, typer.Argument(help="include, exclude or unsure.")],
    comment: str | None = None,
    version: VersionOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Give your verdict on one patient."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.reviews.mark(name, patient, verdict, comment, version=version), output, _show_review)


@app.command()
def comment(
    name: str,
    patient: str,
    text: str,
    version: VersionOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Write your comment on one patient."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.reviews.comment(name, patient, text, version=version), output, _show_review)


@app.command()
def clear(
    name: str,
    patient: str,
    version: VersionOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Take back your verdict on one patient."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.reviews.clear(name, patient, version=version), output, _show_review)


@app.command()
def adjudicate(
    name: str,
    patient: str,
    verdict: Annotated[str, typer.Argument(help="include, exclude, unsure, or none to withdraw it.")],
    comment: str | None = None,
    version: VersionOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Give the final verdict on one patient."""
    with chartsift.Workspace(workspace, store) as opened:
        final = None if verdict.lower() == "none" else verdict
        emit(opened.reviews.adjudicate(name, patient, final, comment, version=version), output, _show_review)


@app.command("show")
def show_reviews(
    name: str,
    version: VersionOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """List a saved query's verdicts. While review is blind, only yours."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.reviews.of(name, version=version), output, _show_reviews)


@app.command()
def disagreements(
    name: str,
    version: VersionOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """List the patients whose reviewers differ."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.reviews.disagreements(name, version=version), output, _show_disagreements)


@app.command()
def agreement(
    name: str,
    version: VersionOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show Cohen's kappa for each pair of reviewers."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.reviews.agreement(name, version=version), output, _show_agreement)


@app.command()
def configure(
    name: str,
    reviewers: Annotated[int | None, typer.Option(help="How many must agree on each patient.")] = None,
    blind: Annotated[bool | None, typer.Option(help="Hide reviewers' verdicts from each other.")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Set up double or blind review, or end it."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.reviews.configure(name, reviewers=reviewers, blind=blind), output, _show_settings)


@app.command()
def sample(
    name: str,
    size: SizeOption = None,
    seed: int = 0,
    version: VersionOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show the random sample and its precision so far, or with --size draw one."""
    with chartsift.Workspace(workspace, store) as opened:
        if size is None:
            drawn = opened.reviews.sample(name, version=version)
        else:
            drawn = opened.reviews.draw_sample(name, size, seed, version=version)
    emit(drawn, output, _show_sample)


@app.command()
def near_misses(
    name: str,
    size: SizeOption = None,
    seed: int = 0,
    coded: Annotated[str | None, typer.Option(help="A query for coded patients, such as code:I26.")] = None,
    version: VersionOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show the sample of near misses and what the query is estimated to miss, or with --size draw one."""
    with chartsift.Workspace(workspace, store) as opened:
        if size is None:
            drawn = opened.reviews.near_misses(name, version=version)
        else:
            drawn = opened.reviews.draw_near_misses(name, size, seed, coded=coded, version=version)
    emit(drawn, output, _show_near_misses)


def _show_review(review: "Review") -> None:
    from chartsift.cli.display import say

    verdict = (review.verdict or "no verdict") + " (final)" * bool(review.is_adjudication and review.verdict)
    say(f"{review.patient_id}  {verdict}  {review.reviewer}  {review.reviewed_at}  {review.comment}".rstrip())


def _show_reviews(reviews: list["Review"]) -> None:
    for review in reviews:
        _show_review(review)


def _show_disagreements(patients: list["PatientReviews"]) -> None:
    _show_reviews([review for patient in patients for review in patient.reviews])
    if not patients:
        typer.echo("No disagreement awaits adjudication.")


def _show_agreement(pairs: list["ReviewerAgreement"]) -> None:
    from chartsift.cli.display import say

    for pair in pairs:
        kappa = "undefined" if pair.kappa is None else f"{pair.kappa:.3f}"
        say(f"{pair.first} and {pair.second} agree on {pair.agreed:,} of {pair.patients:,}: kappa {kappa}")
    if not pairs:
        typer.echo("No patient has two reviewers yet.")


def _show_settings(settings: "ReviewSettings") -> None:
    typer.echo(
        f"Reviewers for each patient: {settings.reviewers}. Blind: {'yes' if settings.blinded_by else 'no'}."
    )


def _show_counts(drawn: "SampleCounts") -> None:
    from chartsift.cli.display import say

    say(f"Sample of {len(drawn.patient_ids):,} with seed {drawn.seed}: {' '.join(drawn.patient_ids)}")
    kinds = ["include", "exclude", "unsure", "unreviewed", *["disagreed"] * bool(drawn.disagreed)]
    typer.echo(", ".join(f"{getattr(drawn, kind):,} {kind}" for kind in kinds))
    if drawn.is_blind:
        typer.echo("Review is blind, so only your own verdicts are counted.")


def _show_sample(drawn: "Sample") -> None:
    _show_counts(drawn)
    if drawn.interval:
        typer.echo(
            f"Precision {drawn.precision:.3f} (95% CI {drawn.interval[0]:.3f} to {drawn.interval[1]:.3f})"
        )


def _show_near_misses(drawn: "NearMissSample") -> None:
    from chartsift.cli.display import say

    _show_counts(drawn)
    say(f"Drawn from {drawn.population:,} near misses. To read them: {drawn.query}")
    if drawn.interval:
        typer.echo(
            f"About {drawn.missed:,.0f} missed (95% CI {drawn.interval[0]:,.0f} to {drawn.interval[1]:,.0f})"
        )
