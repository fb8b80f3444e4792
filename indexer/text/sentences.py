"""Split a note into sentences, with exact offsets into its text."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from string import ascii_lowercase
from typing import NamedTuple

from chartsift.core.errors import ChartsiftError
from chartsift.core.words import WORD
from chartsift.indexer.text.sections import Heading

LONGEST_SENTENCE = 2000  # characters; text with no boundary for longer is cut between words

Splitter = Callable[[str], Iterable[int]]


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


_NEVER_LAST = _words("dr drs mrs prof vs e.g eg i.e ie approx cf fig figs incl esp viz")
_TITLES = _words("mr ms st")  # in capitals, these are more often findings
_BEFORE_NAMES = _words("p.o i.v i.m s.c s.l h.o r.o s.p c.o y.o pt hx neg pos poss prob prev susp abd lt rt")
_ABBREVIATIONS = _words(
    """cc mg mcg ml cm mm kg gm lb lbs oz meq min mins hr hrs sec wk wks mo mos yr yrs yo tab tabs cap caps
    etc al inc jr sr sp spp fx dx tx sx rx appt dept temp resp max avg bilat ant post lat med meds sig fam
    bid tid qid qd qhs prn po iv jan feb mar apr jun jul aug sep sept oct nov dec wt ht vol ref ca"""
)
_SHORTENED = _NEVER_LAST | _TITLES | _BEFORE_NAMES | _ABBREVIATIONS | frozenset(ascii_lowercase)
_OPENERS = _words(
    """the he she they we i it this there these his her no not patient pt a an on in at denies there's
    after however if otherwise mild moderate severe small normal negative has was will plan"""
)
_UNFINISHED = _words(
    """the an of and or nor with without for to in on at by from as than that which any is are was were be
    been has have had no not denies denied denying his her their but if versus vs including include includes
    possible probable likely may might could cannot shows show showed reveals revealed represent suggest"""
)
_SPECIES = _words("coli diff difficile pylori aureus flu influenzae pneumoniae albicans")
_CONTINUING = _words("and or nor of with without is are was were to which that than versus vs but")

_BOUNDARY = re.compile(
    r"[.!?\r\n\f\u2028\u2029•](?:(?<=[.!?])[.!?]{0,20}[)\]\"'”’]{0,3}(?:\s+|(?<=[a-z]{3}\.)(?=[A-Z][A-Za-z]))"
    r"|(?<![.!?])\s*)"
)
_BREAK = re.compile(r"\r\n|[\r\n\u2028]")
BULLET = re.compile(
    r"[•◦▪●·☐☑☒✓✗>]|[-–—*+](?!ve\b|\d|/)|\(?(?:\d{1,2}|[a-hA-H])\)|\d{1,2}\.(?!\d)|[a-b]\.\s|#|\[[ xX+-]?\]|\([ xX+-]\)"
)
_LABEL = re.compile(r"[^\W_][^\r\n:.,;]{0,45}(?::(?!\d\d)|\?[ \t]*(?i:yes|no|y|n)\b)")
_LETTERED = re.compile(
    r"(?i:\d ?[°º]?|\b(?:vitamin|vit|hepatitis|hep|influenza|flu|type|group|grade|stage|class|factor|protein|and|or) )"
    r"[A-Z]\Z"
)
_LAST_WORD = re.compile(r"[\w./]*$")
_NEXT_WORD = re.compile(r"[\w']*")
_ANSWER = re.compile(
    r"(?i:yes|no|none|nil|never|denie[sd]|negative|unknown|unsure|y|n)[ \t]*(?:[\r\n.,;(-]|$)"
)
_ANSWERED = re.compile(r"[:?=-]\s*(?i:yes|no|none|nil|never|denies|denied|negative|y|n)$")
_REST_OF_LINE = re.compile(r"[^\r\n]{0,200}")
_FULL_LINE = 45  # no text is wrapped much narrower than this


class Sentence(NamedTuple):
    start: int
    end: int
    section: str


def sentence_number(sentences: Sequence[Sentence], offset: int) -> int:
    """Of the last sentence that starts at or before the offset."""
    return bisect_right(sentences, offset, key=lambda sentence: sentence.start) - 1


def split_sentences(text: str, headings: Sequence[Heading], splitter: Splitter) -> list[Sentence]:
    """Ordered, trimmed sentences that cut no word and cover every word. A heading always starts one."""
    starts = [_with_decoration(text, heading.start) for heading in headings]
    cuts = {0, len(text), *starts, *splitter(text)}
    for heading, start in zip(headings, starts, strict=True):
        cuts.difference_update(range(start + 1, heading.end))
        rest = _REST_OF_LINE.match(text, heading.end)
        if rest and not WORD.search(rest[0]):
            cuts.add(rest.end())
    sentences = []
    section, opening = "", {start: heading.section for start, heading in zip(starts, headings, strict=True)}
    for start, end in pairwise(_capped(text, sorted(cuts))):
        section = opening.get(start, section)
        piece = text[start:end].rstrip()
        if piece[:1].isalnum():
            sentences.append(Sentence(start, start + len(piece), section))
        elif WORD.search(piece):
            sentences.append(Sentence(start + len(piece) - len(piece.lstrip()), start + len(piece), section))
    return sentences


def clinical_boundaries(text: str) -> Iterator[int]:
    """The offsets at which a new sentence starts."""
    start = 0
    for match in _BOUNDARY.finditer(text):
        mark, (at, after) = match[0], match.span()
        word = text[text.rfind(" ", at - 16 if at > 16 else 0, at) + 1 or at : at]
        if (
            mark[0] == "."
            and word.isalpha()
            and word.lower() not in _SHORTENED
            and text[after : after + 1].isupper()
        ):
            ends = True  # most stops, decided quickly
        elif mark[0] == "•":
            ends, after = True, at
        elif len(_BREAK.findall(mark)) > 1 or "\f" in mark or "\u2029" in mark:
            ends = True
        elif mark[0] in ".!?":
            ends = _stop_ends(text, start, at, after)
        else:
            ends = _line_ends(text, start, at, after)
        if ends:
            start = after
            yield after


def splitter_named(spacy_model: str | None) -> Splitter:
    return _spacy_boundaries(spacy_model) if spacy_model else clinical_boundaries


@cache
def _spacy_boundaries(model: str) -> Splitter:
    """A splitter made of a spaCy pipeline, given by name or folder."""
    try:
        import spacy

        pipeline = spacy.load(model)
    except ImportError as error:
        raise ChartsiftError("This profile splits sentences with spaCy: run `pip install spacy`.") from error
    except OSError as error:
        raise ChartsiftError(
            f"Cannot load the spaCy model {model}. Install it, or give its folder."
        ) from error

    def boundaries(text: str) -> Iterator[int]:
        inside_words = {at for word in WORD.finditer(text) for at in range(word.start() + 1, word.end())}
        for offset in range(0, len(text), pipeline.max_length):
            doc = pipeline(text[offset : offset + pipeline.max_length])
            if not doc.has_annotation("SENT_START"):
                raise ChartsiftError(f"The spaCy model {model} splits no sentences. Add a sentencizer to it.")
            starts = (offset + sentence.start_char for sentence in doc.sents)
            yield from (start for start in starts if start not in inside_words)

    return boundaries


def _stop_ends(text: str, start: int, at: int, after: int) -> bool:
    gap = text[at:after]
    new_line = "\n" in gap or "\r" in gap
    if new_line and (BULLET.match(text, after) or _LABEL.match(text, after)):
        return True
    following = _matched(_NEXT_WORD.match(text, after, after + 30))
    if gap[0] == "?":
        # Before a word it is a hedge ("? PE"), and a form's question belongs with its answer.
        asks = text[at - 1 : at].isalnum() and (following[:1].isupper() or new_line)
        return (asks or new_line) and not _ANSWER.match(text, after)
    written = _matched(_LAST_WORD.search(text, max(start, at - 12), at)).rpartition("/")[2]
    word = written.lower()
    if word.isdigit() and len(word) < 3:
        before = text[max(start, at - 40) : at - len(word)].rstrip()
        return bool(before) and not before.endswith(":")  # else it numbers a list item
    if word in _NEVER_LAST or (word == "no" and following.isdigit() and text[after + 1 : after + 2] != "."):
        return False
    opener = following[:1].isupper() and following.lower() in _OPENERS
    if word in _TITLES:
        return opener and len(following) > 1 if written.istitle() or following.isupper() else True
    if following.istitle() and len(following) > 1 and _LETTERED.search(text, max(start, at - 12), at):
        return following.lower() not in _SPECIES  # "36.7 C." and "hepatitis B." hold no initial
    if word in _BEFORE_NAMES or (len(word) == 1 and word.isalpha()):
        return at - start > len(word) and (opener or (following[:1].isupper() and len(gap) > 2))
    if word in _ABBREVIATIONS or ("." in word and word.replace(".", "").isalpha()):
        return opener or (following.istitle() and text[after + 1 : after + 2] != ".") or _is_item(text, after)
    return following not in ("of", "and", "or")


def _line_ends(text: str, start: int, at: int, after: int) -> bool:
    line = _BREAK.split(text[max(0, at - 200) : at])[-1].strip()
    following = _matched(_NEXT_WORD.match(text, after, after + 30))
    if _is_item(text, after) or _ANSWERED.search(line[-12:]):
        return True
    labelled = _LABEL.match(text, after)
    if labelled and (not following.islower() or ":" in line):
        return True
    last = _matched(_LAST_WORD.search(line[-12:]))
    if line.endswith((",", "/", "(", "&")) or last.lower() in _UNFINISHED or following in _CONTINUING:
        return False
    if line.endswith(":"):
        return True
    rest = _matched(_REST_OF_LINE.match(text, after)).rstrip()
    punctuated = "." in rest or "," in rest
    if following.islower():
        return not (len(line) >= _FULL_LINE or punctuated or at - start > len(line) + 2)
    if following.istitle() and following.isalpha():
        return True
    if following.lower() in _OPENERS and following.lower() not in ("the", "in", "on", "at", "a", "was"):
        return True
    in_capitals = line.isupper() and rest.isupper()
    return not (len(line) >= _FULL_LINE or (in_capitals and (punctuated or following.lower() in _CONTINUING)))


def _is_item(text: str, at: int) -> bool:
    return bool(BULLET.match(text, at))


def _matched(match: re.Match[str] | None) -> str:
    return match[0] if match else ""


def _with_decoration(text: str, start: int) -> int:
    """A heading's sentence takes in the number or marks before it on its line."""
    if text[start - 1 : start] == "\n":
        return start
    before = _BREAK.split(text[max(0, start - 12) : start])
    opens_line = len(before) > 1 or start <= 12
    return start - len(before[-1]) if opens_line and not re.search("[a-zA-HJ-UWYZ]", before[-1]) else start


def _capped(text: str, cuts: list[int]) -> list[int]:
    """The cuts, with more between the words of any stretch that is too long."""
    more = []
    for start, end in [(start, end) for start, end in pairwise(cuts) if end - start > LONGEST_SENTENCE]:
        for word in WORD.finditer(text, start, end):
            if word.end() - start > LONGEST_SENTENCE and word.start() > start:
                start = word.start()
                more.append(start)
    return sorted(cuts + more)
