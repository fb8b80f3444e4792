"""What an index records about itself, and the errors of a store."""

from dataclasses import dataclass
from typing import Any

from chartsift.core.errors import ChartsiftError

INDEX_FORMAT = 3
_AXES_OF_FORMAT_1 = 0b11111


class StoreError(ChartsiftError):
    """The store could not be reached, or did not answer in full."""

    code = "StoreError"


class EmptyIndexError(ChartsiftError):
    """No notes are indexed yet."""

    code = "EmptyIndexError"


@dataclass(frozen=True)
class IndexInfo:
    """Fixed for the life of one generation of an index."""

    generation: str
    owner: str
    """The id of the only workspace that may write."""
    profile: str
    """The fingerprint of the context profile behind its tags."""
    ranker: str
    """The fingerprint of the model behind its vectors."""
    vector_dimensions: int
    vector_type: str
    layout: str = ""
    """The fingerprint of the schema and settings that it was created with."""
    format: int = INDEX_FORMAT
    terminology: str = ""
    """The fingerprint of the terminology behind its facts. Format 1 has neither."""
    axes: int = _AXES_OF_FORMAT_1
    """Those that its profile can tag."""

    @property
    def has_facts(self) -> bool:
        return bool(self.terminology)

    @classmethod
    def from_record(cls, record: dict[str, Any], store: str) -> "IndexInfo":
        if record.get("format") not in range(1, INDEX_FORMAT + 1):
            raise StoreError(
                f"{store} has index format {record.get('format')}, and this chartsift reads formats 1 to "
                f"{INDEX_FORMAT}. Upgrade chartsift."
            )
        return cls(**record)
