"""The context of spans in one text, without an index."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import index
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.context.verdict import Context, Cue, span_context
from indexer.words import find_words
from ranker.errors import ChartsiftError

if TYPE_CHECKING:
    from indexer.context.tagger import Tagger

__all__ = ["Context", "Cue", "SpanError", "tag"]


class SpanError(ChartsiftError, ValueError):
    """A span that does not mark words of the text."""


def tag(
    text: str, spans: Iterable[Sequence[int]], *, profile: str | PathLike[str] | None = None
) -> list[Context]:
    """The context of each (start, end) span of `text`: the verdict an index with this profile would hold.

    Pass the whole note, since sections and earlier words decide. A span that cuts a word takes all of it.
    `profile` is a folder written by `chartsift context learn`; the default is the shipped profile.
    """
    if not isinstance(text, str):
        raise SpanError(f"The text must be a string, not {type(text).__name__}.")
    words = find_words(text)
    starts, ends = [start for start, _ in words], [end for _, end in words]
    edges = []
    for number, span in enumerate(spans):
        start, end = _checked(span, number, len(text))
        first, last = bisect_right(ends, start), bisect_left(starts, end) - 1
        if first > last:
            raise SpanError(f"spans[{number}], ({start}, {end}), holds no word. Check its offsets.")
        edges.append((starts[first], starts[last]))
    scopes = _tagger(profile).annotate([text])[0].scopes
    return [span_context(text, scopes, first, last) for first, last in edges]


def _checked(span: Sequence[int], number: int, length: int) -> tuple[int, int]:
    try:
        start, end = map(index, span)
    except (TypeError, ValueError):
        raise SpanError(f"spans[{number}] is not a pair of integers. Pass [(start, end), ...].") from None
    if not 0 <= start < end <= length:
        raise SpanError(f"spans[{number}] is ({start}, {end}), but needs 0 <= start < end <= {length}.")
    return start, end


def _tagger(profile: str | PathLike[str] | None) -> "Tagger":
    from indexer.context.tagger import SHIPPED_PROFILE

    if profile is None:
        return _loaded(SHIPPED_PROFILE, ())
    folder = Path(profile).resolve()
    return _loaded(folder, tuple((file.name, file.stat().st_mtime_ns) for file in sorted(folder.glob("*"))))


@lru_cache(maxsize=4)
def _loaded(folder: Path, _versions: tuple[tuple[str, int], ...]) -> "Tagger":
    from indexer.context.tagger import load_tagger

    return load_tagger(folder)
