"""Find the words on either side of a quantity that can name it."""

from dataclasses import dataclass
from typing import NamedTuple

from chartsift.terminology.measurements import wording
from chartsift.terminology.measurements.catalogue import Measurement
from chartsift.terminology.measurements.tokens import Kind, Token, is_adverb

_LONGEST_GAP = 16
_LONGEST_PHRASE = 7
_MOST_PHRASES = 4
_GAP_WORDS = (
    wording.LINKS
    | wording.NEUTRAL
    | wording.CHANGE_VERBS
    | wording.GOALS
    | wording.INSTRUCTIONS
    | wording.REFERENCES - {"n", "rv"}
)
_GAP_MARKS = frozenset((*':=()[],-~≈*|#@↑↓"?\n', "to"))
_ARTICLES = frozenset(("the", "a", "an", "his", "her", "its", "their", "both"))
_IN_NAMES = frozenset("high low peak max maximum maximal minimum lower dilated enlarged thickened".split())
_ADJECTIVES = frozenset("firm hard soft solid round oval".split())
_OF_EARLIER_ASIDES = frozenset(
    "peak peaked max nadir was last initial initially admission admit presentation arrival".split()
)
FARTHEST_NAME = 30
BREAKS = frozenset((",", "and", "or", "but", "\n"))
COPULAS = frozenset("is was were are of : = - ( | to at from measured measures measuring measure ~".split())
BEFORE_NOUNS = frozenset(("length", "percent", "area", "volume", "mass", "angle"))
ATTRIBUTES = wording.SIZES | wording.EXTENTS | wording.GRADES | wording.NEUTRAL


_DEPENDENT = ATTRIBUTES | _IN_NAMES | wording.POSITIONS
_HINGES = wording.PREPOSITIONS | {"of", "to"}
_BEFORE_OWN_VALUE = COPULAS - {"at", "from", "to", "("} | wording.NEUTRAL


@dataclass(slots=True)
class Phrase:
    """The words that stand together before a quantity, and the words between them and what follows.

    `last` is the index of the token that ends it. If that is a quantity or a mark, there are no `words`.
    """

    words: list[Token]
    gap: list[Token]
    between: list[str]
    """The texts of `gap`."""
    last: int


class Subject(NamedTuple):
    """What is measured. `head` is the word that names it, and `words` are all that describe it."""

    head: Token
    words: list[Token]
    measurements: tuple[Measurement, ...] = ()
    continues: bool = False
    """It had a value already, as in a trend."""


def phrases_before(tokens: list[Token], index: int, passed: set[int]) -> list[Phrase]:
    """The nearest phrase, then each that it hangs on: "the right lobe", then "a nodule in".

    `passed` holds the quantities that are no values, which a name reaches across.
    """
    phrases: list[Phrase] = []
    while len(phrases) < _MOST_PHRASES:
        last = index - 1
        while last >= 0 and index - last <= _LONGEST_GAP:
            if tokens[last].text == ")" and (opened := _aside_start(tokens, last)) is not None:
                last = opened
            elif not _is_gap(tokens, last, passed, bool(phrases)):
                break
            last -= 1
        first, gap = _phrase_start(tokens, last), tokens[last + 1 : index]
        words = [token for token in tokens[first : last + 1] if token.kind in (Kind.WORD, Kind.NAME)]
        phrases.append(Phrase(words, gap, [token.text for token in gap], last))
        if not words:
            break
        index = first
        while index and (tokens[index - 1].text in _ARTICLES or index - 1 in passed):
            index -= 1
        is_hinged = index > 0 and tokens[index - 1].text in _HINGES
        if not is_hinged and not _DEPENDENT.issuperset([word.text for word in words]):
            break
    return phrases


def words_after(tokens: list[Token], index: int) -> list[Token]:
    """The words that follow a quantity directly, as in "2 cm sessile polyp" or "5 mm, firm nodule"."""
    words: list[Token] = []
    for at in range(index + 1, min(len(tokens), index + 1 + _LONGEST_PHRASE)):
        token = tokens[at]
        following = tokens[at + 1] if at + 1 < len(tokens) else None
        inside = token.text in _IN_NAMES or (token.text == "/" and words)
        if token.is_name_word and token.text not in wording.GRADES:
            words.append(token)
        elif (token.text in (",", "and") and words and _is_adjective(words[-1].text)) or (
            token.text == "," and not words and index and tokens[index - 1].text in ("a", "an")
        ):
            continue
        elif not (inside and following and following.is_name_word):
            break
    return words


def has_own_value(tokens: list[Token], last: int) -> bool:
    """Whether the phrase that ends at a token is followed by a number of its own."""
    for token in tokens[last + 1 : last + 5]:
        if token.text not in _BEFORE_OWN_VALUE:
            return token.kind == Kind.QUANTITY
    return False


def is_earlier_aside(tokens: list[Token], index: int) -> bool:
    """As the second number of "1.1 (2.6)" and "1.1 (2.6 on admission)" is, and not that of "7.1 (repeat 8.2)"."""
    before = [token.text for token in tokens[max(0, index - 3) : index]]
    after = [token.text for token in tokens[index + 1 : index + 5]]
    if "(" not in before or ")" in before or ")" not in after:
        return False
    words = before[before.index("(") + 1 :] + after[: after.index(")")]
    if words:
        return not _OF_EARLIER_ASIDES.isdisjoint(words)
    own, other = tokens[index].quantity, tokens[index - 2].quantity
    return bool(own and other and own.unit in (None, other.unit))  # in another unit, it is the same value


def _is_adjective(word: str) -> bool:
    return word.endswith(("ed", "ic", "ous", "ar", "ile")) or word in _ADJECTIVES


def _is_gap(tokens: list[Token], at: int, passed: set[int], with_prepositions: bool) -> bool:
    token = tokens[at]
    if token.kind == Kind.WORD:
        if token.text in _GAP_WORDS or (token.text == "with" and at and tokens[at - 1].text == "compared"):
            return True
        if token.text in wording.PREPOSITIONS:
            return (
                with_prepositions
                or tokens[at + 1].kind == Kind.DATE
                or at + 1 in passed
                or _ends_time(tokens, at)
            )
        return is_adverb(token.text) or (len(token.text) == 1 and _follows_value(tokens, at))
    if token.kind == Kind.MARK:
        if token.text == ";" and tokens[at + 1].text in ("now", "currently", "today", "repeat", "it", "hers"):
            return True
        if token.text == ";":  # typed for a colon
            return at > 0 and tokens[at - 1].kind == Kind.NAME and tokens[at + 1].kind == Kind.QUANTITY
        return token.text in _GAP_MARKS or (token.text == "." and tokens[at - 1].kind != Kind.QUANTITY)
    return token.kind in (Kind.DATE, Kind.UNIT) or at in passed


def _aside_start(tokens: list[Token], last: int) -> int | None:
    """Where a remark in brackets opens, unless it is an abbreviation or holds a listed name or a value."""
    for at in range(last - 1, max(-1, last - 9), -1):
        token = tokens[at]
        if token.text == "(":
            return at if last - at > 2 else None
        if token.names or (token.quantity and token.quantity.is_exact):
            break
    return None


def _ends_time(tokens: list[Token], at: int) -> bool:
    """As in "on day 3" or "in the morning", where no word of a name follows the preposition."""
    return tokens[at + 1].kind == Kind.WORD and tokens[at].text in ("on", "in", "over", "during", "after")


def _follows_value(tokens: list[Token], at: int) -> bool:
    """A flag such as "(H)", or the "N" before a normal range."""
    return at > 0 and tokens[at].text in "hln" and tokens[at - 1].text in ("(", "[", ",")


def _phrase_start(tokens: list[Token], last: int) -> int:
    first = last + 1
    while first > 0 and last - first < _LONGEST_PHRASE:
        token = tokens[first - 1]
        if not token.is_name_word:
            joins = token.text in _IN_NAMES or token.text in ("/", "+")
            if token.text == "(":
                joins = last + 1 < len(tokens) and tokens[last + 1].text == ")"
            if not joins or first > last:
                break
        first -= 1
    return first
