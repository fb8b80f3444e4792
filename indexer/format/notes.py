"""A note as it arrives, and as it is stored."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b

from chartsift.core.dates import DateOrder
from chartsift.indexer.facts.records import Fact
from chartsift.indexer.facts.summary.packing import pack_summary, unpack_summary
from chartsift.indexer.facts.summary.records import StoredSummary
from chartsift.indexer.format.annotation import (
    EarlierParts,
    Parts,
    joined,
    pack_layout,
    parts_of,
    stem_codes_of,
)
from chartsift.indexer.format.packed_facts import PackedFacts, pack_facts
from chartsift.indexer.text.sentences import Sentence
from chartsift.indexer.text.tags import Scope

DEFAULT_SOURCE = "default"
_NUMERIC_DATE = re.compile(r"\d/\d|(?<!\d)\d\d?[.-]\d\d?[.-]\d\d")


@dataclass(frozen=True)
class Note:
    note_id: str
    patient_id: str
    text: str
    date: str | None = None
    note_type: str | None = None
    encounter_id: str | None = None
    source: str = DEFAULT_SOURCE
    date_order: DateOrder | None = None
    """How its source writes such dates as 03/04/2021, if that is known."""

    @cached_property
    def key(self) -> str:
        """The same for every version of one note. It is a hash, so that a store's own logs show no id."""
        return note_key(self.source, self.note_id)

    @cached_property
    def fingerprint(self) -> str:
        """Changes when any field does. The date order counts only where the text has a date for it to decide."""
        order = [self.date_order] if self.date_order and _NUMERIC_DATE.search(self.text) else []
        return _hash(self.patient_id, self.text, self.date, self.note_type, self.encounter_id, *order)

    def under(self, patient_id: str) -> "Note":
        return self if patient_id == self.patient_id else replace(self, patient_id=patient_id)


NOTE_FIELDS = ("note_id", "patient_id", "text", "date", "note_type", "encounter_id", "source")
"""Those that a store has a column for. The date order is in the annotation, where every format has room."""


@dataclass(frozen=True)
class StoredNote:
    """Its annotation is unpacked part by part, and only when asked for: most readers need little of it."""

    note: Note
    annotation: bytes
    vectors: bytes = b""
    """One row per sentence, in the size and type that the index records. Only a patient's record has them."""

    @property
    def stem_codes(self) -> bytes:
        """See `stem_codes.py`."""
        return stem_codes_of(self.annotation)

    @cached_property
    def sentences(self) -> list[Sentence]:
        return self._parts.sentences()

    @cached_property
    def scopes(self) -> list[Scope]:
        return self._parts.scopes()

    @cached_property
    def facts(self) -> PackedFacts:
        """A note in an index of format 1 has none."""
        return PackedFacts(self.note.text, self._parts.facts())

    @property
    def summary(self) -> StoredSummary:
        return unpack_summary(self._parts.summary) if self._parts.summary else StoredSummary()

    @property
    def as_loaded(self) -> Note:
        """The note with its date order, as it must be to be indexed again."""
        order = self._parts.date_order()
        return replace(self.note, date_order=DateOrder(order)) if order else self.note

    @cached_property
    def _parts(self) -> Parts | EarlierParts:
        return parts_of(self.annotation)


def pack_annotation(
    note: Note,
    sentences: list[Sentence],
    scopes: list[Scope],
    facts: Sequence[Fact],
    stem_codes: bytes,
    summary: StoredSummary | None = None,
) -> bytes:
    layout = pack_layout(sentences, scopes, note.date_order)
    if not facts:
        return joined(layout, b"", b"", stem_codes)
    return joined(layout, pack_facts(note.text, facts), pack_summary(summary or StoredSummary()), stem_codes)


def note_key(source: str, note_id: str) -> str:
    return _hash(source, note_id)


def _hash(*fields: str | None) -> str:
    return blake2b(json.dumps(fields).encode(), digest_size=16).hexdigest()
