import random
import re

from chartsift.indexer.facts.scanning import matches_at, sentences_with


def test_matches_at_their_openings_are_those_of_a_full_search():
    chance, pattern = random.Random(1), re.compile("ab+a?|ba")
    for _ in range(300):
        text = "".join(chance.choices("ab ", k=20))
        found = matches_at(pattern, text, ["ab", "b"])
        assert [each.span() for each in found] == [each.span() for each in pattern.finditer(text)]


def test_what_stands_before_the_first_sentence_is_in_none():
    assert sentences_with(["scan", "imag"], "scan Rest. Imaging. Rescan.".lower(), [5, 11, 20]) == {1, 2}
