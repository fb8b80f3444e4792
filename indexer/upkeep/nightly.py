"""The opt-out list and then every source of a config file, under one lock."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from indexer.index import Index
from indexer.loading import Load
from indexer.upkeep.config import Config
from indexer.upkeep.corrections import given_ids, record_opt_outs
from indexer.upkeep.effort import Effort
from indexer.upkeep.job import Job, locked
from indexer.upkeep.report import IndexReport
from indexer.upkeep.rules import Rules
from indexer.upkeep.runs import LOAD, Outcome, explained
from indexer.upkeep.settling import purge, settle
from ranker.errors import ChartsiftError


@dataclass
class NightlyReport:
    outcome: Outcome = Outcome.SUCCESS
    """Failed if any source did, and else partial if any was."""
    opted_out: int = 0
    """Patients new to the list."""
    erased: int = 0
    """Their notes."""
    unknown_opt_outs: list[str] = field(default_factory=list)
    sources: dict[str, IndexReport] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)


def run_nightly(index: Index, config: Config, effort: Effort) -> NightlyReport:
    """A source that fails does not stop the others. An unreadable opt-out list stops all."""
    report = NightlyReport()
    with locked(index, effort) as job:
        if config.opt_outs:
            with index.runs.recording("opt-out") as run:
                listed = record_opt_outs(job, given_ids((), config.opt_outs))
                report.opted_out, report.unknown_opt_outs = listed.patients, listed.unknown
                job.current()
                report.erased = settle(job)["deleted"]
                run.counts = {"patients": report.opted_out, "deleted": report.erased}
        for name in config.source_names:
            with _carrying_on(job, report, name), index.runs.recording(LOAD, name) as run:
                if source := config.source(name):
                    report.sources[name] = Load(job, run, source).apply(source.events())
                else:
                    run.kind = "no files"
        with _carrying_on(job, report, "erasure"):
            purge(job)
    if report.errors:
        report.outcome = Outcome.FAILED
    elif any(loaded.is_partial for loaded in report.sources.values()):
        report.outcome = Outcome.PARTIAL
    return report


@contextmanager
def _carrying_on(job: Job, report: NightlyReport, part: str) -> Iterator[None]:
    try:
        yield
    except (ChartsiftError, OSError) as error:
        report.errors[part] = explained(error)
        job.rules = Rules(job.index.folder)  # without the merges of a source that was not loaded
