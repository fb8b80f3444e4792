"""A source that is the whole truth: what it lacks is deleted, unless it looks incomplete."""

from collections.abc import Iterator

from indexer.store.contract import Writer
from indexer.upkeep.plan import Entry, Fate, Plan
from indexer.upkeep.source import FullSnapshot, SnapshotError
from indexer.upkeep.survey import Survey


def plan_deletions(snapshot: FullSnapshot, survey: Survey, writer: Writer) -> None:
    report, held = survey.report, writer.count(survey.source)
    lost = held - survey.plan.held_count()
    if survey.last_note is None and not report.excluded:
        raise SnapshotError("it holds no note that could be read")
    if not lost:
        return
    if _ends_inside_a_note(survey, writer):
        raise SnapshotError("it ends in the middle of a note")
    if survey.unidentified and snapshot.allows(max(0, lost - survey.unidentified), held):
        report.withheld += lost
        report.warnings.append(
            f"The snapshot lacks {lost:,} stored notes, and none was deleted: {survey.unidentified:,} rejected "
            "rows have no readable note_id, so they could be those notes. Mend the rows and load again."
        )
    elif not snapshot.allows(lost, held):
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
