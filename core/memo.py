"""A bounded cache for words, faster to look up than functools' own."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Value = TypeVar("Value")

MOST_WORDS = 40_000
"""For any cache of words. Some 10,000 notes fill it, so the indexer's memory stops growing there."""
_LONGEST_KEY = 60


class Memo(dict[str, Value]):
    def __init__(self, compute: Callable[[str], Value], most: int = MOST_WORDS) -> None:
        self._compute, self._most = compute, most

    def __missing__(self, key: str) -> Value:
        value = self._compute(key)
        if len(self) >= self._most:
            # The newest go, since common words are among the first to be met.
            for _ in range(self._most // 4):
                self.popitem()
        if len(key) <= _LONGEST_KEY:
            self[key] = value
        return value


class Records(Memo[bytes]):
    def of(self, keys: Iterable[str]) -> bytes:
        return b"".join(map(self.__getitem__, keys))
