"""Files, folders and queries, recognised and streamed as events."""

from collections.abc import Iterator, Sequence

from indexer.readers.events import Event
from indexer.readers.events import UnreadableFileError as UnreadableFileError
from indexer.readers.options import OPTION_NAMES as OPTION_NAMES
from indexer.readers.options import ReadOptions as ReadOptions
from indexer.readers.options import SqlQuery as SqlQuery
from indexer.readers.plan import Location as Location
from indexer.readers.plan import Plan
from indexer.readers.previews import Preview as Preview
from indexer.readers.previews import preview as preview
from indexer.readers.source_table import LOOKUP_SCHEMA
from indexer.readers.spill import spill


def open_sources(locations: Sequence[Location], options: ReadOptions) -> Iterator[Event]:
    """Check every location now, and stream its events later. A source that cannot be read to its end raises."""
    return _events(Plan(locations, options))


def _events(plan: Plan) -> Iterator[Event]:
    with spill(LOOKUP_SCHEMA) as lookups:
        for part in plan.parts(lookups):
            yield from part.events()
