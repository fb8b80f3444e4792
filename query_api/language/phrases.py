"""Typed words as the phrase that a store looks for."""

from indexer.stems import stem
from indexer.terms import LONGEST_PREFIX, SHORTEST_PREFIX, Compare, Phrase, Slot
from indexer.tokens import forms_of
from indexer.words import WORD
from query_api.language.errors import QueryError
from query_api.language.tree import Words

_ALSO_PLAIN_WORDS = """
    ace aid aids all am an arm art as at be cap cat cm dish fast fit gas gist hap he help hit ice is it lad lap
    lead map mat me men mg ml mm mr ms net or pad pan pet pin pots rap sad sam sat ten tips top us
    add age ain boo dress gave hrs mash mods odd pea peg pop tab tee vats
"""
ALSO_PLAIN_WORDS = frozenset(map(stem, _ALSO_PLAIN_WORDS.split()))


def read_words(query: str, start: int, end: int, quoted: bool) -> Words:
    stars = {position for position in range(start, end) if query[position] == "*"}
    for word in WORD.finditer(query, start, end):
        if word.end() in stars and not WORD.match(query, word.end() + 1, end):
            if not SHORTEST_PREFIX <= len(forms_of(word[0]).word) <= LONGEST_PREFIX:
                reason = f"A wildcard needs {SHORTEST_PREFIX} to {LONGEST_PREFIX} letters before the *."
                raise QueryError(reason, query, word.end())
            stars.remove(word.end())
    if stars:
        raise QueryError("A * can only end a word, as in cardiomyopath*.", query, min(stars))
    phrase = phrase_of(query[start:end], quoted)
    if not phrase:
        raise QueryError("There is no word here to search for.", query, start)
    return Words(" ".join(query[start:end].split()), phrase, quoted, start)


def phrase_of(text: str, quoted: bool = False) -> Phrase:
    words = list(WORD.finditer(text))
    return tuple(_slot(word[0], text.startswith("*", word.end()), quoted, len(words) == 1) for word in words)


def _slot(written: str, is_wildcard: bool, quoted: bool, is_alone: bool) -> Slot:
    forms = forms_of(written)
    if is_wildcard or quoted:
        return Slot(Compare.PREFIX if is_wildcard else Compare.WORD, forms.word)
    # Alone, `MS` must not find "Ms", nor `ALL` "all".
    needs_capitals = is_alone and forms.capitals and (len(forms.stem) == 2 or forms.stem in ALSO_PLAIN_WORDS)
    return Slot(Compare.STEM, forms.stem, needs_capitals)
