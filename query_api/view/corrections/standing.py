"""Which of a note's labels hold, given the others on the same mention."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from chartsift.indexer.format.notes import StoredNote
from chartsift.query_api.view.corrections.extent import Extent
from chartsift.query_api.view.corrections.stored_labels import StoredLabel


class LabelState(StrEnum):
    """What a label does to results."""

    AGREES = "agrees"
    """The tagger says the same."""
    DIFFERS = "differs"
    """It overrides the tagger."""
    DISPUTED = "disputed"
    """Another user says otherwise, so the tagger's verdict stands until an admin decides."""
    OVERRULED = "overruled"
    """An admin has decided otherwise."""
    STALE = "stale"
    """Its note has changed or gone."""


class Standing(NamedTuple):
    """A fresh label, with its state."""

    label: StoredLabel
    extent: Extent
    state: LabelState
    disputed_axes: int = 0


def standings(stored: StoredNote, labels: Sequence[StoredLabel]) -> list[Standing]:
    """In the order that they apply: as they were written, and decisions last."""
    ordered = sorted(labels, key=lambda label: label.decides)
    placed = [(label, Extent(stored, label.start, label.end)) for label in ordered]
    kept: list[tuple[StoredLabel, Extent]] = []
    decisions: list[tuple[StoredLabel, Extent]] = []
    for label, extent in reversed(placed):
        if not _conflicts(label, extent, decisions):
            (decisions if label.decides else kept).append((label, extent))
    holding = {label for label, _ in (*kept, *decisions)}
    found = []
    for label, extent in placed:
        rivals = [] if label.decides else [each for each in kept if each[0].annotator != label.annotator]
        if label not in holding:
            found.append(Standing(label, extent, LabelState.OVERRULED))
        elif disputed := _conflicts(label, extent, rivals):
            found.append(Standing(label, extent, LabelState.DISPUTED, disputed))
        else:
            agrees = extent.is_tagged(label.axes, label.known_axes)
            found.append(Standing(label, extent, LabelState.AGREES if agrees else LabelState.DIFFERS))
    return found


def to_apply(standing: Iterable[Standing]) -> list[Standing]:
    """The labels that differ, and later ones that put a part of one of those back."""
    applied: list[Standing] = []
    for each in standing:
        restores = each.state is LabelState.AGREES and any(each.extent.meets(a.extent) for a in applied)
        if each.state is LabelState.DIFFERS or restores:
            applied.append(each)
    return applied


def by_mention(standing: Iterable[Standing]) -> list[list[Standing]]:
    """Labels on the same mention together, in the order of the text."""
    groups: list[list[Standing]] = []
    for each in standing:
        met = [group for group in groups if any(each.extent.meets(other.extent) for other in group)]
        groups = [group for group in groups if not any(group is other for other in met)]
        groups.append([*(other for group in met for other in group), each])
    return sorted(groups, key=lambda group: group[0].label.start)


def _conflicts(label: StoredLabel, extent: Extent, others: Iterable[tuple[StoredLabel, Extent]]) -> int:
    axes = 0
    for other, its_extent in others:
        if label.conflicts(other) and extent.meets(its_extent):
            axes |= label.conflicts(other)
    return axes
