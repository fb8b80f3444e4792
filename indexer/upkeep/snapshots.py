"""A source that is the whole truth: what it lacks is deleted, unless it looks incomplete."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from indexer.store.contract import Writer
from indexer.upkeep.plan import Entry, Fate, Plan
from indexer.upkeep.survey import Survey
from ranker.errors import ChartsiftError

USUAL_SHRINK_PERCENT = 5
_A_FEW = 5


class SnapshotError(ChartsiftError):
    def __init__(self, cause: str, remedy: str = "Check the export.") -> None:
        super().__init__(f"This is not taken as a full snapshot: {cause}. Nothing was changed. {remedy}")


@dataclass(frozen=True)
class FullSnapshot:
    max_shrink: float | None = None
    """In percent."""

    def __post_init__(self) -> None:
        if self.max_shrink is not None and not 0 <= self.max_shrink <= 100:
            raise ChartsiftError("The limit on shrinking is a percentage, from 0 to 100.")

    def allows(self, lost: int, held: int) -> bool:
        if self.max_shrink is not None:
            return 100 * lost <= self.max_shrink * held
        return 100 * lost <= USUAL_SHRINK_PERCENT * held or lost <= min(_A_FEW, held // 2)

    def plan_deletions(self, survey: Survey, writer: Writer) -> None:
        report, held = survey.report, writer.count(survey.source)
        lost = held - survey.plan.held_count()
        if survey.last_note is None and not report.excluded:
            raise SnapshotError("it holds no note that could be read")
        if not lost:
            return
        if _ends_inside_a_note(survey, writer):
            raise SnapshotError("it ends in the middle of a note")
        if survey.unidentified and self.allows(max(0, lost - survey.unidentified), held):
            report.withheld += lost
            report.warnings.append(
                f"The snapshot lacks {lost:,} stored notes, and none was deleted: {survey.unidentified:,} rejected "
                "rows have no readable note_id, so they could be those notes. Mend the rows and load again."
            )
        elif not self.allows(lost, held):
            raise SnapshotError(
                f"it lacks {lost:,} of the {held:,} stored notes of source {survey.source}",
                f"If they are really gone, allow it with --max-shrink {-(-100 * lost // held)}.",
            )
        else:
            for key, fingerprint in unnamed(survey.plan, writer, survey.source):
                survey.plan.set(key, Entry(Fate.DELETE, held=fingerprint))


def unnamed(plan: Plan, writer: Writer, source: str) -> Iterator[tuple[str, str]]:
    """The source's stored notes that it no longer names."""
    for page in writer.pages(source):
        named = plan.entries([held.key for held in page])
        yield from (held for held in page if held.key not in named)


def _ends_inside_a_note(survey: Survey, writer: Writer) -> bool:
    """A table cut short in an unquoted last column still parses."""
    last = survey.last_note
    return last is not None and any(
        stored.text != last.text and stored.text.startswith(last.text) for stored in writer.notes([last.key])
    )


def file_states(locations: Sequence[object]) -> int:
    """Changes if a file is written to, as when an export is still running."""
    tops = [location for location in locations if isinstance(location, Path)]
    paths = (path for top in tops for path in (top.rglob("*") if top.is_dir() else [top]) if path.is_file())
    return sum(hash((path, (found := path.stat()).st_size, found.st_mtime_ns)) for path in paths)
