"""Typed words as the phrase that a store looks for."""

from indexer.terms import LONGEST_PREFIX, SHORTEST_PREFIX, Compare, Slot
from indexer.tokens import forms_of
from indexer.words import WORD
from query_api.language.errors import QueryError
from query_api.language.tree import Words

_ALSO_PLAIN_WORDS = """
    ACE AID AIDS AIN ALL AM AN ARM ART AS AT BE CAP CAT CM DISH FAST FIT GAS GIST HAP HE HELP HIT
    ICE IS IT LAD LAP LEAD MAP MAT ME MEN MG ML MM MR MS NET OR PAD PAN PET PIN POTS RAP SAD SAM SAT TEN TIPS TOP US
"""
CASE_SENSITIVE = frozenset(_ALSO_PLAIN_WORDS.split())
"""Typed in capitals, these abbreviations match only capitals: `MS` is not "Ms" and `ALL` is not "all"."""


def read_words(query: str, start: int, end: int, quoted: bool) -> Words:
    slots, wildcards = [], set()
    for word in WORD.finditer(query, start, end):
        forms = forms_of(word[0])
        if query.startswith("*", word.end(), end) and not WORD.match(query, word.end() + 1, end):
            if not SHORTEST_PREFIX <= len(forms.word) <= LONGEST_PREFIX:
                reason = f"A wildcard needs {SHORTEST_PREFIX} to {LONGEST_PREFIX} letters before the *."
                raise QueryError(reason, query, word.end())
            wildcards.add(word.end())
            slots.append(Slot(Compare.PREFIX, forms.word))
        elif quoted:
            slots.append(Slot(Compare.WORD, forms.word))
        else:
            slots.append(Slot(Compare.STEM, forms.stem, needs_capitals=word[0] in CASE_SENSITIVE))
    for position in range(start, end):
        if query[position] == "*" and position not in wildcards:
            raise QueryError("A * can only end a word, as in cardiomyopath*.", query, position)
    if not slots:
        raise QueryError("There is no word here to search for.", query, start)
    return Words(" ".join(query[start:end].split()), tuple(slots), quoted, start)
