"""The options that say how to read a source, which `index` and `verify` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from chartsift.indexer.readers.sources import Location

Paths = Annotated[
    list[Path] | None,
    typer.Argument(help="Files or folders. Each one's format is recognised.", show_default=False),
]
Sql = Annotated[str | None, typer.Option(help="A query to read, from the database at CHARTSIFT_SQL_URL.")]
Source = Annotated[str | None, typer.Option(help="A name that keeps this source's ids apart from others'.")]
LaterFilesWin = Annotated[
    bool,
    typer.Option("--later-files-win", help="A note in a later file corrects the same id in an earlier one."),
]
Map = Annotated[list[str] | None, typer.Option(help="Your name for a column, as in text=REPORT_BODY.")]
DateOrder = Annotated[str | None, typer.Option(help="dmy or mdy, for dates like 03/04/2021.")]
CodeSystem = Annotated[str | None, typer.Option(help="icd9, icd10 or snomed, for diagnoses that name none.")]
Encoding = Annotated[str | None, typer.Option(help="Of text files, if not UTF-8.")]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook to read.")]
PathPattern = Annotated[str | None, typer.Option(help="For a folder of notes, as in {patient_id}/{date}_*.")]
LineJoiner = Annotated[
    str | None, typer.Option(help="Between a note's LINE rows: nothing, space or newline.")
]
Hl7NoteId = Annotated[str | None, typer.Option(help="The field that identifies a report, if not OBR-3.")]
Hl7Authority = Annotated[str | None, typer.Option(help="Whose patient id to take from PID-3 or a C-CDA.")]


def source_options(invocation: typer.Context) -> dict[str, Any]:
    from chartsift.indexer.ingest.source import SWITCHES
    from chartsift.indexer.readers.records.options import OPTION_NAMES

    given = {name: invocation.params.get(name) or None for name in (*OPTION_NAMES, *SWITCHES)}
    return given | {"max_shrink": invocation.params.get("max_shrink")}


def locations(paths: list[Path] | None, sql: str | None) -> list["Location"]:
    from chartsift.indexer.maintenance.config import sql_url
    from chartsift.indexer.readers.records.options import SqlQuery

    return [*(paths or ()), *([SqlQuery(sql_url(), sql)] if sql else ())]
