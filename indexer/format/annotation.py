"""The parts of a note's annotation: its layout of sentences and scopes, its facts, its summary and its stem codes."""

import json
import struct
import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import repeat
from typing import TypeVar

from chartsift.indexer.format.columns import Columns, pack_columns, unpack_columns
from chartsift.indexer.format.packed_facts import NO_FACTS, facts_of_format_2
from chartsift.indexer.text.sentences import Sentence
from chartsift.indexer.text.tags import Scope

_LENGTH = struct.Struct("<I")
# The length of all between it and the stem codes, a format, and the lengths of the layout and of the facts.
_HEADER = struct.Struct("<IBII")
_FORMAT = 3  # in its place, formats 1 and 2 have zlib's first byte

_Record = TypeVar("_Record", Sentence, Scope)


def pack_layout(sentences: Sequence[Sentence], scopes: Sequence[Scope], date_order: str | None) -> bytes:
    """Offsets are stored as steps from a nearby one."""
    names: dict[str, int] = {}
    gaps, lengths, sections, at = [], [], [], 0
    for start, end, section in sentences:
        gaps.append(start - at)
        lengths.append(end - start)
        sections.append(names.setdefault(section, len(names)))
        at = end
    rows: list[int] = []
    for axis, cue_start, cue_end, start, end, is_section in scopes:
        rows += axis, cue_start, cue_end - cue_start, start - cue_start, end - cue_start, is_section
    return pack_columns([gaps, lengths, sections, rows], (list(names), date_order))


def joined(layout: bytes, facts: bytes, summary: bytes, stem_codes: bytes) -> bytes:
    length = _HEADER.size - _LENGTH.size + len(layout) + len(facts) + len(summary)
    return _HEADER.pack(length, _FORMAT, len(layout), len(facts)) + layout + facts + summary + stem_codes


def stem_codes_of(annotation: bytes) -> bytes:
    return annotation[_LENGTH.size + _LENGTH.unpack_from(annotation)[0] :]


class Parts:
    def __init__(self, annotation: bytes) -> None:
        length, _, layout, facts = _HEADER.unpack_from(annotation)
        layout_end = _HEADER.size + layout
        self._packed_layout = annotation[_HEADER.size : layout_end]
        self._facts = annotation[layout_end : layout_end + facts]
        self.summary = annotation[layout_end + facts : _LENGTH.size + length]

    def sentences(self) -> list[Sentence]:
        (gaps, lengths, sections, _), (names, _) = self._layout
        found, end = [], 0
        for gap, length, section in zip(gaps, lengths, sections, strict=True):
            found.append((end + gap, end := end + gap + length, names[section]))
        return _records(Sentence, found)

    def scopes(self) -> list[Scope]:
        numbers = iter(self._layout[0][3])
        rows = zip(*[numbers] * len(Scope._fields), strict=True)
        return _records(
            Scope,
            [
                (axis, cue, cue + cue_end, cue + start, cue + end, bool(is_section))
                for axis, cue, cue_end, start, end, is_section in rows
            ],
        )

    def date_order(self) -> str | None:
        order: str | None = self._layout[1][1]
        return order

    def facts(self) -> Columns:
        return unpack_columns(self._facts) if self._facts else NO_FACTS

    @cached_property
    def _layout(self) -> Columns:
        return unpack_columns(self._packed_layout)


class EarlierParts:
    """Formats 1 and 2: compressed lines of JSON. In format 2 the facts follow, then the summary and its length."""

    def __init__(self, annotation: bytes) -> None:
        reader = zlib.decompressobj()
        packed = annotation[_LENGTH.size : _LENGTH.size + _LENGTH.unpack_from(annotation)[0]]
        self._lines = reader.decompress(packed).decode().split("\n")
        self._facts = reader.unused_data
        end = len(self._facts) - _LENGTH.size
        self.summary = self._facts and self._facts[end - _LENGTH.unpack_from(self._facts, end)[0] : end]

    def sentences(self) -> list[Sentence]:
        return _records(Sentence, json.loads(self._lines[0]))

    def scopes(self) -> list[Scope]:
        return _records(Scope, json.loads(self._lines[1]))

    def date_order(self) -> str | None:
        return self._lines[2] if self._lines[2:] else None

    def facts(self) -> Columns:
        return facts_of_format_2(self._facts) if self._facts else NO_FACTS


def parts_of(annotation: bytes) -> Parts | EarlierParts:
    return Parts(annotation) if annotation[_LENGTH.size] == _FORMAT else EarlierParts(annotation)


def _records(kind: type[_Record], rows: Iterable[Sequence[object]]) -> list[_Record]:
    """What `kind._make` does, at a third of the cost."""
    return list(map(tuple.__new__, repeat(kind), rows))
