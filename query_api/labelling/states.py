"""Stored labels set against the index: each with its state, and those of one mention together."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from chartsift.indexer.context.learning.mentions import LabelledMention
from chartsift.indexer.format.notes import StoredNote
from chartsift.indexer.text.sections import AXES
from chartsift.query_api.labelling.mentions import ShownMention, axis_names, show
from chartsift.query_api.view.corrections.extent import Extent
from chartsift.query_api.view.corrections.standing import LabelState, Standing, by_mention, standings
from chartsift.query_api.view.corrections.stored_labels import (
    StoredLabel,
    by_note,
    digest,
    seen_in,
    version_of,
)
from chartsift.query_api.view.index_view import IndexView


@dataclass(frozen=True)
class UserLabel:
    """One user's label, as an admin sees it."""

    annotator: str
    start: int
    end: int
    axes: list[str]
    labelled_at: str
    state: LabelState
    study: str | None
    """The study whose results alone it changes, if its annotator was confined to one."""
    decides: bool


@dataclass(frozen=True)
class Correction:
    """A mention that someone has labelled otherwise than the tagger, with everyone's labels on it."""

    mention: ShownMention
    labels: list[UserLabel]


class NoteLabels:
    """The fresh labels on one note. Each has the state that it has in its own study's results."""

    def __init__(self, stored: StoredNote, labels: Sequence[StoredLabel], offered_axes: int) -> None:
        self.stored, self._offered = stored, offered_axes
        studies = {label.study for label in labels}
        self._by_study = {study: standings(stored, seen_in(study, labels)) for study in studies}
        own = {
            each.label: each
            for study, found in self._by_study.items()
            for each in found
            if each.label.study == study
        }
        self.standings = [own[label] for label in labels]

    def shown(self, extent: Extent, annotator: str, study: str) -> ShownMention:
        """With the annotator's own label on this mention, even if they marked other words of it."""
        theirs = [each for each in self.standings if each.label.annotator == annotator]
        exact = [each for each in theirs if (each.label.start, each.label.end) == (extent.start, extent.end)]
        same = exact or [each for each in theirs if extent.facts and each.extent.facts == extent.facts]
        own = same[-1] if same else None
        applied = [
            each
            for each in self._by_study.get(study, self._by_study.get("", []))
            if each.state is LabelState.DIFFERS and each.extent.meets(extent)
        ]
        return show(own.extent if own else extent, self._offered, own, applied[-1] if applied else None)

    def corrections(self) -> Iterator[list[Standing]]:
        groups = by_mention(self.standings)
        return (group for group in groups if any(each.state is not LabelState.AGREES for each in group))

    def correction(self, group: Sequence[Standing], annotator: str) -> Correction:
        """Its mention spans all the labels, so that a decision on it settles every one."""
        start, end = min(each.label.start for each in group), max(each.label.end for each in group)
        labels = [
            UserLabel(
                *(label.annotator, label.start, label.end, axis_names(label.axes), label.labelled_at),
                *(state, label.study or None, bool(label.decides)),
            )
            for label, _, state, _ in group
        ]
        return Correction(self.shown(Extent(self.stored, start, end), annotator, ""), labels)

    def to_learn(self) -> Iterator[LabelledMention]:
        """What is overruled is left out, and so is an axis on which users disagree."""
        note, said = self.stored.note, dict[tuple[int, int], dict[str, bool]]()
        for label, _, state, disputed in standings(self.stored, [each.label for each in self.standings]):
            if state is not LabelState.OVERRULED:
                known = label.known_axes & ~disputed
                contexts = {name: bool(label.axes & axis) for name, axis in AXES.items() if known & axis}
                said.setdefault((label.start, label.end), {}).update(contexts)
        for (start, end), contexts in sorted(said.items()):
            if contexts:
                yield LabelledMention(digest(note.patient_id), note.text, start, end, contexts)


def with_notes(view: IndexView, labels: Iterable[StoredLabel]) -> list[NoteLabels]:
    """Stale labels are left out."""
    grouped = by_note(labels)
    notes = view.uncorrected_notes(own[0] for own in grouped.values())
    return [
        NoteLabels(stored, own, view.info.axes)
        for stored in sorted(notes, key=lambda stored: (stored.note.patient_id, stored.note.key))
        if (own := grouped.get((stored.note.source, stored.note.note_id, version_of(stored.note))))
    ]


def count_states(notes: Iterable[NoteLabels]) -> Counter[LabelState]:
    return Counter(each.state for note in notes for each in note.standings)
