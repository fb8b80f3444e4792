"""Recognize a time window in plain words, such as "MI in the past 6 months" or "stroke before 2010"."""

import re
from datetime import date

from chartsift.core.dates import DateError, parse_date
from chartsift.core.periods import period_of
from chartsift.indexer.facts.time.relative import SPAN, span_of
from chartsift.terminology.measurements.exclusions import TIMED
from chartsift.terminology.measurements.tokens import tokens_of

_RECENT = re.compile(
    rf" (?:(?:in|within|during|over) (?:the )?(?:last|past|previous|prior|preceding) (?:{SPAN}|(?P<one>day"
    r"|week|month|year))"
    r")$"
)
_WITHIN = re.compile(rf" (?:within|less than|under|< ?) ?{SPAN}(?: ago)?$")
_DATED = re.compile(
    r" (in|on|during|since|after|before|until|between|from) (\S.{2,40}?)(?:(?: and | to |\.\.|(?<=\d{4})-"
    r"(?=\d{4}))(\S.{2,20}))?$"
)


def window_in(wording: str) -> tuple[str, str] | None:
    """The term, and what goes after `occurred:`. None if the wording does not end in a time."""
    wording = " ".join(wording.split())
    text = wording.lower()
    match = _RECENT.search(text) or _WITHIN.search(text)
    if match and (match.re is _RECENT or not _is_length_of_time(text[: match.start()])):
        _, count, unit = span_of(match) if match["count"] else (1, 1, match["one"])
        if count % 1:
            count, unit = (count * 12, "month") if unit == "year" else (count + 0.5, unit)
        return wording[: match.start()], f"last {round(count)} {unit}{'s' * (round(count) != 1)}"
    for start in reversed([found.start() for found in re.finditer(" ", text)][-9:]):
        if (match := _DATED.match(text, start)) and (window := _window(*match.groups())):
            return wording[:start], window
    return None


def _is_length_of_time(name: str) -> bool:
    """ "Gestational age under 32 weeks" is a value, and "stroke under 3 months" a window."""
    tokens = tokens_of(name, 0, len(name))
    if tokens and (names := tokens[-1].names):
        return names[0].measurements[0].unit.dimension == "time"
    return bool(tokens) and tokens[-1].text in TIMED | {"age", "aged", "stay", "expectancy"}


def _window(word: str, first: str, second: str | None) -> str | None:
    try:
        opens, closes = parse_date(first), second and parse_date(second)
    except DateError:
        return None
    if closes:
        return f"{opens}..{closes}"
    if word in ("after", "before"):
        period = period_of(opens)
        edge = date.fromordinal(period.last + 1 if word == "after" else period.first - 1).isoformat()[
            : len(opens)
        ]
        return f"{edge}.." if word == "after" else f"..{edge}"
    return {"since": f"{opens}..", "from": f"{opens}..", "until": f"..{opens}"}.get(word, opens)
