"""A cap on how often something may happen."""

import math
import threading
from collections import Counter
from time import monotonic

from werkzeug.exceptions import TooManyRequests

_MINUTE = 60


class RateLimit:
    """Counts start afresh each minute, which also bounds their memory."""

    def __init__(self, per_minute: int, what: str) -> None:
        self._per_minute, self._what = per_minute, what
        self._counts = Counter[str]()
        self._started = monotonic()
        self._lock = threading.Lock()

    def count(self, who: str) -> None:
        with self._lock:
            if monotonic() - self._started >= _MINUTE:
                self._counts, self._started = Counter(), monotonic()
            self._counts[who] += 1
            if self._counts[who] > self._per_minute:
                wait = max(1, math.ceil(self._started + _MINUTE - monotonic()))
                raise TooManyRequests(
                    f"The limit is {self._per_minute:,} {self._what} a minute. Try again in {wait} seconds.",
                    retry_after=wait,
                )
