"""One stem for a word's inflections and its US and UK spellings. A change here is a change of index format.

General stemmers also merge derivations ("hepatic" with "hepatitis"), which would put wrong patients in a cohort.
"""

import re
from functools import lru_cache

_IRREGULAR_PAIRS = """
    acetabula:acetabulum apices:apex appendices:appendix atria:atrium bacteria:bacterium bitten:bite
    bled:bleed calices:calyx calix:calyx calves:calf calyces:calyx cervices:cervix children:child
    cortices:cortex criteria:criterion disk:disc diverticula:diverticulum does:do drank:drink
    epididymides:epididymis fallen:fall feet:foot fell:fall foramina:foramen ganglia:ganglion gases:gas
    grey:gray
    hila:hilum indices:index irides:iris labra:labrum lenses:lens lumina:lumen mould:mold nares:naris
    ostia:ostium ova:ovum pelves:pelvis phalanges:phalanx phenomena:phenomenon septa:septum
    sequestra:sequestrum sera:serum sputa:sputum swollen:swell teeth:tooth testes:testis tore:tear
    torn:tear varices:varix viscera:viscus women:woman
    akis:aki amis:ami lrtis:lrti mris:mri nstemis:nstemi ppis:ppi ssris:ssri stemis:stemi stis:sti
    artefact:artifact chiaris:chiari corpora:corpus crises:crisis fainted:fainting fanconis:fanconi
    fornices:fornix hydrosalpinges:hydrosalpinx kaposis:kaposi laboured:labored lice:louse
    mycobacteria:mycobacterium parametria:parametrium ptoses:ptosis retinacula:retinaculum stigmata:stigma
    mis:mi pes:pe uris:uri urtis:urti utis:uti
"""
_IRREGULAR = dict(pair.split(":") for pair in _IRREGULAR_PAIRS.split())

# These look inflected, but mean something other than their apparent base.
_WHOLE_WORDS = """
    aids ards burning clubbing crps cupping dressing evening fasting graves hearing lens lining marked mini
    nursing pcos pitting pons pots sids sirs spotting staging stroking tearing wasting
    apls hlhs mods pres pudding vats
    aide confusing fainting labored leading matted ovale paste severe sobbed sobbing straining suds united
"""
_WHOLE = frozenset(_WHOLE_WORDS.split())

_LONGEST_UNINFLECTED = 3


def _rules(*pairs: tuple[str, str]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in pairs]


_PLURALS = _rules(
    ("itides$", "itis"),
    ("thoraces$", "thorax"),
    ("(?<=.)omata$", "oma"),
    ("ae$", "a"),
    ("i$", "us"),
    ("(?<=[^isu])s$", ""),
)
_SPELLINGS = _rules(
    ("[ao]+e(?=.)", "e"),
    ("(?<=..)our(?=$|al$|ation$|less$|abl[ey]$)", "or"),
    ("(?<=[btv])re$", "er"),
    ("(?<=[iy])z(?=e$|ation$|er$)", "s"),
    ("leuc(?=[eo])", "leuk"),
    ("sulph", "sulf"),
)
_ANY_SPELLING = re.compile("[ao]e|our|re$|z|leuc|sulph")
"""Each of the rules needs one of these, and few words have any."""
_VERB_ENDING = re.compile(r"(.*[aeiouy].*?)(?:(?<!e)ed|ing)")
_SHORT_SYLLABLE = re.compile(r"[aeiou][^aeiou]|[^aeiou]+[aeiouy][^aeiouwxy]")
_DOUBLED = re.compile(r"..+([^aeioulszf])\1|.*[aeiou][^aeiou]+[eo]ll")


def _base_of_verb(word: str) -> str:
    ending = _VERB_ENDING.fullmatch(word)
    if not ending:
        return word
    base = ending[1]
    if _DOUBLED.fullmatch(base):
        return base[:-1]
    return (
        base + "e"
        if _SHORT_SYLLABLE.fullmatch(base) or base.endswith(("i", "iz", "yz", "tr", "br"))
        else base
    )


def _without_ending(word: str) -> str:
    """Drop what differs between "biopsy" and "biopsie(s)", or "stenosis", "stenose(s)" and "stenos(ed)"."""
    if len(word) <= _LONGEST_UNINFLECTED:
        return word
    if word.endswith("ie"):
        return word[:-2] + "y"
    if word.endswith("sis") and len(word) > len("asis"):
        return word[:-2]
    # A short word keeps its "e", or "hive" would be "HIV".
    return word[:-1] if word.endswith("e") and not _SHORT_SYLLABLE.fullmatch(word[:-1]) else word


@lru_cache(maxsize=20_000)
def stem(folded: str) -> str:
    """The stem of a word that `indexer.words.fold` has folded."""
    word = _IRREGULAR.get(folded, folded)
    if len(word) <= _LONGEST_UNINFLECTED or word in _WHOLE or not word.isalpha():
        return word
    if word.endswith(("s", "omata", "ae", "i")):
        for pattern, replacement in _PLURALS:
            if pattern.search(word):
                word = pattern.sub(replacement, word)
                break
    word = _IRREGULAR.get(word, word)
    if len(word) <= _LONGEST_UNINFLECTED or word in _WHOLE:
        return word
    if word.endswith(("ed", "ing")):
        word = _base_of_verb(word)
    if _ANY_SPELLING.search(word):
        for pattern, replacement in _SPELLINGS:
            word = pattern.sub(replacement, word)
    return _without_ending(word)
