"""What both stores promise. Query meaning, tagging and ranking live above it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

from indexer.notes import StoredNote
from indexer.terms import Term
from ranker.errors import ChartsiftError

INDEX_FORMAT = 1

Answer = TypeVar("Answer")


class StoreError(ChartsiftError):
    """The store could not be reached, or did not answer in full."""


class EmptyIndexError(ChartsiftError):
    pass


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
    format: int = INDEX_FORMAT

    @classmethod
    def from_record(cls, record: dict[str, Any], store: str) -> "IndexInfo":
        if record.get("format") != INDEX_FORMAT:
            raise StoreError(
                f"{store} has index format {record.get('format')}, and this chartsift reads format "
                f"{INDEX_FORMAT}. Upgrade chartsift."
            )
        return cls(**record)


class PreparedNote(NamedTuple):
    stored: StoredNote
    tokens: list[str]
    """Each sentence's tokens, separated by spaces."""

    @property
    def word_count(self) -> int:
        return sum(sentence.count(" ") for sentence in self.tokens)


class Totals(NamedTuple):
    notes: int
    sentences: int
    words: int


class Snapshot(Protocol):
    """One unchanging view of an index. Each answer is complete, or a StoreError."""

    info: IndexInfo

    def is_empty(self) -> bool: ...

    def totals(self) -> Totals: ...

    def patient_ids(self) -> set[str]: ...

    def patients_matching(self, term: Term) -> set[str]: ...

    def notes(self) -> Iterator[StoredNote]: ...

    def notes_matching(self, terms: Sequence[Term], patients: Collection[str]) -> Iterator[StoredNote]:
        """Each note of these patients that holds any of the terms, once, and perhaps some that do not."""

    def notes_of(self, patient_id: str) -> list[StoredNote]:
        """A patient's whole record, with its vectors, in no particular order."""


class Writer(Protocol):
    def fingerprints(self, keys: Sequence[str]) -> dict[str, str]:
        """The fingerprint of each of these notes that is stored."""

    def put(self, notes: Sequence[PreparedNote]) -> None:
        """Add or replace notes. A reader sees a note's old version or its new one, never part of either."""

    def flush(self) -> int:
        """Make all writes visible, and count the notes."""


class Store(ABC):
    name: str
    """For messages: it holds no password."""

    @abstractmethod
    def info(self) -> IndexInfo | None:
        """Of the current generation; None until there is one."""

    @abstractmethod
    def snapshot(self, info: IndexInfo) -> AbstractContextManager[Snapshot]: ...

    @abstractmethod
    def writer(self, info: IndexInfo) -> AbstractContextManager[Writer]: ...

    @abstractmethod
    def new_generation(self, info: IndexInfo) -> AbstractContextManager[Writer]:
        """An empty index, which replaces the current one in one step if the block ends without an error."""

    @abstractmethod
    def close(self) -> None: ...

    def require_info(self) -> IndexInfo:
        info = self.info()
        if info is None:
            raise self._empty()
        return info

    def read(self, job: Callable[[Snapshot], Answer]) -> Answer:
        """Run a query on one snapshot, and start it again if a new generation took that snapshot away."""
        while True:
            info = self.require_info()
            try:
                with self.snapshot(info) as snapshot:
                    if snapshot.is_empty():
                        raise self._empty()
                    return job(snapshot)
            except StoreError:
                if self.info() == info:
                    raise

    def _empty(self) -> EmptyIndexError:
        return EmptyIndexError(
            f"No notes are indexed in {self.name}. Run `chartsift index FILE`, or check --workspace and --store."
        )
