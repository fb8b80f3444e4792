"""Python's search for reference cycles, paused for a job that makes many objects and no cycles."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

_PAUSES_A_FULL_SEARCH = 200
_pauses = count(1)


@contextmanager
def without_cycle_collection() -> Iterator[None]:
    """Never from a server's thread, whose pause would be every other request's too.

    What the job made is then counted as old, or the search would go through all of it at once, and twice more.
    """
    if not gc.isenabled() or threading.current_thread() is not threading.main_thread():
        yield
        return
    gc.collect(1 if next(_pauses) % _PAUSES_A_FULL_SEARCH else 2)
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # what the program itself froze stays so
            gc.freeze()
            gc.unfreeze()  # into the oldest generation
        gc.enable()
