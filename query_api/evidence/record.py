"""One patient's sentences and their stored vectors, within the dates and note types asked for."""

import gc
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from chartsift.core.dates import earliest, is_before
from chartsift.core.errors import ChartsiftError
from chartsift.indexer.format.matching import TaggedNote, TaggedSentence
from chartsift.indexer.format.notes import Note, StoredNote
from chartsift.indexer.format.stem_codes import CodedSentences
from chartsift.indexer.store.info import IndexInfo
from chartsift.query_api.synonyms.thesaurus import thesaurus_of
from chartsift.query_api.view.index_view import IndexView
from chartsift.ranker.models.interface import Vectors

_USUAL_THRESHOLDS = (700, 2000)  # before Python 3.13, and since
_LONG_RECORD_OBJECTS = 30_000


class UnknownPatientError(ChartsiftError):
    """No patient whom this user may see has that id."""

    code = "UnknownPatientError"


class NoNotesError(UnknownPatientError):
    """The patient is in the table of patients, and the index has no note of theirs."""

    code = "NoNotesError"


@dataclass(frozen=True)
class LeftOut:
    """Notes that were kept from the search, each counted once."""

    later: int = 0
    """Not wholly before the cut-off. A note dated only to the day of the cut-off is one."""
    undated: int = 0
    earlier: int = 0
    other_types: int = 0


class NoteSentences:
    """Sentences are numbered by row, through all the notes. Only those asked for are ever read."""

    def __init__(self, notes: Iterable[StoredNote]) -> None:
        self.notes = sorted(notes, key=_by_date, reverse=True)
        """Latest first, and undated last."""
        codes = [stored.stem_codes for stored in self.notes]
        self._packed_codes = b"".join(codes)
        self.codes = CodedSentences(self._packed_codes)
        self.first_rows = self.codes.sentences_before(accumulate(map(len, codes), initial=0))
        """Of each note, and then the number of rows."""
        self._tagged = list(map(TaggedNote, self.notes))

    def sentence(self, row: int) -> TaggedSentence:
        place = bisect_right(self.first_rows, row) - 1
        return self._tagged[place].sentence(row - self.first_rows[place])

    def text(self, row: int) -> str:
        place = bisect_right(self.first_rows, row) - 1
        start, end, _ = self.notes[place].sentences[row - self.first_rows[place]]
        return self.notes[place].note.text[start:end]

    @cached_property
    def texts(self) -> list[str]:
        return [stored.note.text[start:end] for stored in self.notes for start, end, _ in stored.sentences]

    @cached_property
    def codes_present(self) -> set[int]:
        """What `codes.distinct` holds, found faster in a long record."""
        present = np.zeros(1 << 16, np.bool_)
        present[np.frombuffer(self._packed_codes, "<u2")] = True
        return set(np.flatnonzero(present).tolist())

    def in_sections(self, sections: Collection[str]) -> NDArray[np.bool_]:
        """For each row, whether it is in one of them. With none, every row is."""
        if not sections:
            return np.ones(len(self.codes), np.bool_)
        return np.array([s.section in sections for stored in self.notes for s in stored.sentences], np.bool_)


class PatientRecord(NoteSentences):
    def __init__(
        self,
        view: IndexView,
        patient_id: str,
        before: str | None,
        since: str | None = None,
        note_types: Collection[str] = (),
    ) -> None:
        _collect_less_often()
        whole = view.notes_of(patient_id) if _is_text(patient_id) else []
        if not whole:
            raise _missing(view, patient_id)
        wanted = set(map(_folded, note_types))
        reasons = [_why_left_out(stored.note, before, since, wanted) for stored in whole]
        super().__init__(stored for stored, reason in zip(whole, reasons, strict=True) if not reason)
        self.patient_id = patient_id
        self.info: IndexInfo = view.info
        self.thesaurus = thesaurus_of(view.folder, view.terminology)
        self.left_out = LeftOut(**Counter(filter(None, reasons)))
        visible = (s.note.note_type for s in whole if before is None or is_before(s.note.date, before))
        self.note_types = sorted(set(filter(None, visible)))
        """Of all notes before the cut-off."""

    @cached_property
    def vectors(self) -> Vectors:
        packed = bytearray().join(stored.vectors for stored in self.notes)
        return np.frombuffer(packed, self.info.vector_type).reshape(-1, self.info.vector_dimensions)


def _collect_less_often() -> None:
    """A long record's objects all go when its answer is ready, and need no garbage collector.

    At Python's usual threshold they bring on a full collection every few answers, which doubles that answer's time.
    A program that chose its own threshold keeps it.
    """
    young, *older = gc.get_threshold()
    if young in _USUAL_THRESHOLDS:
        gc.set_threshold(_LONG_RECORD_OBJECTS, *older)


def _missing(view: IndexView, patient_id: str) -> UnknownPatientError:
    if _is_text(patient_id) and view.patients.get(patient_id):
        return NoNotesError("This patient is known, but the index has no notes for them. That clears nobody.")
    return UnknownPatientError(
        "No patient has this id in the index. Check its letter case and leading zeros."
    )


def _why_left_out(note: Note, before: str | None, since: str | None, note_types: set[str]) -> str | None:
    if (before or since) and note.date is None:
        return "undated"
    if before and not is_before(note.date, before):
        return "later"
    if since and is_before(note.date, since):
        return "earlier"
    return "other_types" if note_types and _folded(note.note_type or "") not in note_types else None


def _folded(note_type: str) -> str:
    return " ".join(note_type.casefold().split())


def _is_text(text: str) -> bool:
    return text.encode(errors="replace").decode() == text


def _by_date(stored: StoredNote) -> tuple[datetime, str, str]:
    note = stored.note
    return earliest(note.date).replace(tzinfo=None) if note.date else datetime.min, note.source, note.note_id
