"""Dated diagnosis codes, kept in their own SQLite file in the workspace whichever store holds the notes."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from indexer.dates import DateOrder
from indexer.folder import PRIVATE_FILE, WorkspaceFolder
from indexer.loading import LISTED_REJECTIONS
from indexer.readers.table import Rejection, Row, Table
from ranker.code_shapes import Code, System, readings
from ranker.errors import ChartsiftError
from ranker.icd import likeliest, to_icd10
from ranker.instances import Diagnosis

CODES_FORMAT = 1
LISTED_UNMAPPED = 20
_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS codes (
        patient_id TEXT, date TEXT, system TEXT, code TEXT, PRIMARY KEY (patient_id, date, system, code)
    ) WITHOUT ROWID;
    PRAGMA user_version = {CODES_FORMAT};
    COMMIT;
    PRAGMA journal_mode = WAL;
"""
_SYSTEM_NAME = re.compile(r"(?:http://hl7\.org/fhir/sid/)?(?:icd)?[-_ ]?(0?9|10)(?:\.0)?[-_ ]?(?:cm)?")


@dataclass
class CodesReport:
    added: int = 0
    unchanged: int = 0
    rejected: int = 0
    unmapped: int = 0
    """Rows that were loaded, but whose code leads to nothing in ICD-10-CM. Training leaves them out."""
    commonest_unmapped: dict[str, int] = field(default_factory=dict)
    rejections: list[Rejection] = field(default_factory=list)
    """The first thousand."""


class CodeBook:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._path = workspace / "codes.sqlite"

    def load(
        self,
        paths: Iterable[Path],
        system: System | None = None,
        date_order: DateOrder | None = None,
        replace: bool = False,
    ) -> CodesReport:
        """One transaction. `system` is for rows that name none; `replace` first drops the codes held."""
        tables = [Table(path, ("patient_id", "code", "date"), ("system",), date_order) for path in paths]
        report, unmapped = CodesReport(), Counter[str]()
        with WorkspaceFolder(self._workspace).sole_writer(), self._connect() as database, database:
            if replace:
                database.execute("DELETE FROM codes")
            for patient_id, (date, code) in _diagnoses(tables, system, report):
                values = (patient_id, date, *code)
                added = database.execute("INSERT OR IGNORE INTO codes VALUES (?, ?, ?, ?)", values).rowcount
                report.added += added
                report.unchanged += not added
                if not to_icd10(code):
                    unmapped[f"{code.system} {code.text}"] += 1
            if replace and not report.added:
                database.rollback()
        report.unmapped, report.commonest_unmapped = (
            unmapped.total(),
            dict(unmapped.most_common(LISTED_UNMAPPED)),
        )
        return report

    def by_patient(self) -> Iterator[tuple[str, list[Diagnosis]]]:
        if not self._path.exists():
            return
        with self._connect() as database:
            rows = database.execute("SELECT patient_id, date, system, code FROM codes ORDER BY 1, 2, 3, 4")
            for patient_id, own in groupby(rows, key=lambda row: row[0]):
                yield (
                    patient_id,
                    [Diagnosis(date, Code(System(system), code)) for _, date, system, code in own],
                )

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self._path.exists():
                self._path.touch(PRIVATE_FILE)
            with closing(sqlite3.connect(self._path)) as database:
                version = database.execute("PRAGMA user_version").fetchone()[0]
                if version == 0:
                    database.executescript(_SCHEMA)
                elif version != CODES_FORMAT:
                    raise ChartsiftError(
                        f"{self._path} has format {version}, and this chartsift reads format {CODES_FORMAT}. "
                        "Upgrade chartsift."
                    )
                yield database
        except (OSError, sqlite3.Error) as error:
            raise ChartsiftError(
                f"{self._path} cannot be used: {error}. If it is damaged, delete it and load the codes again."
            ) from error


def _diagnoses(
    tables: list[Table], system: System | None, report: CodesReport
) -> Iterator[tuple[str, Diagnosis]]:
    for table in tables:
        for row in table:
            outcome = _read(table, row, system) if isinstance(row, Row) else row
            if isinstance(outcome, Rejection):
                report.rejected += 1
                if len(report.rejections) < LISTED_REJECTIONS:
                    report.rejections.append(outcome)
            else:
                yield outcome


def _read(table: Table, row: Row, system: System | None) -> tuple[str, Diagnosis] | Rejection:
    try:
        patient_id, date = row.identifier("patient_id"), table.date(row)
        if date is None:
            raise ChartsiftError("date is missing or empty")
        return patient_id, Diagnosis(date, _code(row, _named_system(row) or system))
    except ChartsiftError as error:
        return table.reject(row.line, str(error))


def _named_system(row: Row) -> System | None:
    name = row.cells["system"].strip().lower()
    if not name:
        return None
    if not (match := _SYSTEM_NAME.fullmatch(name)):
        raise ChartsiftError("system is neither ICD-9-CM nor ICD-10-CM; write icd9 or icd10")
    return System(f"icd{int(match[1])}")


def _code(row: Row, system: System | None) -> Code:
    # A spreadsheet with a decimal comma saves 434.91 as 434,91.
    codes = likeliest(readings(row.cells["code"].replace(",", "."), system))
    if not codes:
        raise ChartsiftError(
            f"code is not one {system or 'ICD'} code; write it like I63.9 (icd10) or 434.91 (icd9)"
        )
    if len(codes) > 1:
        raise ChartsiftError("code exists in both ICD-9 and ICD-10; add a system column, or give --system")
    return codes[0]
