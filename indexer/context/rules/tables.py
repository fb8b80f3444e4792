"""What a table's header says of its rows: a status, an allergen and its reaction, yes or no, and whose."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from chartsift.indexer.context.rules.wording import any_of, read_wording
from chartsift.indexer.text.tags import Axis, Scope

_LISTS = read_wording("tables")
_HEADERS = {name: any_of(patterns) for name, patterns in _LISTS["headers"].items()}
_CELLS = {name: re.compile("|".join(patterns), re.IGNORECASE) for name, patterns in _LISTS["cells"].items()}
_LINE = re.compile(r"^[^\r\n]{1,400}+(?=\r?$)", re.MULTILINE)
_DELIMITED = {mark: re.compile(rf"(?:^|(?<=[{mark}]))[^{mark}]*") for mark in "|\t"}
_ALIGNED = re.compile(r"\S+(?: \S+)*")
_LEADER = re.compile(r"[._…] ?[._…] ?[._…] *([A-Za-z]{1,8})$")  # "Asthma ....... N"
_LEADERS = re.compile(r"[._…]{3} *[A-Za-z]")
_RULE = re.compile(r"[-=+|:_ \t]+")
_IN_HEADERS = int(Axis.NEGATED | Axis.OTHER_PERSON | Axis.ENDED | Axis.ALLERGY | Axis.REACTION)
_LONGEST_HEADER = 30  # characters in a cell
_LONG_CELL = re.compile(rf"\S(?: ?\S){{{_LONGEST_HEADER}}}")


class _Cell(NamedTuple):
    start: int
    end: int
    text: str
    indent: int


_EMPTY = _Cell(0, 0, "", 0)


class Row(NamedTuple):
    """A line of a table. On the axes in `decides`, its scopes are the only ones that hold."""

    start: int
    end: int
    scopes: list[Scope]
    decides: int


def table_rows(text: str) -> Iterator[Row]:
    """The lines of each table whose header bears on context.

    Bars, tabs or runs of spaces divide the cells. A form's line with its answer is a row too.
    """
    header: list[_Cell] = []
    columns: dict[int, str] = {}
    mark, reached, end = "", 0, -1
    for whole in text.split("\n"):
        start, end = end + 1, end + 1 + len(whole)
        if not ((columns or _may_start_rows(whole)) and (line := _LINE.match(text, start))):
            continue
        written = line[0].strip()
        own_mark = "|" if "|" in written else "\t" if "\t" in line[0] else " " if "  " in written else ""
        follows = bool(columns) and line.start() - reached <= len("\r\n")
        reached = line.end()
        if follows and written and _RULE.fullmatch(written):
            continue
        if answered := _answered_row(line):
            columns = {}
            yield answered
            continue
        cells = _cells(line, own_mark) if own_mark else []
        if follows and own_mark == mark:
            yield _row(line, header, columns, _under(header, cells) if mark == " " else cells)
        else:
            header, columns, mark = cells, _columns(cells), own_mark
            if columns:
                yield Row(*line.span(), [], _IN_HEADERS)


def _may_start_rows(line: str) -> bool:
    """Whether it could be a header or a form's line. Prose is ruled out quickly."""
    if "|" in line or "\t" in line or ("  " in line and not _LONG_CELL.search(line)):
        return True
    written = line.rstrip()
    return written[-1:].isalpha() and bool(_LEADER.search(written[-_LONGEST_HEADER:]))


def _answered_row(line: re.Match[str]) -> Row | None:
    """A form's line, on which dots lead from a question to its yes or no."""
    written = line[0].rstrip()
    answer = _LEADER.search(written, max(0, len(written) - _LONGEST_HEADER))
    if not answer or not any(_CELLS[name].fullmatch(answer[1]) for name in ("yes", "no")):
        return None
    denial = Scope(
        int(Axis.NEGATED), line.start() + answer.start(1), line.start() + answer.end(1), *line.span()
    )
    if _LEADERS.search(written, 0, answer.start()):
        return None  # several questions on one line
    return Row(*line.span(), [denial] if _CELLS["no"].fullmatch(answer[1]) else [], int(Axis.NEGATED))


def _cells(line: re.Match[str], mark: str) -> list[_Cell]:
    cells = []
    for match in _DELIMITED.get(mark, _ALIGNED).finditer(line[0]):
        written = match[0].strip()
        start = line.start() + match.end() - len(match[0].lstrip())
        cells.append(_Cell(start, start + len(written), written, match.start()))
    return cells


def _under(header: list[_Cell], cells: list[_Cell]) -> list[_Cell]:
    """Each column's cell, where spaces leave no trace of an empty one."""
    if len(cells) == len(header):
        return cells
    placed = [_EMPTY] * len(header)
    for cell in reversed(cells):
        placed[min(range(len(header)), key=lambda n: abs(header[n].indent - cell.indent))] = cell
    return placed


def _columns(cells: list[_Cell]) -> dict[int, str]:
    """What each column holds, or nothing if these cells are no header."""
    if any(len(cell.text) > _LONGEST_HEADER for cell in cells):
        return {}
    columns = {
        number: name
        for number, cell in enumerate(cells)
        for name, pattern in _HEADERS.items()
        if pattern.fullmatch(cell.text.strip(" *:"))
    }
    names = set(columns.values())
    if "reaction" in names and "allergen" not in names:
        columns = {number: name.replace("agent", "allergen") for number, name in columns.items()}
        names = set(columns.values())
    # "Asthma | Yes | No" and "Status | Final" are rows of a form, and head nothing.
    first = next((number for number, cell in enumerate(cells) if cell.text), 0)
    later = {name for number, name in columns.items() if number > first}
    is_header = (
        {"allergen", "reaction"} <= names
        or ({"yes", "no"} <= names and first in columns)
        or {"patient", "other_person"} <= names
        or bool(later & {"status", "taking", "answer"})
        or ("ended_on" in later and columns.get(first) in ("agent", "item"))
    )
    return columns if is_header else {}


def _row(line: re.Match[str], header: list[_Cell], columns: dict[int, str], cells: list[_Cell]) -> Row:
    filled = [(name, header[n], cells[n]) for n, name in columns.items() if n < len(cells) and cells[n].text]
    names = set(columns.values())
    scopes, decides = [], 0

    def whole(axis: Axis, cue: _Cell) -> Scope:
        return Scope(int(axis), cue.start, cue.end, *line.span())

    def saying(wanted: str, *of: str) -> list[tuple[_Cell, _Cell]]:
        return [
            (title, cell)
            for name, title, cell in filled
            if name in of and _CELLS[wanted].fullmatch(cell.text)
        ]

    if "allergen" in names:
        decides |= Axis.ALLERGY | Axis.REACTION
        for name, title, cell in filled:
            if name in ("allergen", "reaction"):
                axis = Axis.ALLERGY if name == "allergen" else Axis.REACTION
                scopes.append(Scope(int(axis), title.start, title.end, cell.start, cell.end))
    statuses = [
        *(whole(Axis.ENDED, cell) for _, cell in saying("ended", "status") + saying("no", "taking")),
        *(whole(Axis.ONGOING, cell) for _, cell in saying("ongoing", "status") + saying("yes", "taking")),
        *(whole(Axis.ENDED, title) for title, _ in saying("date", "ended_on")),
    ]
    if statuses:
        scopes.append(statuses[0])
        decides |= Axis.ENDED | Axis.ONGOING | Axis.NEGATED
    answers = [
        *(whole(Axis.HISTORICAL, title) for title, _ in saying("yes", "past")),
        *(whole(Axis.OTHER_PERSON, title) for title, _ in saying("yes", "other_person")),
        *(whole(Axis.NEGATED, cell) for _, cell in saying("no", "answer", "patient", "status", "no")),
        *(whole(Axis.NEGATED, title) for title, _ in saying("yes", "no")),
    ]
    affirmed = saying("yes", "answer", "yes", "patient")
    if affirmed or answers:
        scopes += [] if affirmed else answers[:1]
        decides |= Axis.NEGATED
    return Row(*line.span(), scopes, int(decides))
