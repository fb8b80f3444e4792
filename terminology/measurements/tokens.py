"""Cut a sentence into words, listed names, quantities, dates and marks."""

import re
from dataclasses import dataclass

from chartsift.core.memo import Memo
from chartsift.terminology.measurements import wording
from chartsift.terminology.measurements.catalogue import Name, begins_name, name_at
from chartsift.terminology.measurements.quantities import Quantity, grade_at, quantity_at
from chartsift.terminology.measurements.units import Unit, unit_at

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_YEAR = r"(?:19|2[012])\d\d"
DATE = (
    r"\[\*\*[^\]\n]{1,60}\]"
    rf"|{_YEAR}[-/.]\d\d?[-/.]\d\d?(?!\d)|[0-3]?\d(?P<mark>[-/.])[0-3]?\d(?P=mark)(?:{_YEAR}|\d\d)(?!\d)"
    rf"|[01]?\d/{_YEAR}(?!\d)|[0-3]?\d(?:st|nd|rd|th)?[- ]{_MONTH}(?:,?[- ]{_YEAR}|-\d\d)?(?! ?\d| be\b)"
    rf"|(?=[adfjmnos]){_MONTH}\.?(?: [0-3]?\d(?:st|nd|rd|th)?(?![\d%]|\.\d))?(?:,? (?:of )?{_YEAR})?"
)
_FIGURE = r"\((?:fig|figure|table)s?\.? ?s?\d\d? ?[a-z]?(?:(?:, ?|-| and )(?:\d\d?[a-z]?|[a-z])){0,6}\)"
_PLAIN_WORD = r"(?!jan|feb|mar|apr|may|ju|aug|sep|oct|nov|dec)[a-z]++(?=[,.;:]| [a-z])"
_TOKEN = re.compile(
    rf"(?=[^ ])(?:(?P<plain>{_PLAIN_WORD}(?: {_PLAIN_WORD}){{0,15}})"
    rf"|(?P<date>{DATE}|\d\d?:[0-5]\d(?::\d\d)?(?!\d)(?: ?[ap]m\b)?|\d\d? ?[ap]\.m\b|\d(?:-\d){{0,2}}-0"
    rf"(?![\d.,]\d|\d)(?:-\d)*|'\d\d\b|{_FIGURE})"
    r"|(?P<word>[^\W\d_][^\W_]*+(?:'s\b)?)|(?P<number>\d++|(?<![\w.])\.(?=\d++(?!\.\d)))|-{1,2}>|=>|[<>]/?=|=<|\n|\S)"
)
_TO_SPACES = bytes(byte if chr(byte).isalnum() else ord(" ") for byte in range(256))
_DIGIT = re.compile(r"\d")
_ROMAN = re.compile(r"[iv]+[a-d]?")
_JOINED = re.compile(r"[a-z]{2,}(?=\d+$)|[kt](?=\d+$)")
_HYPHENATED = re.compile(
    r"-\d{1,3}(?=[ :=]{1,3}(?:of |was |is |level )?[<>]?\d| [a-z])|(?<=\b[a-z]\d)-\d\d?\b(?!\.\d)"
)
_NUMBERED = re.compile(r"\)? \d{1,3}(?=(?: ?[(:]| was | of | levels? (?:was |of )?) ?[<>]?\d[\d.,]*+(?! ?-))")
_VALUE_FOLLOWS = re.compile(r"[ :=-]+\d|/")
_TITER = re.compile(r"1:(\d{1,5})(?!\d)")
_LONGEST_BOUND = 5
_LAST_WORDS_OF_BOUNDS = frozenset(phrase.split()[-1] for phrase in wording.BOUNDS_BEFORE)
_BEFORE_YEARS = frozenset("in since until during early late mid circa".split())
_BEFORE_DATES = frozenset("on since in dated".split())
_LABEL_UNITS = frozenset("mm cm kg lb lbs ms msec sec mmhg kpa bpm ml fl pg".split())
_RANGING = frozenset("ranged ranges ranging range varied varies varying anywhere".split())
_BEFORE_GRADES = frozenset(": - ) of is was to from = > < >= <= ≥ ≤".split())
_ARROWS = frozenset(("->", "-->", "=>", "→", "⇒"))


class Kind:
    """Plain numbers, since an Enum's members are slow to reach."""

    WORD = 1
    NAME = 2
    QUANTITY = 3
    DATE = 4
    UNIT = 5
    MARK = 6


@dataclass(slots=True)
class Token:
    """A DATE is also a time, a suture size or a figure's number.

    A UNIT is one that stands before its number, as in "Creatinine (mg/dL): 1.4".
    """

    kind: int
    start: int
    end: int
    text: str
    is_name_word: bool = False
    """It can be part of what a measurement is called."""
    names: list[Name] | None = None
    quantity: Quantity | None = None
    unit: Unit | None = None


def words_of(text: str) -> list[str]:
    """A rough but quick split, to see whether a sentence needs reading at all."""
    return text.encode("ascii", "replace").translate(_TO_SPACES).decode().split()


def may_hold_number(text: str) -> bool:
    """False only if the `plain` text can give no quantity."""
    return bool(_DIGIT.search(text)) or any(
        word in wording.NUMBER_WORDS or _ROMAN.fullmatch(word) for word in words_of(text)
    )


def is_adverb(word: str) -> bool:
    return word.endswith("ly") and not word.endswith(("aly", "belly", "poly"))


def tokens_of(text: str, start: int, end: int) -> list[Token]:
    """`text` is `plain`. A hyphen within a word gives no token."""
    tokens: list[Token] = []
    at = start
    while match := _TOKEN.search(text, at, end):
        group, (begins, at) = match.lastgroup, match.span()
        if group == "plain":
            at = _add_plain_words(text, match[0], begins, end, tokens)
            continue
        if group == "word":
            token = _word(text, match[0], begins, end, tokens)
        elif group == "number":
            token = _number(text, begins, end, tokens) or Token(Kind.MARK, begins, at, match[0])
        elif group == "date":
            token = _titer(text, begins, end, tokens) or Token(Kind.DATE, begins, at, match[0])
        elif match[0] == "-" and text[begins - 1 : begins].isalnum() and text[at : at + 1].isalpha():
            continue
        else:
            token = _unit(text, begins, end, tokens) or Token(
                Kind.MARK, begins, at, "to" if match[0] in _ARROWS else match[0]
            )
        tokens.append(token)
        at = token.end
    return tokens


def _add_plain_words(text: str, words: str, start: int, end: int, tokens: list[Token]) -> int:
    """Returns where the last token ends. Most words can begin neither a name nor a number, and need no closer look."""
    for word in words.split(" "):
        after, is_name_word = start + len(word), _ORDINARY[word]
        if is_name_word is not None:
            tokens.append(Token(Kind.WORD, start, after, word, is_name_word))
        else:
            token = _word(text, word, start, end, tokens)
            tokens.append(token)
            if token.end != after:
                return token.end
        start = after + 1
    return start - 1


def _is_name_word(word: str) -> bool:
    return word not in wording.NOT_NAMES and not is_adverb(word)


def _as_ordinary(word: str) -> bool | None:
    """Whether an ordinary word can be part of a name. None for any other word."""
    is_special = word in wording.NUMBER_WORDS or _ROMAN.fullmatch(word) or begins_name(word)
    return None if is_special else _is_name_word(word)


_ORDINARY = Memo(_as_ordinary, 12_000)


def _word(text: str, word: str, start: int, end: int, tokens: list[Token]) -> Token:
    after = start + len(word)
    if word[0] in "iv" and _expects_grade(tokens) and (grade := grade_at(text, start, end)):
        return _quantity_token(grade, tokens)
    if word in wording.NUMBER_WORDS and (token := _number(text, start, end, tokens)):
        return token
    may_be_unit = text.startswith(("/", "^"), after) or (
        len(word) > 1 and text[start - 1 : after + 1] == f"({word})" and word in _LABEL_UNITS
    )
    if may_be_unit and (token := _unit(text, start, end, tokens)):
        return token
    if name := name_at(text, word, after, end):
        is_word = (
            word in wording.NOT_NAMES
            and name[1] == after
            and not _VALUE_FOLLOWS.match(text, after, after + 5)
        )
        follows_verb = (
            word == "be" and bool(tokens) and tokens[-1].text in ("to", "may", "would", "should", "will")
        )
        if not is_word and not follows_verb:
            return Token(Kind.NAME, start, name[1], text[start : name[1]], True, name[0])
    if word[-1].isdigit() and (joined := _JOINED.match(word)):
        cut = start + joined.end()
        is_long = len(joined[0]) > 1 or after - cut > 2 or re.match(r"\.\d", text[after : after + 2])
        if is_long and (name := name_at(text, joined[0], cut, cut)):
            return Token(Kind.NAME, start, cut, joined[0], True, name[0])
    if label := _HYPHENATED.match(text, after, end):  # IL-6, COVID-19, C5-6
        after = label.end()
    if word not in wording.NOT_NUMBERED and (
        label := _NUMBERED.match(text, after, end)
    ):  # complement 3 (0.4 g/L)
        after = label.end()
    word = text[start:after]
    return Token(Kind.WORD, start, after, word, _is_name_word(word))


def _expects_grade(tokens: list[Token]) -> bool:
    for token in reversed(tokens[-4:]):
        if token.text in wording.GRADES or (token.names and token.names[0].measurements[0].is_grade):
            return True
        if token.quantity and token.quantity.is_grade and tokens[-1].text == "to":
            return True
        if token.text not in _BEFORE_GRADES:
            return False
    return False


def _unit(text: str, start: int, end: int, tokens: list[Token]) -> Token | None:
    if not tokens or not (tokens[-1].kind == Kind.NAME or tokens[-1].text in ("(", "[", ",", "|")):
        return None
    found = unit_at(text, start, end)
    if not found or (text[start] == "/" and tokens[-1].kind == Kind.NAME):
        return None
    return Token(Kind.UNIT, start, found[1], text[start : found[1]], unit=found[0])


def _titer(text: str, start: int, end: int, tokens: list[Token]) -> Token | None:
    """1:160 is stored as 160. It is told from a time by its length or by the word."""
    match = _TITER.match(text, start, end)
    if match and (len(match[1]) != 2 or match[1] > "59" or "tit" in text[max(0, start - 40) : start]):
        return _quantity_token(Quantity(start, match.end(), int(match[1]), int(match[1])), tokens)
    return None


def _number(text: str, start: int, end: int, tokens: list[Token]) -> Token | None:
    if text.startswith("1:", start) and (token := _titer(text, start, end, tokens)):
        return token
    before = tokens[-1].text if tokens else ""
    if before in ("(", "[") and text.startswith("10", start) and (token := _unit(text, start, end, tokens)):
        return token
    ranging = before == "from" and len(tokens) > 1 and tokens[-2].text in _RANGING
    quantity = quantity_at(text, start, end, "" if ranging else before)
    if _expects_grade(tokens) and not (quantity and quantity.unit and len(quantity.unit.spelling) > 1):
        quantity = grade_at(text, start, end) or quantity
    if quantity is None:
        return None
    if (
        before == "from"
        and len(tokens) > 1
        and tokens[-2].is_name_word
        and 1950 <= quantity.low <= 2050
        and quantity.low % 100
    ):
        before = "in"  # "the PSA from 2019"
    if _is_date(quantity, before):
        return Token(Kind.DATE, start, quantity.end, text[start : quantity.end])
    if (
        before == "-"
        and tokens[-1].end == start
        and text[start - 2 : start - 1] in (" ", "(", "=", ":", "<", ">")
    ):
        quantity.start = tokens.pop().start
        if quantity.low == quantity.high:
            quantity.low = quantity.high = -quantity.low
        else:
            quantity.low = -quantity.low
    return _quantity_token(quantity, tokens)


def _is_date(quantity: Quantity, before: str) -> bool:
    if quantity.unit:
        return False
    if quantity.over:
        return before in _BEFORE_DATES and quantity.high <= 31
    is_year = 1900 <= quantity.low <= 2299 and quantity.end - quantity.start in (4, 9)
    return is_year and (before in _BEFORE_YEARS or (before == "(" and quantity.low < 2100))


def _quantity_token(quantity: Quantity, tokens: list[Token]) -> Token:
    """Takes in the words of a bound, which are the last tokens."""
    if tokens and tokens[-1].text in _LAST_WORDS_OF_BOUNDS:
        for length in range(min(_LONGEST_BOUND, len(tokens)), 0, -1):
            if op := wording.BOUNDS_BEFORE.get(" ".join(token.text for token in tokens[-length:])):
                if op == ">" and len(tokens) > 1 and tokens[-2].quantity and tokens[-1].text == ">":
                    tokens[-1].text = "to"  # "1.2 > 1.8" is a trend
                else:
                    quantity.op, quantity.start = op, tokens[-length].start
                    del tokens[-length:]
                break
    return Token(Kind.QUANTITY, quantity.start, quantity.end, "", False, None, quantity)
