"""The `chartsift` command."""

import atexit
import gc
import os
import sys
from io import TextIOWrapper
from pathlib import Path

import typer

from chartsift.cli import demo
from chartsift.cli.loading import activation, indexing, upkeep
from chartsift.cli.options import FAILED
from chartsift.cli.queries import cohorts, evidence, overview
from chartsift.cli.server import audit, serve, users
from chartsift.cli.studies import lists, saved
from chartsift.cli.tuning import context, context_preview, labelling, ranker, terminology
from chartsift.core.errors import ChartsiftError
from chartsift.core.files import explaining_full_disk

app = typer.Typer(
    help="Search clinical notes, knowing what is denied, hedged, past or someone else's.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (demo, indexing, cohorts, overview, evidence, saved, labelling, serve, upkeep, activation):
    app.add_typer(commands.app)
context.app.command()(context_preview.preview)
context.app.command()(activation.activate)
ranker.app.command()(activation.activate)
for name, group in {"context": context, "ranker": ranker}.items():
    app.add_typer(group.app, name=name)
app.add_typer(lists.app, name="list")
app.add_typer(terminology.app, name="terminology")
app.add_typer(users.app, name="user")
app.add_typer(audit.app, name="audit")


def main() -> None:
    atexit.register(gc.freeze)  # or Python searches all the loaded models for cycles as it exits
    os.umask(0o077)  # whatever a command writes may hold patient data
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # a Windows code page lacks many of a note's characters
            stream.reconfigure(errors="backslashreplace")
    try:
        with explaining_full_disk(Path.cwd()):
            app()
    except ChartsiftError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(FAILED)
    except OSError as error:
        typer.echo(f"Error: {error.filename or 'a file'}: {error.strerror}.", err=True)
        sys.exit(FAILED)
