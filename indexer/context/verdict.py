"""A span's context, with the cues behind it."""

from collections.abc import Iterable
from dataclasses import dataclass

from indexer.context.tags import Axis, Scope, span_axes, word_tags


@dataclass(frozen=True)
class Cue:
    """The words, or the section heading, that put a span on one axis. `text` is `note[start:end]`."""

    axis: str
    text: str
    start: int
    end: int
    is_section: bool = False


@dataclass(frozen=True)
class Context:
    """With all five axes false, the span is affirmed, current and the patient's own."""

    negated: bool = False
    uncertain: bool = False
    historical: bool = False
    hypothetical: bool = False
    other_person: bool = False
    cues: tuple[Cue, ...] = ()


def span_context(text: str, scopes: Iterable[Scope], first_word_start: int, last_word_start: int) -> Context:
    """The context of the span whose first and last words start at these offsets."""
    cues = set()
    for scope in scopes:
        if scope.start <= last_word_start and first_word_start < scope.end:
            axes = span_axes(*word_tags([first_word_start, last_word_start], [scope]))
            written = text[scope.cue_start : scope.cue_end]
            for axis in Axis(axes):
                cues.add(
                    Cue(str(axis.name).lower(), written, scope.cue_start, scope.cue_end, scope.is_section)
                )
    ordered = tuple(sorted(cues, key=lambda cue: (cue.start, cue.axis)))
    return Context(**{cue.axis: True for cue in ordered}, cues=ordered)
