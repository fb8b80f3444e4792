from itertools import pairwise

from chartsift.ranker.models.features import Vocabulary

ENTRIES = [
    "chest",
    "pain",
    "chest pain",
    "pain chest",
    ",",
    "pain ,",
    "#<zz>",
    "zz pain",
    "MI",
    "anemia",
    ", anemia",
]


def test_rows_follow_the_text_and_no_pair_spans_two_texts():
    rows, bounds = Vocabulary(ENTRIES).bags(["Chest pain", "chest", "", "MI: zz pain,", "MI", "Hgb 7"])
    assert [[ENTRIES[row] for row in rows[start:end]] for start, end in pairwise(bounds)] == [
        ["chest", "pain", "chest pain"],
        ["chest"],
        [],
        ["#<zz>", "pain", "zz pain", ",", "pain ,", "MI"],
        [],
        [",", "anemia", ", anemia"],
    ]
