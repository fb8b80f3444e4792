"""What both stores promise. Query meaning, tagging and ranking live above it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol, TypeVar

from indexer.notes import StoredNote
from indexer.store.info import EmptyIndexError, IndexInfo, StoreError
from indexer.store.snapshot import Snapshot

Answer = TypeVar("Answer")


class PreparedNote(NamedTuple):
    stored: StoredNote
    tokens: list[str]
    """Each sentence's tokens, separated by spaces."""

    @property
    def word_count(self) -> int:
        return sum(sentence.count(" ") for sentence in self.tokens)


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
