"""Stored notes and codes as the ranker's plain training data."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from indexer.codes import CodeBook
from indexer.dates import is_before
from indexer.notes import StoredNote
from indexer.store.contract import Snapshot
from ranker.errors import ChartsiftError
from ranker.hierarchy import Hierarchy
from ranker.instances import Dataset, DatedNote, Record, build_dataset

LISTED_TYPES = 20


def sentences_of(stored: StoredNote) -> list[str]:
    return [stored.note.text[sentence.start : sentence.end] for sentence in stored.sentences]


def read_dataset(
    view: Snapshot,
    codes: CodeBook,
    hierarchy: Hierarchy,
    radiology_types: Sequence[str],
    max_training: int,
    tick: Callable[[], None],
) -> Dataset:
    """`tick` is called after each patient."""
    return build_dataset(_records(view, codes, radiology_types, tick), hierarchy, is_before, max_training)


def _records(
    view: Snapshot, codes: CodeBook, radiology_types: Sequence[str], tick: Callable[[], None]
) -> Iterator[Record]:
    radiology = {_folded(name) for name in radiology_types}
    indexed, seen = view.patient_ids(), Counter[str]()
    for patient_id, diagnoses in codes.by_patient():
        stored = sorted(view.notes_of(patient_id), key=lambda s: s.note.key) if patient_id in indexed else []
        types = [_folded(each.note.note_type or "") for each in stored]
        seen.update(types)
        notes = [
            DatedNote(each.note.date, kind in radiology, sentences_of(each))
            for each, kind in zip(stored, types, strict=True)
        ]
        yield Record(patient_id, notes, diagnoses)
        tick()
    if seen and (unknown := [name for name in radiology_types if _folded(name) not in seen]):
        found = ", ".join(kind for kind, _ in seen.most_common(LISTED_TYPES) if kind)
        advice = (
            f"Their note types include: {found}." if found else "Index the notes with a note_type column."
        )
        raise ChartsiftError(
            f"No patient with codes has a note of the radiology type {unknown[0]!r}. {advice}"
        )


def _folded(note_type: str) -> str:
    return " ".join(note_type.casefold().split())
