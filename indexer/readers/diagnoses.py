"""Rows of a diagnosis table."""

import re

from indexer.readers.events import ReadDiagnosis
from indexer.readers.table import Row, Table
from ranker.code_shapes import Code, System, readings
from ranker.errors import ChartsiftError
from ranker.icd import likeliest
from ranker.instances import Diagnosis

_SYSTEM_NAME = re.compile(r"(?:http://hl7\.org/fhir/sid/)?(?:icd)?[-_ ]?(0?9|10)(?:\.0)?[-_ ]?(?:cm)?")


def read_diagnosis(table: Table, row: Row, system: System | None) -> ReadDiagnosis:
    patient_id, date = row.identifier("patient_id"), table.date(row)
    if date is None:
        raise ChartsiftError("date is missing or empty")
    return ReadDiagnosis(patient_id, Diagnosis(date, _code(row, _named_system(row) or system)))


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
