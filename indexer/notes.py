"""A note as it arrives, and as it is stored."""

import json
import zlib
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

from indexer.context.tags import Scope
from indexer.sentences import Sentence

DEFAULT_SOURCE = "default"


@dataclass(frozen=True)
class Note:
    note_id: str
    patient_id: str
    text: str
    date: str | None = None
    note_type: str | None = None
    encounter_id: str | None = None
    source: str = DEFAULT_SOURCE

    @cached_property
    def key(self) -> str:
        """The same for every version of one note. It is a hash, so that a store's own logs show no id."""
        return _hash(self.source, self.note_id)

    @cached_property
    def fingerprint(self) -> str:
        """Changes when any field does."""
        return _hash(self.patient_id, self.text, self.date, self.note_type, self.encounter_id)


NOTE_FIELDS = ("note_id", "patient_id", "text", "date", "note_type", "encounter_id", "source")


@dataclass(frozen=True)
class StoredNote:
    note: Note
    sentences: list[Sentence]
    scopes: list[Scope]
    vectors: bytes = b""
    """One row per sentence, in the size and type that the index records. Only a patient's record has them."""

    def pack_annotation(self) -> bytes:
        return zlib.compress(json.dumps([self.sentences, self.scopes], separators=(",", ":")).encode())

    @classmethod
    def unpack(cls, note: Note, annotation: bytes, vectors: bytes = b"") -> "StoredNote":
        sentences, scopes = json.loads(zlib.decompress(annotation))
        return cls(note, list(map(Sentence._make, sentences)), list(map(Scope._make, scopes)), vectors)


def _hash(*fields: str | None) -> str:
    return blake2b(json.dumps(fields).encode(), digest_size=16).hexdigest()
