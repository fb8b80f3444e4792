"""Annotations as stored indexes hold them."""

import math

import pytest

from chartsift.core.dates import DateOrder
from chartsift.indexer.facts.findings.records import FindingWord
from chartsift.indexer.facts.records import Fact, Quantity, StatedDate
from chartsift.indexer.facts.summary.records import StoredSummary
from chartsift.indexer.format.notes import Note, StoredNote, pack_annotation
from chartsift.indexer.text.sentences import Sentence
from chartsift.indexer.text.tags import Scope

NOTE = Note("n", "p", "No left knee pain since 2010. Colon polyps, Hb >9.", date_order=next(iter(DateOrder)))
SENTENCES = [Sentence(0, 29, ""), Sentence(30, 50, "findings")]
SCOPES = [Scope(1, 0, 2, 3, 17), Scope(256, 30, 35, 8, 50, True)]
KNEE = FindingWord(3, 7, ()), FindingWord(8, 12, ("at_kne", "kne")), FindingWord(13, 17, ("pain", "c_x"))
POLYP = FindingWord(30, 35, ("colon",)), FindingWord(36, 42, ("polyp",))
FACTS = [
    Fact(0, 8, 12, KNEE, frozenset(["at_kne", "kne", "pain", "side_left"]), 1, "left", "x", True),
    Fact(
        0,
        13,
        17,
        KNEE[2:],
        frozenset(["pain", "c_x"]),
        0,
        stated_date=StatedDate(733773, 734137, 18, 28, True),
    ),
    Fact(1, 36, 42, POLYP, frozenset(["colon", "polyp"]), 256, is_undated=True),
    Fact(
        1,
        44,
        46,
        (),
        frozenset(["vm_hb"]),
        0,
        quantity=Quantity(9, math.inf, 9, math.inf, None, "", "Hb", 47, 49),
    ),
]
SUMMARY = StoredSummary([], [], [], [30, 50, "findings", 30, 35, 0])
CODES = b"\0\0ab"
FORMAT_2 = bytes.fromhex(
    "2b010000789c8b8e36d031b2d451528ad5893636d03135d0514acbcc4bc9cc4b2f568a8de58a8e36d4012ad031d63134d749"
    "4bcc294e05aa333235d301aa3536d5b1006928292a4d052a4dc9ad040009c014aa789c854ed10ac2300cfc9592e713d6b55b"
    "b73fd06f28654ced7058fbe03a992f7ebbb113f141b081e42eb94b6a6d8102128583555ccb8c987358ada16bf7e665557f54"
    "121b0dc988396b7254a81de821fad49da387c0a15bd62408c415d378f45df0431242dc2edd694fb0965e0d162c84749d3d86"
    "3e4c1e710e21273e40b4d275b2666b943246c1282d95816c5036d9ef7ebbf2ea7f4b73c3b6d8c5618c63bae30be6199b68cb"
    "bfd606ba75fc9ebcab5e31789c8b8e8ed5812263031d53031da5b4ccbc94ccbcf462251da080b1a98e416c2c00c9a20a5226"
    "00000000006162"
)
FORMAT_3 = bytes.fromhex(
    "1f0100000341000000af0000008a36d28936d2014143a3589de86825251da5b4ccbc94ccbcf462a5581da594dc4aa5d8582e"
    "c018186545181819199898051918e4585f893032200120e73f0303004c8dcd0ac3201084ef7d0ad9a3cc2189129337689f41"
    "44fa63a8603db4a6a46fdf3545e82e2cc3f0cd8e1d6035da8e181d2c8973f11252485cfdd6ae9004da8410046b892dbce22d"
    "f8149642e8404d74f5c3ee3068943246c128dd2b837ec230a13cd7e07ed8fbe1ef17c6349773f31eb3334e798939960ffe64"
    "5e53aa001d39a00df4ecea1cbe6360606460666402928cff1919181858599858981919fff032b200012b1b0302fc07a945b0"
    "210000789c8b8e8ed5812263031d53031da5b4ccbc94ccbcf462251da080b1a98e416c2c00c9a20a5200006162"
)


@pytest.mark.parametrize(
    "annotation",
    [FORMAT_2, FORMAT_3, pack_annotation(NOTE, SENTENCES, SCOPES, FACTS, CODES, SUMMARY)],
    ids=["format 2", "format 3", "as written now"],
)
def test_an_annotation_is_read_whole(annotation):
    stored = StoredNote(Note("n", "p", NOTE.text), annotation)
    assert (stored.sentences, stored.scopes, list(stored.facts)) == (SENTENCES, SCOPES, FACTS)
    assert (stored.summary, stored.stem_codes, stored.as_loaded) == (SUMMARY, CODES, NOTE)
    assert stored.facts.with_any_key({"c_x", "polyp", "vm_hb"}) == FACTS[1:]


def test_offsets_in_a_very_long_note_are_kept():
    sentences, scopes = [Sentence(3_000_000, 3_000_009, "")], [Scope(1, 3_000_000, 3_000_002, 5, 40_000)]
    stored = StoredNote(NOTE, pack_annotation(NOTE, sentences, scopes, [], CODES))
    assert (stored.sentences, stored.scopes, list(stored.facts)) == (sentences, scopes, [])
