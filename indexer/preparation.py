"""Split, tag and embed notes, in batches and in as many processes as asked for."""

import multiprocessing
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

from indexer.models import kept_ranker, kept_tagger
from indexer.notes import Note
from indexer.store.contract import PreparedNote
from indexer.tokens import with_tokens
from ranker.errors import ChartsiftError

_BATCH_NOTES = 500
_BATCH_CHARACTERS = 400_000


def in_batches(notes: Iterable[Note]) -> Iterator[list[Note]]:
    batch: list[Note] = []
    characters = 0
    for note in notes:
        batch.append(note)
        characters += len(note.text)
        if len(batch) == _BATCH_NOTES or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


@dataclass(frozen=True)
class Preparer:
    profile: Path
    ranker: Path

    def prepare(self, notes: Sequence[Note]) -> list[PreparedNote]:
        annotations = kept_tagger(self.profile).annotate([note.text for note in notes])
        pairs = list(zip(notes, annotations, strict=True))
        sentences = [note.text[start:end] for note, found in pairs for start, end, _ in found.sentences]
        vectors = kept_ranker(self.ranker).embed(sentences)
        rows = pairwise(accumulate((len(found.sentences) for found in annotations), initial=0))
        return [
            PreparedNote(*with_tokens(note, found.sentences, found.scopes, vectors[start:end].tobytes()))
            for (note, found), (start, end) in zip(pairs, rows, strict=True)
        ]

    def prepare_all(self, notes: Iterable[Note], workers: int) -> Iterator[list[PreparedNote]]:
        """Batches in the notes' order. Only a few are in flight, so memory stays flat."""
        if workers == 1:
            yield from map(self.prepare, in_batches(notes))
            return
        waiting: deque[Future[list[PreparedNote]]] = deque()
        try:
            with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
                for batch in in_batches(notes):
                    waiting.append(pool.submit(self.prepare, batch))
                    if len(waiting) > workers:
                        yield waiting.popleft().result()
                yield from (future.result() for future in waiting)
        except BrokenProcessPool:
            raise ChartsiftError(
                "A worker process died. Check the memory that is free, and that a script which asks for "
                'workers does so under `if __name__ == "__main__":`. Then run it again.'
            ) from None
