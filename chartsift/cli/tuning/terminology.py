"""`chartsift terminology`: look a term up, and add a site's own vocabulary."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from chartsift.cli.options import Format, FormatOption, emit
from chartsift.terminology.site.adding import AddedVocabulary, add_vocabulary
from chartsift.terminology.terminology import SHIPPED_TERMINOLOGY, Terminology

_KINDS_PRINTED = 40

app = typer.Typer(help="Look up names and kinds, or add your own vocabulary.", no_args_is_help=True)


@dataclass(frozen=True)
class ShownConcept:
    name: str
    type: str
    lasting: bool
    names: list[str]
    ids: list[str]
    parents: list[str]
    kinds: list[str]


@dataclass(frozen=True)
class ShownTerm:
    concept: ShownConcept | None
    senses: list[str]
    """What it may stand for, as an abbreviation."""


@app.command()
def show(
    term: Annotated[str, typer.Argument(help="A name or an abbreviation.")],
    terminology: Annotated[
        Path | None, typer.Option(help="A folder that `add` wrote. Without it, the shipped terminology.")
    ] = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show a term's other names, its ids, what it is a kind of, and its kinds."""
    opened = Terminology(terminology or SHIPPED_TERMINOLOGY)
    shown = None
    if concept := opened.lookup(term):
        parents, kinds = (
            [opened.concept(key).name for key in keys]
            for keys in (concept.parents, opened.descendants(concept.key))
        )
        shown = ShownConcept(
            concept.name, concept.type, concept.lasting, [*concept.names[1:]], [*concept.ids], parents, kinds
        )
    emit(ShownTerm(shown, [sense.long_form for sense in opened.senses(term)]), output, _print_term)


@app.command()
def add(
    files: Annotated[Path, typer.Argument(help="A folder with UMLS's MRCONSO.RRF or OMOP's CONCEPT.csv.")],
    out: Annotated[Path, typer.Option(help="A new folder for the terminology.")],
    vocabulary: Annotated[
        list[str] | None,
        typer.Option(help="One to take, as the files name it. Without it, SNOMED CT and RxNorm."),
    ] = None,
    base: Annotated[
        Path | None, typer.Option(help="A terminology to add to, in place of the shipped one.")
    ] = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Make a terminology from the shipped one and your UMLS or OMOP vocabulary files."""
    emit(add_vocabulary(files, out, vocabulary or (), base or SHIPPED_TERMINOLOGY), output, _print_added)


def _print_term(shown: ShownTerm) -> None:
    if concept := shown.concept:
        typer.echo(f"{concept.name} ({concept.type}{', lasting' * concept.lasting})")
        more = [f"and {len(concept.kinds) - _KINDS_PRINTED:,} more"] * (len(concept.kinds) > _KINDS_PRINTED)
        lists = {"Names": concept.names, "Ids": concept.ids, "A kind of": concept.parents}
        for label, items in (lists | {"Kinds": concept.kinds[:_KINDS_PRINTED] + more}).items():
            if items:
                typer.echo(f"{label}: {'; '.join(items)}")
    if len(shown.senses) > bool(concept):
        typer.echo(f"May stand for: {'; '.join(shown.senses)}")
    elif not concept:
        typer.echo("The terminology has no such name. A query still finds it by its words.")


def _print_added(added: AddedVocabulary) -> None:
    typer.echo(
        f"Read {added.read:,} concepts: {added.new:,} new, {added.merged:,} merged with known ones and "
        f"{added.skipped:,} skipped. They gave {added.new_names:,} new names and {added.new_links:,} new links.\n"
        f"To search with them, run: chartsift rebuild --terminology {added.folder}"
    )
