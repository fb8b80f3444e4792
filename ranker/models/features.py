"""Which rows of the compact encoder's table a text adds up: its words, word pairs and word fragments."""

import re
import unicodedata
from array import array
from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from chartsift.core.memo import Memo
from chartsift.ranker.models.format1_measurements import findings_in
from chartsift.ranker.models.manifest import FORMAT
from chartsift.terminology.measurements.abnormal import may_be_abnormal, place_in_name
from chartsift.terminology.measurements.reader import abnormality, read_measurements

FRAGMENT_LETTERS = 4
_WORD = re.compile(r"[^\W\d_][^\W_]*|\d+(?:,\d{3})*(?:\.\d+)?|[.,;]")
_ACCENT = re.compile("[\u0300-\u036f]")
_BRITISH_DIGRAPH = re.compile("[ao]e(?=[a-z]{2})")
_CAPITALS = re.compile(r"\b[A-Z]{2,5}\b")
_POSSESSIVE = re.compile(r"['’]s\b")
_STOPS = (".", ",", ";", ":", ")")
_NO_PAIR = -1
_BETWEEN_TEXTS = array("i", [_NO_PAIR]).tobytes()


def words_of(text: str) -> list[str]:
    """Words, numbers and stops, without letter case, accents or the British "ae" and "oe"."""
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return _WORD.findall(_BRITISH_DIGRAPH.sub("e", _POSSESSIVE.sub("", text.lower())))


def abnormal_words(text: str) -> list[str]:
    """ "anemia" for "Hgb 7.2"."""
    return list(dict.fromkeys(filter(None, map(abnormality, read_measurements(text)))))


def fragments_of(word: str) -> list[str]:
    """What stands in for a word that has no row. A number stands for no more than being one."""
    if word[0].isdecimal():
        return ["#0"]
    marked = f"<{word}>"
    starts = range(max(1, len(marked) - FRAGMENT_LETTERS + 1))
    return [f"#{marked[start : start + FRAGMENT_LETTERS]}" for start in starts]


class Vocabulary:
    """Texts are looked up by run, which is what stands between two spaces.

    A run is kept as codes: for each word its own rows, and then a negative number that names the word. That is
    replaced by the row of the pair that the word ends, or else dropped.
    """

    def __init__(self, entries: Sequence[str], version: int = FORMAT) -> None:
        """Each entry names a row: `word`, `two words`, `#frag`, or `ALL` for what only capitals abbreviate."""
        self.entries, self.version = entries, version
        self._rows = {entry: row for row, entry in enumerate(entries) if " " not in entry}
        pairs = [row for row, entry in enumerate(entries) if " " in entry and entry.count(" ") == 1]
        words = " ".join(map(entries.__getitem__, pairs)).split(" ") if pairs else []
        self._word_codes = dict(zip(words, count(_NO_PAIR - 1, -1)))
        codes = np.fromiter(map(self._word_codes.__getitem__, words), np.int64)
        keys = np.append(_pair_keys(codes[::2], codes[1::2]), 0)  # the last is above any that is asked for
        order = keys.argsort()
        self._pair_keys = keys[order]
        self._pair_rows = np.array([*pairs, _NO_PAIR], np.intp)[order]
        self._runs = Memo(self._read_run)

    def rows(self, text: str) -> list[int]:
        rows: list[int] = self.bags([text])[0].tolist()
        return rows

    def bags(self, texts: Sequence[str]) -> tuple[NDArray[np.intp], list[int]]:
        """The rows of all the texts, and the bounds between which each text's lie."""
        packed = list(map(self._codes_of, texts))
        codes = np.frombuffer(b"".join(packed), np.intc).astype(np.intp)
        places = np.flatnonzero(codes < 0)
        words = codes[places]
        keys = _pair_keys(words[:-1], words[1:])
        found = self._pair_keys.searchsorted(keys)
        codes[places[1:]] = np.where(self._pair_keys[found] == keys, self._pair_rows[found], _NO_PAIR)
        kept = np.flatnonzero(codes >= 0)
        bounds = np.cumsum([0, *map(len, packed)]) // len(_BETWEEN_TEXTS)
        return codes[kept], kept.searchsorted(bounds).tolist()

    def _codes_of(self, text: str) -> bytes:
        """For its words, and then for words for its abnormal values, since a table cannot compare numbers."""
        words, capitals, places = zip(*map(self._runs.__getitem__, text.split() or [""]), strict=True)
        added = b""
        if self.version == 1:
            added = self._packed(findings_in(words_of(text)))
        elif may_be_abnormal(places) and (said := abnormal_words(text)):
            added = self._packed(words_of(f", {', '.join(said)}"))
        return b"".join((_BETWEEN_TEXTS, *words, added, *(() if text.isupper() else capitals)))

    def _read_run(self, run: str) -> tuple[bytes, bytes, int]:
        if run[-1:] in _STOPS and run[:-1].isalnum():
            words, in_capitals, place = self._runs[run[:-1]]
            return words + self._runs[run[-1]][0], in_capitals, place
        capitals = [self._rows[word] for word in _CAPITALS.findall(run) if word in self._rows]
        return self._packed(words_of(run)), array("i", capitals).tobytes(), place_in_name(run)

    def _packed(self, words: list[str]) -> bytes:
        known, codes = self._rows, array("i")
        for word in words:
            if word in known:
                codes.append(known[word])
            else:
                codes.extend([known[fragment] for fragment in fragments_of(word) if fragment in known])
            codes.append(self._word_codes.get(word, _NO_PAIR))
        return codes.tobytes()


def _pair_keys(firsts: NDArray[np.int64], seconds: NDArray[np.int64]) -> NDArray[np.int64]:
    return (firsts << 32) + seconds
