"""What `chartsift ranker evaluate` prints about annotation rounds."""

from dataclasses import astuple

from chartsift.cli.display import counted, say
from chartsift.cli.tuning.ranker_output import show_evaluation, show_table
from chartsift.query_api.labelling.agreement import Agreement
from chartsift.query_api.labelling.results import EvaluationWithRounds, RoundReport


def show_with_rounds(evaluation: EvaluationWithRounds) -> None:
    show_evaluation(evaluation)
    for report in evaluation.rounds:
        _show_round(report)


def _show_round(report: RoundReport) -> None:
    say(f"Round {report.name} ({report.kind}, {counted(report.cases, 'case')})")
    say(
        f"Finished, counting each annotator's: {report.finished:,}. Diagnoses: {report.queries:,}. "
        f"Relevant sentences: {report.relevant_sentences:,}."
    )
    if report.stale:
        say(f"Left out until finished again, because their notes have changed: {report.stale:,}.")
    say()
    rows = [(row.ranker, row.judged, row.unjudged, row.precision) for row in report.validation]
    show_table("Blinded top 20", ("Ranker", "Judged", "Unjudged", "Validated precision"), rows)
    for pair in report.agreement:
        _show_agreement(pair)
    if report.finished and not report.agreement:
        say("No two annotators have finished the same case, so there is no agreement to report.")
        say()
    if report.against_codes:
        columns = ("Both", "Annotators only", "Codes only")
        show_table("Chosen diagnoses against the codes", columns, [astuple(report.against_codes)])


def _show_agreement(pair: Agreement) -> None:
    kappa = "undefined" if pair.kappa is None else f"{pair.kappa:.3f}"
    show_table(
        f"Agreement on {counted(pair.cases, 'case')}: Cohen's kappa {kappa} "
        f"over {counted(pair.sentences_compared, 'sentence')}",
        ("", "Both", f"Only {pair.first}", f"Only {pair.second}"),
        [
            ("Diagnoses from the hierarchy", *astuple(pair.diagnoses)),
            ("Custom diagnoses", *astuple(pair.custom_diagnoses)),
            ("Relevant sentences, of shared diagnoses", *astuple(pair.sentences)),
        ],
    )
