"""Rows of a CSV or JSON Lines file, each with the line it starts on."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TextIO

from indexer.dates import AmbiguousDateError, DateOrder, order_shown_by, parse_date
from indexer.readers.events import Rejection as Rejection
from ranker.errors import ChartsiftError

MAX_LINE_CHARACTERS = 16_000_000
MAX_ID_CHARACTERS = 256
_LINES_ABOVE_HEADER = 50
_DELIMITERS = ",;\t|"
_NOT_TEXT = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
_ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")
_NO_DATE = {"", "null", "none", "na", "n/a", "nan", "nat", "\\n"}


class UnreadableFileError(ChartsiftError):
    pass


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    """Every column asked for; an absent one is empty."""

    def identifier(self, column: str) -> str:
        value = self.cells[column].strip()
        if not value:
            raise ChartsiftError(f"{column} is missing or empty")
        if len(value) > MAX_ID_CHARACTERS or _CONTROL.search(value):
            raise ChartsiftError(f"{column} is not one line of at most {MAX_ID_CHARACTERS} characters")
        if _ROUNDED_NUMBER.fullmatch(value):
            raise ChartsiftError(f"{column} was rounded by a spreadsheet (like 1.2E+11); export it as text")
        return value


class Table:
    """A file with named columns. Making one checks that it can be read; iterating streams it."""

    def __init__(
        self,
        path: Path,
        required: Sequence[str],
        optional: Sequence[str] = (),
        date_order: DateOrder | None = None,
    ) -> None:
        self.path = path
        self._required = required
        self._columns = {_plain(column): column for column in (*required, *optional)}
        self._date_order = date_order
        if not path.is_file():
            raise UnreadableFileError(f"{path} is not a file. Name a CSV or JSON Lines file.")
        with self._open() as file:
            head = list(islice(self._lines(file), _LINES_ABOVE_HEADER))
        first = next((line.lstrip() for line in head if line.strip()), "")
        is_json = first.startswith("{") or (first and path.suffix.lower() in (".jsonl", ".ndjson"))
        self._header = None if is_json else self._find_header(head)

    def __iter__(self) -> Iterator[Row | Rejection]:
        with self._open() as file:
            lines = self._lines(file)
            for row in self._csv_rows(lines, *self._header) if self._header else self._json_rows(lines):
                if isinstance(row, Row) and any(map(_NOT_TEXT.search, row.cells.values())):
                    yield self.reject(row.line, "the row is not UTF-8; save the file as UTF-8")
                else:
                    yield row

    def reject(self, line: int, reason: str) -> Rejection:
        return Rejection(str(self.path), line, reason)

    def date(self, row: Row) -> str | None:
        """The row's `date` as ISO 8601. The rest of the column settles whether 03/04 is March or April."""
        written = row.cells["date"]
        if written.strip().lower() in _NO_DATE:
            return None
        try:
            return parse_date(written, self._date_order)
        except AmbiguousDateError as error:
            try:
                return parse_date(written, self._order_of_column)
            except AmbiguousDateError:
                raise AmbiguousDateError(f"{error}, or give --date-order dmy or mdy") from None

    @cached_property
    def _order_of_column(self) -> DateOrder | None:
        return order_shown_by(row.cells["date"] for row in self if isinstance(row, Row))

    def _open(self) -> TextIO:
        try:
            return self.path.open(encoding="utf-8-sig", errors="surrogateescape", newline="")
        except OSError as error:
            raise UnreadableFileError(f"{self.path} cannot be read: {error.strerror}.") from None

    def _lines(self, file: TextIO) -> Iterator[str]:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
            if len(line) == MAX_LINE_CHARACTERS:
                raise UnreadableFileError(
                    f"{self.path}, line {number}: over {MAX_LINE_CHARACTERS:,} characters. "
                    "Write one record per line."
                )
            yield line

    def _find_header(self, head: list[str]) -> tuple[int, str, list[str | None]]:
        csv.field_size_limit(MAX_LINE_CHARACTERS)
        missing = list(self._required)
        for number, line in enumerate(head, 1):
            for delimiter in _DELIMITERS:
                cells = next(csv.reader([line], delimiter=delimiter), [])
                names = [self._columns.get(_plain(cell)) for cell in cells]
                absent = [column for column in self._required if column not in names]
                missing = min(missing, absent, key=len)
                if absent:
                    continue
                if twice := [column for column in self._columns.values() if names.count(column) > 1]:
                    raise UnreadableFileError(
                        f"{self.path}, line {number}: two columns are named {twice[0]}."
                    )
                return number, delimiter, names
        raise UnreadableFileError(
            f"{self.path} has no column named {', '.join(missing)}. It must be UTF-8 text: CSV with a header "
            f"row, or JSON Lines (one object per line), with {', '.join(self._required)}."
        )

    def _csv_rows(
        self, lines: Iterator[str], header_line: int, delimiter: str, names: list[str | None]
    ) -> Iterator[Row | Rejection]:
        reader = csv.reader(islice(lines, header_line, None), delimiter=delimiter, strict=True)
        while True:
            line = header_line + reader.line_num + 1
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error:
                last = header_line + reader.line_num
                yield self.reject(line, f"a quotation mark is unclosed or stray; skipped through line {last}")
                continue
            if not any(cell.strip() for cell in cells):
                continue
            if any(names[len(cells) :]) or any(cells[len(names) :]):
                reason = f"{len(cells)} cells under {len(names)} columns; quote cells that hold separators"
                yield self.reject(line, reason)
                continue
            found = {name: cell for name, cell in zip(names, cells, strict=False) if name}
            if not all(_plain(found[column]) == _plain(column) for column in self._required):
                yield self._row(line, found)

    def _json_rows(self, lines: Iterator[str]) -> Iterator[Row | Rejection]:
        for line, written in enumerate(lines, 1):
            if written.strip():
                try:
                    yield self._row(line, self._json_cells(written))
                except ChartsiftError as error:
                    yield self.reject(line, str(error))

    def _json_cells(self, written: str) -> dict[str, str]:
        try:
            record = json.loads(
                written, parse_int=str, parse_float=_whole_number, parse_constant=lambda _: None, strict=False
            )
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise ChartsiftError("the line is not a JSON object; write one whole object per line")
        cells: dict[str, str] = {}
        for key, value in record.items():
            column = self._columns.get(_plain(key))
            if column is None or value is None:
                continue
            if not isinstance(value, str) or column in cells:
                raise ChartsiftError(f"{column} must be one string")
            cells[column] = value
        return cells

    def _row(self, line: int, found: dict[str, str]) -> Row:
        return Row(line, dict.fromkeys(self._columns.values(), "") | found)


def _whole_number(written: str) -> str:
    """A data frame writes the id 7 as 7.0 once its column has a gap."""
    return written.removesuffix(".0")


def _plain(name: str) -> str:
    """One spelling for "Patient ID", "patientId" and "patient_id"."""
    return re.sub(r"[\W_]", "", name[:MAX_ID_CHARACTERS]).lower()
