"""Words whose meaning their neighbours settle: "L" in "L knee", "II" in "stage II", "left" in "he left"."""

import re
from itertools import takewhile

from chartsift.core.stems import stem
from chartsift.indexer.facts.findings.words import keys
from chartsift.indexer.facts.findings.words.lexicon import (
    ADJECTIVE,
    ARTICLE,
    BREAK,
    GRADE,
    IN,
    IS,
    LESION,
    LIGHT,
    LINK,
    NOUN,
    NUMBER,
    PART,
    SIDE,
    SITE,
    SKIP,
    TO,
    WITH,
    WORDS,
)
from chartsift.indexer.facts.findings.words.token import Token
from chartsift.indexer.facts.findings.words.traits import new_token, read_as
from chartsift.terminology.concepts import stems_of

_LEVEL = re.compile(r"[ctl]\d\d?")
_GRADED = frozenset(stems_of("grade stage type class category zone level"))
_NUMERAL = re.compile(r"(\d|i{1,3}|iv|vi{0,3})([a-e]\d?)?|[a-e]")
_ARABIC = dict(zip("i ii iii iv v vi vii viii".split(), "12345678", strict=True))
_ARABIC |= dict(zip("one two three four five".split(), "12345", strict=True))
LETTERED = frozenset(stems_of("hepatitis hep vitamin vit influenza flu hemophilia group protein factor"))
SIDE_LETTERS = {"l": "left", "r": "right", "b": "bilateral"}
_BEFORE_NO_SIDE = frozenset(
    stems_of("he she they we i who patient pt was were been be being then has have had all")
)
_AFTER_NO_SIDE = frozenset(
    stems_of(
        "the a an his her their him them ama against now away after before open intact alone home message"
    )
)
_BEFORE_BACK = frozenset("come came comes go went get got brought put sent call see him them it you".split())
_TWO_SENSES = frozenset(["left", "right", "both", "back", "broke", "broken", "met"])
_GRADED_BY = {keys.abbreviation("ckd"): "stage", keys.abbreviation("nyha"): "class"}
_NOTHING = new_token("", BREAK, 0, 0)


def is_unsettled(folded: str) -> bool:
    return (
        len(folded) == 1
        or folded in _TWO_SENSES
        or folded in ("non", "to")
        or folded in _ARABIC
        or folded.isdigit()
        or bool(_NUMERAL.fullmatch(folded))
    )


def settle(sentence: str, offset: int, tokens: list[Token], at: int) -> None:
    """`offset` is where the sentence starts in its note."""
    token = tokens[at]
    before, after = tokens[at - 1] if at else _NOTHING, tokens[at + 1] if at + 1 < len(tokens) else _NOTHING
    folded = token.folded
    if before.root in _GRADED and _NUMERAL.fullmatch(_ARABIC.get(folded, folded)):
        _grade(before.root, token)
        before.role = token.role
    elif (
        before.keys and before.keys[0] in _GRADED_BY and folded[0] in "12345iv" and _NUMERAL.fullmatch(folded)
    ):
        _grade(word := _GRADED_BY[before.keys[0]], token)  # "CKD 3"
        token.keys += (word,)
    elif folded == "non" and after.role > LINK:
        after.denies = (after.root,)
        read_as(after, "non" + after.root, ADJECTIVE)
        after.start, token.role = token.start, SKIP
    elif len(folded) == 1 and folded.isalpha() and folded.isascii():
        _letter(sentence, offset, before, token, after)
    elif folded in _TWO_SENSES:
        _settle_sense(tokens, at, before, after)
    elif token.role == TO and before.role == after.role and before.role & (GRADE | NUMBER):
        token.role = SKIP
    elif (
        before.end + 1 == token.start
        and folded.isdigit()
        and _LEVEL.fullmatch(before.root)
        and sentence[before.end - offset] == "-"
    ):
        read_as(token, *WORDS[before.root[0] + folded][0])


def _settle_sense(tokens: list[Token], at: int, before: Token, after: Token) -> None:
    token = tokens[at]
    if token.folded == "both":
        token.role = token.role if _is_of_two(tokens[at + 1 : at + 5]) else SKIP
    elif token.folded == "back":
        follows_verb = before.role & (IS | SKIP) or before.folded.endswith(("ed", "ing"))
        is_site = (
            after.role & (LESION | SITE) or token.start <= before.start
        )  # the phrase "low back" starts earlier
        if (follows_verb or before.folded in _BEFORE_BACK) and not is_site:
            token.role = LIGHT
    elif token.folded == "met":
        if not before.role & (SITE | GRADE):  # "a liver met"
            read_as(token, "meet", LIGHT)
    elif token.role == SIDE:
        token.role = LIGHT if _is_no_side(before, after) else SIDE
    elif not any(each.role == SITE for each in tokens[max(0, at - 3) : at + 4]):
        read_as(token, "broken", token.role)  # only a part of the body that is broken has a fracture


def _grade(word: str, numeral: Token) -> None:
    """The keys of "stage IIIa" are stage_3 and stage_3a."""
    match = _NUMERAL.fullmatch(_ARABIC.get(numeral.folded, numeral.folded))
    assert match
    number = _ARABIC.get(match[1], match[1]) or match[0]
    read_as(numeral, f"{word}_{number}{match[2] or ''}", LIGHT if word == "type" else GRADE)
    numeral.keys = (f"{word}_{number}",) if match[2] else ()


def _letter(sentence: str, offset: int, before: Token, token: Token, after: Token) -> None:
    start, end = token.start - offset, token.end - offset
    letter, is_capital = token.folded, sentence[start].isupper()
    if before.root in LETTERED and (is_capital or letter != "a" or after.role & LINK):
        read_as(token, letter, NOUN)
    elif letter in SIDE_LETTERS and token.role == NOUN and before.role != NUMBER:
        stands_alone = sentence[end : end + 1] not in ("/", "-") and sentence[start - 1 : start] != "/"
        if letter == "b" and sentence[end : end + 1] in (".", ")", ":"):
            return  # a specimen's letter
        describes = after.role & (SITE | PART) or (is_capital and letter != "b" and after.role != NUMBER)
        if describes and (stands_alone or after.role & (SITE | PART | SKIP)):
            read_as(token, *WORDS[stem(SIDE_LETTERS[letter])][0])
    elif letter in SIDE_LETTERS and letter != "b" and is_capital and after.role & (SITE | PART):
        read_as(token, *WORDS[SIDE_LETTERS[letter]][0])


def _is_no_side(before: Token, after: Token) -> bool:
    """As in "he left the ward", "the drain was left in place" and "right now"."""
    if after.role & (SITE | PART) or after.folded == "sided":
        return False
    return after.root in _AFTER_NO_SIDE or (
        stem(before.folded) in _BEFORE_NO_SIDE and bool(after.role & (IN | TO | WITH | BREAK | ARTICLE))
    )


def _is_of_two(following: list[Token]) -> bool:
    """As "both" is in "both lower lobes" and "worse in both", and not in "both asthma and eczema"."""
    words = list(takewhile(lambda token: not token.role & LINK, following))
    return not following or any(
        word.role & (SITE | PART) and word.folded.endswith(("s", "ae", "feet", "hila")) for word in words
    )
