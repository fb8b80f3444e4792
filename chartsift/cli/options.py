"""Options and output that every subcommand shares."""

import json
from collections.abc import Callable
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TypeVar

import typer

Result = TypeVar("Result")


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


FAILED, PARTIAL = 1, 3
"""Exit statuses."""
DEFAULT_WORKSPACE = Path("chartsift-workspace")

WorkspaceOption = Annotated[
    Path, typer.Option("--workspace", envvar="CHARTSIFT_WORKSPACE", help="The workspace folder.")
]
StoreOption = Annotated[
    str | None,
    typer.Option(
        "--store",
        envvar="CHARTSIFT_STORE",
        help="An OpenSearch index, as https://host:9200/name. Without it, SQLite in the workspace.",
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print.")]
ReplaceOption = Annotated[bool, typer.Option("--replace", help="Overwrite what has this name.")]
WorkersOption = Annotated[int, typer.Option("--workers", help="Processes that split, tag and embed.")]
SchedulerOption = Annotated[
    str | None, typer.Option(help="A dask scheduler, as tls://host:8786, whose workers write to OpenSearch.")
]


def emit(result: Result, output: Format, render: Callable[[Result], None]) -> None:
    """Print a result to stdout: as JSON under the result's own names, or through `render`."""
    if output is Format.JSON:
        typer.echo(json.dumps(result, default=asdict))
    else:
        render(result)
