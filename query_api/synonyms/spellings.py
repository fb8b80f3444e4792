"""Ways of writing the same words that differ in hyphens, spaces, numerals or signs."""

import re
from collections.abc import Callable

_PREFIXES = (
    "anti|bi|co|de|extra|hemi|hyper|hypo|infra|inter|intra|micro|mid|multi|neo|over|peri|post|pre|pseudo|"
    "re|retro|semi|sub|supra|trans|under"
)
_LONGEST_RESPELLED = 200
_UNITS = "cc|cm|g|kg|l|mcg|meq|mg|ml|mm|mmhg|mmol"
_SPLITS = re.compile(
    rf"\b(?:{_PREFIXES})(?=[a-z]{{6}})|\b[a-z]+(?=\d+\b)|\b(?:follow|work)(?=up\b)", re.IGNORECASE
)
_JOINS = re.compile(
    rf"(?<=[^\W\d])[-‐‑–](?=\w)|(?<=\d)[-‐‑–](?=[^\W\d])|\b({_PREFIXES}|follow|work) (?=[a-z])|(?<=[a-z]) (?=\d+$)",
    re.IGNORECASE,
)
_QUANTITY = re.compile(rf"(?<=\d)( ?)(?=(?:{_UNITS})\b)", re.IGNORECASE)
_SPINAL_LEVEL = re.compile(r"\b([CTL])(\d\d?)[-/](\1?)(\d\d?)\b", re.IGNORECASE)
_ROMAN = {"1": "I", "2": "II", "3": "III", "4": "IV", "5": "V"}
_OTHER_NUMERAL = _ROMAN | {roman: arabic for arabic, roman in _ROMAN.items()}
_GRADED = re.compile(
    r"\b((?:class|grade|stage|type)[- ])([1-5]|I{1,3}|I?V)(?=[a-c]?\b(?!\.\d))", re.IGNORECASE
)
_MARKER = r"(?<![^\W_])(?!(?:is|was|are|were)\b)([a-z][a-z\d]{1,4})"
_SIGNED = re.compile(
    rf"{_MARKER}(?: ?\(([-+])\)| ?([-+])ve\b|([-+])(?![\w+]| (?:and|or|to)\b))", re.IGNORECASE
)
_SIGN_IN_WORDS = re.compile(rf"{_MARKER}[- ](?:(positive)|negative)\b(?! for\b)", re.IGNORECASE)

_RESPELLINGS: tuple[Callable[[str], str], ...] = (
    lambda text: _SIGNED.sub(lambda m: f"{m[1]} {'positive' if '+' in m[0] else 'negative'}", text),
    lambda text: _GRADED.sub(lambda m: m[1] + _OTHER_NUMERAL[m[2].upper()], text),
    lambda text: _QUANTITY.sub(lambda m: "" if m[1] else " ", text),
    lambda text: _SPINAL_LEVEL.sub(lambda m: f"{m[1]}{m[2]}-{'' if m[3] else m[1]}{m[4]}", text),
)


def spellings_of(text: str) -> list[str]:
    """The text first, and then such as "pre-eclampsia", "COVID19", "stage IV", "5mg" and "HER2 positive"."""
    found = [text]
    for respelled in _RESPELLINGS:
        found += [other for each in found if (other := respelled(each)) != each]
    if "*" not in text and len(text) <= _LONGEST_RESPELLED:
        found += [
            other
            for each in found
            for other in (*_replaced(each, _SPLITS, r"\g<0>-"), *_replaced(each, _JOINS, r"\1"))
        ]
    return list(dict.fromkeys(found))


def _replaced(text: str, pattern: re.Pattern[str], template: str) -> list[str]:
    """In each place by itself, and in all."""
    singly = (text[: m.start()] + m.expand(template) + text[m.end() :] for m in pattern.finditer(text))
    return [*singly, pattern.sub(template, text)]


def with_signs(text: str) -> str:
    """Writes "HER2 positive" as "HER2+"."""
    return _SIGN_IN_WORDS.sub(lambda m: m[1] + ("+" if m[2] else "-"), text)
