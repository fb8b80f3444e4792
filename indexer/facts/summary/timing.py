"""Lengths of time, as orders and recommendations give them."""

import re

_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_NUMBER = rf"\d{{1,3}}|an?|{'|'.join(_COUNTS)}"
_DAYS = {"d": 1, "w": 7, "m": 30, "y": 365}
_LENGTH = re.compile(
    rf"(?<![\w.])({_NUMBER})(?: ?(?:-|–|to|or) ?(?:{_NUMBER}))?(?:[ -]|(?<=\d))(?:more )?"
    r"(days?|d|weeks?|wks?|months?|mos?|years?|yrs?)\b(?![ -](?:ago|old))"
    r"|\b(annual(?:ly)?|yearly|next year)\b",
    re.IGNORECASE,
)


def days_in(text: str, at_start: bool = False) -> int | None:
    """The first length of time in the text. Of a range, its lower end."""
    match = _LENGTH.match(text) if at_start else _LENGTH.search(text)
    if not match or match[3]:
        return match and _DAYS["y"]
    count = match[1].lower()
    return (int(count) if count.isdigit() else _COUNTS.index(count) if count in _COUNTS else 1) * _DAYS[
        match[2][0].lower()
    ]
