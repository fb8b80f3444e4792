"""Dated diagnosis codes, kept in their own SQLite file in the workspace whichever store holds the notes."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from indexer.databases import Database
from ranker.code_shapes import Code, System
from ranker.instances import Diagnosis


class CodeBook:
    def __init__(self, workspace: Path) -> None:
        self._database = Database(workspace, "codes")

    def put(self, diagnoses: Iterable[tuple[str, Diagnosis]]) -> int:
        """Add patients' diagnoses in one transaction, and count those that were new."""
        rows = ((patient_id, date, *code) for patient_id, (date, code) in diagnoses)
        with self._database.writing() as connection:
            return connection.executemany("INSERT OR IGNORE INTO codes VALUES (?, ?, ?, ?)", rows).rowcount

    def by_patient(self) -> Iterator[tuple[str, list[Diagnosis]]]:
        with self._database.reading() as connection:
            rows = connection.execute("SELECT patient_id, date, system, code FROM codes ORDER BY 1, 2, 3, 4")
            for patient_id, own in groupby(rows, itemgetter(0)):
                yield (
                    patient_id,
                    [Diagnosis(date, Code(System(system), code)) for _, date, system, code in own],
                )
