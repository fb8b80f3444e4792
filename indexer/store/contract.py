"""What both stores promise. Query meaning, tagging and ranking live above it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from enum import StrEnum
from typing import NamedTuple, Protocol, TypeVar

from chartsift.indexer.format.facts import IndexedFact
from chartsift.indexer.format.notes import Note, StoredNote
from chartsift.indexer.store.info import EmptyIndexError, IndexInfo, StoreError
from chartsift.indexer.store.snapshot import Snapshot

Answer = TypeVar("Answer")


class GenerationRole(StrEnum):
    CURRENT = "current"
    PREVIOUS = "previous"
    """Kept for a rollback."""
    UNFINISHED = "unfinished"
    """Being filled by a rebuild, or left by one that was stopped."""


class PreparedNote(NamedTuple):
    stored: StoredNote
    tokens: list[str]
    """Each sentence's tokens, separated by spaces."""
    facts: Sequence[IndexedFact] = ()
    """Worked out before they reach the one process that writes."""
    fault: str = ""
    """Why its facts could not be read. A store refuses such a note, since queries would silently miss it."""

    @property
    def word_count(self) -> int:
        return sum(sentence.count(" ") for sentence in self.tokens)


def faults_of(notes: Sequence[PreparedNote]) -> dict[str, str]:
    return {note.stored.note.key: note.fault for note in notes if note.fault}


class StoredVersion(NamedTuple):
    """Which version of a note is stored."""

    key: str
    fingerprint: str


class Writer(Protocol):
    """One generation, for the one process that may change it. Its reads see all up to the last `flush`."""

    def fingerprints(self, keys: Sequence[str]) -> dict[str, str]:
        """The fingerprint of each of these notes that is stored."""

    def pages(self, source: str | None = None) -> Iterator[list[StoredVersion]]:
        """Every note, or those of one source. Notes may be written and deleted between two pages."""

    def count(self, source: str | None = None) -> int: ...

    def keys_of(self, patient_ids: Collection[str]) -> list[str]: ...

    def notes(self, keys: Sequence[str]) -> Iterator[Note]: ...

    def put(self, notes: Sequence[PreparedNote]) -> dict[str, str]:
        """Add or replace notes, and return the key of each that the store refuses for good, with the reason.

        A reader sees a note's old version or its new one, never part of either.
        """

    def delete(self, keys: Sequence[str]) -> None: ...

    def flush(self) -> None:
        """Make all writes visible."""

    def erase(self) -> None:
        """Rewrite the store's files so that nothing deleted or replaced is left in them."""

    def faults(self) -> list[str]:
        """What the engine's own checks find wrong."""


class Store(ABC):
    name: str
    """For messages: it holds no password."""

    @abstractmethod
    def info(self) -> IndexInfo | None:
        """Of the current generation; None until there is one."""

    @abstractmethod
    def generations(self, owner: str) -> dict[GenerationRole, IndexInfo]:
        """Those of one workspace."""

    @abstractmethod
    def layout(self) -> str:
        """A fingerprint of the schema and settings that `create` would use."""

    @abstractmethod
    def create(self, info: IndexInfo) -> None:
        """Make an empty, unfinished generation, in place of any other unfinished one."""

    @abstractmethod
    def promote(self, info: IndexInfo, taking_from: str | None = None) -> None:
        """In one step, make a generation the current one, and the current one the only previous one.

        With `taking_from`, the generations of that other workspace are replaced and deleted.
        """

    @abstractmethod
    def drop(self, info: IndexInfo) -> None:
        """Delete a generation that is not the current one."""

    @abstractmethod
    def snapshot(self, info: IndexInfo) -> AbstractContextManager[Snapshot]: ...

    @abstractmethod
    def writer(self, info: IndexInfo) -> AbstractContextManager[Writer]: ...

    @abstractmethod
    def close(self) -> None: ...

    def end_leases(self) -> None:  # noqa: B027
        """Afterwards no worker of an earlier run can write. Only OpenSearch has such workers."""

    def require_info(self) -> IndexInfo:
        info = self.info()
        if info is None:
            raise self._empty()
        return info

    def read(self, job: Callable[[Snapshot], Answer], *, is_brief: bool = False) -> Answer:
        """Run a query on one snapshot, and start it again if a new generation took that snapshot away.

        `is_brief` says that it often asks the store only once, so a remote one need not hold a snapshot open.
        """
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
