"""Read values that a notation of their own names: "pT2N1M0", "Child-Pugh B", "ABG 7.28/62/58" and "28w3d"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

CHILD_PUGH_CLASS = re.compile(
    r"\b(?:child(?:'?s)?(?:[- ]turcotte)?[- ]pugh|child'?s(?= class| [bc]\b)|child(?= class)|ctp)"
    r"(?: class| grade| score| stage)?(?: of| is| was|:)? (?P<letter>[abc])(?: ?(?:/|-|or) ?(?P<last>[bc]))?\b"
)
_REACH = 90
_POINTS = {"a": (5, 6), "b": (7, 9), "c": (10, 15)}
_CHILD_PUGH = re.compile(
    rf"{CHILD_PUGH_CLASS.pattern[:-2]}"
    r"(?:[ (-]{0,2}(?P<points>[5-9]|1[0-5])(?![\d/]|\.\d| ?(?:y|mo|w|d|mg|%)))?\b"
)
_SUFFIX = r"(?:mi|[a-d]\d?)?(?: ?\([a-z+-]{1,4}\))?,? ?"
_TNM = re.compile(
    rf"\b(?:y?[cpr] ?)?t(?:(?P<T>[0-4]){_SUFFIX}|(?:is|[ax]),? ?)(?:y?[cp])?n(?:(?P<N>[0-3])|x)"
    rf"(?:{_SUFFIX}[cp]?m(?:(?P<M>[01])|x))?(?:mi|[a-d])?\b|\by?pt(?P<alone>[0-4])[a-d]?\b(?!\.\d)"
)
_GAS = re.compile(
    r"\b(?:abg|arterial blood gas(?:es)?|blood gas)\b[^\d.;]{0,30}(?:\d{1,3} ?[l%][^\d.;]{0,16})?"
    r"(?P<pH>[67]\.\d{1,3}) ?/ ?(?P<pCO2>\d{2,3}(?:\.\d)?) ?/ ?(?P<pO2>\d{2,3}(?:\.\d)?)"
)
_WEEKS = r"(?P<weeks>[4-9]|[1-3]\d|4[0-4])"
_DAYS = r"(?:(?:[- ]| and )[0-6]/7|\+[0-6]|\.[0-6])?"
_GESTATION = re.compile(
    rf"\b(?:(?:born|delivered|iup|pregnancy|gestation|g\d+ ?p[\d-]+|infant|preterm)(?: \w+ly)?,? (?:at|@) |ex[- ])"
    rf"{_WEEKS}{_DAYS}[- ]?(?:weeks?|wks?|weeker|w)\b(?! of (?:age|life)| old| post| ?\dd|'? (?:pregnant|ega|ga|by)\b)"
)
_PREGNANT = re.compile(
    rf"(?<![\w./+-]){_WEEKS}"
    rf"(?:w ?[0-6]d|{_DAYS}[- ](?:weeks?|wks?)'? (?:pregnant|ega|ga|by (?:lmp|dates)))\b"
)
_OF_WEEKS = re.compile(r"w(?:(?:ee)?k|(?<=\dw))")
_NOTATIONS = (
    (re.compile("c(?:hild|tp)"), _CHILD_PUGH),
    (re.compile(r"[nt][0-4x](?:(?<=n[0-3x])(?![\d.]\d)|(?<=t[0-4]))"), _TNM),
    (re.compile("abg|blood gas"), _GAS),
    (_OF_WEEKS, _GESTATION),
    (_OF_WEEKS, _PREGNANT),
)
"""Each after a quicker pattern that it needs."""


class NotedValue(NamedTuple):
    """A listed measurement's value in its usual unit, and the span of the notation that gives it."""

    measurement: str
    low: float
    high: float
    start: int
    end: int


def noted_values(text: str) -> list[NotedValue]:
    """For `plain` text, in order."""
    found: list[NotedValue] = []
    for needed, pattern in _NOTATIONS:
        if pattern is _GAS and "abg" not in text and "blood gas" not in text:
            continue
        done = 0
        for hint in needed.finditer(text):
            for match in pattern.finditer(text, max(done, hint.start() - _REACH), hint.end() + _REACH):
                if match.start() <= hint.start() < match.end():
                    found += (NotedValue(*value, *match.span()) for value in _values(match))
                    done = match.end()
    return sorted(found, key=lambda each: each.start)


def points_of_class(match: re.Match[str]) -> tuple[int, int]:
    """A Child-Pugh class is a range of the score."""
    return _POINTS[match["letter"]][0], _POINTS[max(match["last"] or "", match["letter"])][1]


def _values(match: re.Match[str]) -> Iterator[tuple[str, float, float]]:
    if match.re is _CHILD_PUGH:
        low, high = (int(match["points"]),) * 2 if match["points"] else points_of_class(match)
        yield "Child-Pugh score", low, high
        return
    names = {"T": "T stage", "alone": "T stage", "N": "N stage", "M": "M stage", "weeks": "gestational age"}
    for group, number in match.groupdict().items():
        if number:
            yield names.get(group, group), float(number), float(number)
