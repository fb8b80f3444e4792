"""ICD codes as people write them."""

import re
from enum import StrEnum
from typing import NamedTuple


class System(StrEnum):
    ICD9 = "icd9"
    ICD10 = "icd10"


class Code(NamedTuple):
    system: System
    text: str
    """In capitals, with its dot."""


_SHAPES = {
    System.ICD10: re.compile(r"([A-Z]\d[0-9A-Z]|QA\d)\.?([0-9A-Z]{0,4})", re.ASCII),
    System.ICD9: re.compile(r"(E\d{3}|V\d\d|\d{3}|\d\d?(?=\.\d))\.?(\d{0,2})", re.ASCII),
}


def readings(text: str, system: System | None = None) -> list[Code]:
    """The codes that the text has the shape of, ICD-10 first. Loads no code list."""
    codes = []
    for candidate, shape in _SHAPES.items():
        if system in (None, candidate) and (match := shape.fullmatch(text.strip().upper())):
            # Spreadsheets turn 038.9 into 38.9.
            codes.append(Code(candidate, f"{match[1].zfill(3)}.{match[2]}".rstrip(".")))
    return codes
