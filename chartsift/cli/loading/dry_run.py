"""What `index --dry-run` prints."""

from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from chartsift.indexer.readers.sources import Preview


def show_preview(preview: "Preview") -> None:
    for file in preview.files:
        typer.echo(f"{file.file}: {file.format}")
        if file.columns:
            pairs = (ours if ours == theirs else f"{ours}={theirs}" for ours, theirs in file.columns.items())
            typer.echo(f"  columns: {', '.join(pairs)}")
        if file.ignored_columns:
            typer.echo(f"  ignored: {', '.join(file.ignored_columns)}")
        if file.dates:
            typer.echo(f"  dates: {file.dates}")
        for kind, count in file.counts.items():
            typer.echo(f"  {kind}: {count:,}")
        for rejection in file.rejections:
            typer.echo(f"  {rejection.file}, line {rejection.line}: {rejection.reason}")
    typer.echo(
        f"In all: {preview.notes:,} notes of {preview.patients:,} patients, {preview.rejected:,} rejected. "
        "Nothing was indexed."
    )
