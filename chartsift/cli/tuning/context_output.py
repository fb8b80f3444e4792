"""What the context commands print."""

import shlex
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table

from chartsift.cli.display import counted, plain, say

if TYPE_CHECKING:
    from chartsift.indexer.context.explanation import Explanation
    from chartsift.indexer.context.learning.comparison import ProfileComparison
    from chartsift.indexer.context.learning.evaluation import ContextEvaluation, Score
    from chartsift.indexer.context.learning.jobs import LearnedProfile

AXIS_COLOURS = {
    "negated": "red",
    "uncertain": "yellow",
    "historical": "blue",
    "hypothetical": "magenta",
    "other_person": "cyan",
    "ended": "bright_blue",
    "allergy": "bright_red",
    "reaction": "bright_magenta",
    "ongoing": "green",
}
_QUERIES_SHOWN = 15


def progress(message: str) -> None:
    say(message, stderr=True)


def learned(result: "LearnedProfile") -> None:
    say(f"Learned {result.profile} from {counted(result.mentions, 'mention')} by the {result.method} method.")
    for name in dict.fromkeys([*result.cues, *result.phrases]):
        cues = f", {counted(result.cues[name], 'cue')}" if result.cues.get(name) else ""
        say(f"{name}: {counted(result.phrases.get(name, 0), 'phrase')} by information gain{cues}", indent=2)
    if result.unlearned:
        say(
            f"It still tags {counted(result.unlearned, 'mention')} otherwise than labelled. "
            "Where no listed cue explains a label, mark the cue in a passage and give --passages."
        )
    if result.stale_labels:
        say(f"Left out {counted(result.stale_labels, 'label')} of notes that have changed since.")
    if result.trial:
        _trial(result.trial)
    elif result.mentions:
        say(
            "The mentions are too few, or from too few documents, to hold some back: this profile is untested."
        )
    say(f"To use it: chartsift context activate {shlex.quote(result.profile)}")


def _trial(trial: "ProfileComparison") -> None:
    say()
    say(f"A trial that learned without {counted(trial.held_back, 'held-back mention')}, scored on them:")
    table = Table("context", "labelled so", "active P", "R", "F", "new P", "R", "F", box=None)
    for name, new in trial.new.contexts.items():
        active = trial.active.contexts.get(name)
        table.add_row(name, str(new.gold), *(_figures(active) if active else "---"), *_figures(new))
    Console().print(table)
    say(
        f"Right in every context: {trial.active.right:,} with the active profile, {trial.new.right:,} with the new."
    )
    if trial.new.right < trial.active.right:
        say(
            "The new profile did worse. Unless the active one had learned these mentions, keep it and label more."
        )
    say()


def evaluation(result: "ContextEvaluation") -> None:
    say(f"{counted(result.mentions, 'mention')}; {result.protocol}")
    contexts = Table("context", "precision", "recall", "F", "labelled so", box=None)
    for name, score in result.contexts.items():
        contexts.add_row(name, *_figures(score), str(score.gold))
    Console().print(contexts)
    say()
    say(f"Documents retrieved without context, and with {result.retrieval_context} mentions left out")
    queries = Table("query", "documents", "P", "R", "F", "P with", "R with", "F with", box=None)
    for row in [result.all_queries, *result.queries[:_QUERIES_SHOWN]]:
        figures = [*_figures(row.without_context), *_figures(row.with_context)]
        queries.add_row(plain(row.query), str(row.without_context.predicted), *figures)
    Console().print(queries)
    if len(result.queries) > _QUERIES_SHOWN:
        say(f"These are the commonest of {len(result.queries):,} queries; --format json gives all.")


def explanation(result: "Explanation") -> None:
    for sentence in result.sentences:
        line = plain(sentence.text)
        notes = []
        for run in sentence.runs:
            for cue in run.context.cues:
                colour = AXIS_COLOURS[cue.axis]
                line.stylize(colour, run.start - sentence.start, run.end - sentence.start)
                if sentence.start <= cue.start < sentence.end:
                    line.stylize(
                        f"bold underline {colour}", cue.start - sentence.start, cue.end - sentence.start
                    )
                source = f' ({"section" if cue.is_section else "cue"} "{cue.text}")'
                notes.append(plain(f"{cue.axis.replace('_', ' ')}: ", colour) + plain(run.text + source))
        say(line + plain(f"  [{sentence.section}]" if sentence.section else "", "dim"))
        for note in notes or [plain("affirmed", "dim")]:
            say(note, indent=2)


def _figures(score: "Score") -> list[str]:
    """A dash stands for a figure with nothing to divide by."""
    figures = (score.precision, score.predicted), (score.recall, score.gold), (score.f1, score.gold)
    return [f"{figure:.3f}" if count else "-" for figure, count in figures]
