"""What a word is. Stored positions depend on this: a change here is a change of index format."""

import re
import unicodedata
from functools import lru_cache

_LETTER_OR_DIGIT = r"(?:[^\W_]|[\u0300-\u036f])"
# "nonsmoker" is two words, like "non-smoker". A decimal and a contraction are one.
WORD = re.compile(
    r"[Nn][Oo][Nn](?=[^\W\d_]{3})(?!(?i:etheless|agenarian))"
    rf"|[^\W_]{_LETTER_OR_DIGIT}*(?:(?:(?<=\d)\.(?=\d)|['’](?=[^\W\d_])){_LETTER_OR_DIGIT}+)*"
)


def find_words(text: str, start: int = 0, end: int | None = None) -> list[tuple[int, int]]:
    """The offsets of each word in `text[start:end]`."""
    return [match.span() for match in WORD.finditer(text, start, len(text) if end is None else end)]


@lru_cache(maxsize=20_000)
def fold(word: str) -> str:
    """The word without case, accents or apostrophes. Never empty."""
    if word.isascii() and word.isalnum():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word).casefold()
    return "".join(letter for letter in letters if letter.isalnum() or letter in ".⁄") or "."
