"""A fault in a query, and where it is."""

from collections.abc import Collection
from difflib import get_close_matches

from ranker.errors import ChartsiftError

_SHOWN_AROUND_FAULT = 50
_CHOICES_LISTED = 100


class QueryError(ChartsiftError):
    """`str` gives the reason, then the query with a caret under `position`."""

    def __init__(self, reason: str, query: str, position: int) -> None:
        super().__init__(reason, query, position)
        self.reason, self.query, self.position = reason, query, position

    def __str__(self) -> str:
        start = max(0, self.position - _SHOWN_AROUND_FAULT)
        excerpt = self.query[start : self.position + _SHOWN_AROUND_FAULT]
        shown = "".join(letter if letter.isprintable() else " " for letter in excerpt)
        return f"{self.reason}\n  {shown}\n  {' ' * (self.position - start)}^"


def choices(kind: str, given: str, valid: Collection[str]) -> str:
    """Why an unknown name is refused, with the nearest valid one and then all of them."""
    if not valid:
        return f"There is no such {kind}, nor any other."
    guess = "".join(f" Did you mean {close}?" for close in get_close_matches(given.lower(), list(valid), 1))
    listed = ", ".join(sorted(valid)[:_CHOICES_LISTED]) + ", ..." * (len(valid) > _CHOICES_LISTED)
    return f"There is no such {kind}.{guess} Choose from: {listed}."
