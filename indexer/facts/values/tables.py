"""Read pasted tables whose columns are dates or measurements. One result to a line needs no help."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from chartsift.terminology.measurements.reader import Reading, readings_in
from chartsift.terminology.measurements.tokens import DATE, Kind, tokens_of

_LONGEST_LINE = 400
_LINE = re.compile(r"[^\r\n]+")
_DATE = re.compile(
    rf"(?<![\w/.])(?:{DATE}|[0-3]?\d/[0-3]?\d(?![\d/])|(?:19|20)\d\d\b|today\b)(?: \d\d?:?\d\d(?: ?[ap]m)?\b)?"
)
_HAS_COLUMNS = re.compile(r"\t|\||\S {2,}\S.* {2,}\S|\d/\d+ +\d+/\d|-\d\d +\d{4}-")
_CELL = re.compile(r"[^\s|]+(?: [^\s|]+)*")
_RULE = re.compile(r"[\s|:+=_-]*")
_NUMBER = re.compile(
    r"(?<![^\s|:])(?:[<>]=?)?-?\.?\d[\d.,]*(?:/\d+)?%?(?![^\s|*(hl])|(?<!\S)(?:--?|n/a|pending)(?!\S)"
)
_RANGE = re.compile(r"\(?\d[\d.]* ?- ?\d[\d.]*\)?")
_HEADER_WORDS = re.compile(
    r"\b(?:tests?|labs?|components?|results?|values?|dates?|time|units?|ref(?:erence)?|ranges?|rng|latest|normal|name"
    r"|analyte|parameter|vitals?|recent|flag)\b|[\W_]"
)


class Table(NamedTuple):
    """Its readings, each with the offset of its date or -1."""

    start: int
    end: int
    readings: list[tuple[Reading, int]]


class _Cell(NamedTuple):
    start: int
    end: int
    column: float
    """The number of separators before it, or its middle in characters where spaces align the columns."""


def find_tables(text: str) -> Iterator[Table]:
    """`text` is `plain`."""
    lines = [match.span() for match in _LINE.finditer(text)]
    at = 0
    while at < len(lines) - 1:
        header, at = lines[at], at + 1
        if header[1] - header[0] > _LONGEST_LINE or not _HAS_COLUMNS.search(text, *header):
            continue
        if not _has_row_below(text, header, lines[at]):
            continue
        dates, names = _dates_of(text, header), _names_of(text, header)
        readings: list[tuple[Reading, int]] = []
        while (dates or names) and at < len(lines) and lines[at][1] - lines[at][0] <= _LONGEST_LINE:
            line = lines[at]
            row = _dated_row(text, line, dates) if dates else _named_row(text, line, names)
            if text.count("\n", lines[at - 1][1], line[0]) > 1 or not (row or _RULE.fullmatch(text, *line)):
                break
            readings += row
            at += 1
        if readings:
            yield Table(header[0], lines[at - 1][1], readings)


def _has_row_below(text: str, header: tuple[int, int], line: tuple[int, int]) -> bool:
    """A quick test, since two spaces after each full stop make much prose look like columns."""
    is_next = text.count("\n", header[1], line[0]) <= 1 and line[1] - line[0] <= _LONGEST_LINE
    return is_next and bool(_NUMBER.search(text, *line) or _RULE.fullmatch(text, *line))


def _cell(text: str, line: tuple[int, int], start: int, end: int) -> _Cell:
    separators = text.count("|", line[0], start) + text.count("\t", line[0], start)
    return _Cell(start, end, separators * 1000 or (start + end) / 2 - line[0])


def _dates_of(text: str, header: tuple[int, int]) -> list[_Cell]:
    dates = [_cell(text, header, *match.span()) for match in _DATE.finditer(text, *header)]
    rest = _HEADER_WORDS.sub("", _DATE.sub("", text[header[0] : header[1]]))
    return dates if len(rest) <= (12 if len(dates) > 1 else 0) and not re.search(r"\d", rest) else []


def _names_of(text: str, header: tuple[int, int]) -> list[_Cell]:
    cells = [_cell(text, header, *match.span()) for match in _CELL.finditer(text, *header)]
    tokens = tokens_of(text, *header)
    if (
        any(token.quantity for token in tokens)
        or sum(token.kind == Kind.NAME for token in tokens) < min(2, len(cells) - 1)
        or len(cells) < 2
    ):
        return []
    return [cell for cell in cells if _HEADER_WORDS.sub("", text[cell.start : cell.end])]


def _dated_row(text: str, line: tuple[int, int], dates: list[_Cell]) -> list[tuple[Reading, int]]:
    tokens = tokens_of(text, *line)
    first = next((token for token in tokens if token.quantity or token.kind == Kind.DATE), None)
    words = [token for token in tokens if token.is_name_word and first and token.start < first.start]
    if not first or not words or len(words) > 6:
        return []
    units = (token.unit or (token.quantity and token.quantity.unit) for token in tokens)
    unit = next((unit.spelling for unit in units if unit and len(unit.spelling) > 1), "")
    label = (
        words[0].start,
        max(word.end for word in words if word.end <= _end_of_cell(text, words[0].start, line[1])),
    )
    row = _RANGE.sub(lambda match: " " * len(match[0]), text[label[1] : line[1]])
    cells = [_cell(text, line, label[1] + m.start(), label[1] + m.end()) for m in _NUMBER.finditer(row)]
    return [
        (reading, date.start)
        for date, cell in _aligned(dates, cells)
        for reading in _read(text, label, cell, unit)
    ]


def _end_of_cell(text: str, start: int, end: int) -> int:
    cell = _CELL.match(text, start, end)
    return cell.end() if cell else end


def _named_row(text: str, line: tuple[int, int], names: list[_Cell]) -> list[tuple[Reading, int]]:
    date = _DATE.search(text, *line)
    if date and text[line[0] : date.start()].strip(" \t|"):
        date = None
    start = date.end() if date else line[0]
    if len(re.findall("[a-z]{4}", text[start : line[1]])) > len(names):
        return []
    cells = [_cell(text, line, *match.span()) for match in _CELL.finditer(text, start, line[1])]
    if len(cells) < 2 <= len(names):
        cells = [_cell(text, line, *match.span()) for match in _NUMBER.finditer(text, start, line[1])]
    pairs = [(name, cell) for name, cell in _aligned(names, cells) if not text[cell.start].isalpha()]
    return [
        (each, date.start() if date else -1)
        for name, cell in pairs
        for each in _read(text, name[:2], cell, "")
    ]


def _aligned(columns: list[_Cell], cells: list[_Cell]) -> list[tuple[_Cell, _Cell]]:
    """In order if none is missing. Otherwise a cell belongs to the column that it stands under."""
    if len(cells) == len(columns):
        return list(zip(columns, cells, strict=True))
    nearest = ((min(columns, key=lambda column: abs(column.column - cell.column)), cell) for cell in cells)
    return [
        (column, cell)
        for column, cell in nearest
        if abs(column.column - cell.column) <= (column.end - column.start) / 2 + 2
    ]


def _read(text: str, label: tuple[int, int], cell: _Cell, unit: str) -> list[Reading]:
    name, number = text[label[0] : label[1]], text[cell.start : cell.end]
    sentence = f"{name}: {number} {unit}"
    return [
        reading._replace(
            start=cell.start,
            end=cell.end,
            name_start=label[0],
            name_end=label[1],
            head=label[0] + reading.head,
        )
        for reading in readings_in(sentence, 0, len(sentence))
    ]
