"""What the commands that keep up an index print, and their exit statuses."""

from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from chartsift.indexer.ingest.report import IndexReport
    from chartsift.indexer.maintenance.changes import ChangeReport
    from chartsift.indexer.maintenance.nightly import NightlyReport
    from chartsift.indexer.maintenance.rebuilding import Activation
    from chartsift.indexer.maintenance.verification import Verification
    from chartsift.indexer.workspace.index import Models, Status

_PLACES_SHOWN = 20
_MODELS = ("profile", "ranker", "terminology")


def say(line: str, *, stderr: bool = False) -> None:
    """File names and note ids come from outside, so they may hold control characters."""
    typer.echo("".join(letter if letter.isprintable() else " " for letter in line), err=stderr)


def show_problems(report: "IndexReport") -> None:
    for rejection in report.rejections[:_PLACES_SHOWN]:
        say(f"{rejection.file}, line {rejection.line}: {rejection.reason}", stderr=True)
    if report.rejected > _PLACES_SHOWN:
        say(f"and {report.rejected - _PLACES_SHOWN:,} more", stderr=True)
    if report.quarantine:
        say(f"The rejected rows are in {report.quarantine}", stderr=True)
    show_warnings(report.warnings)


def show_warnings(warnings: list[str]) -> None:
    for warning in warnings:
        say(warning, stderr=True)


def show_load(report: "IndexReport", heading: str = "") -> None:
    actions = ("added", "updated", "unchanged", "excluded", "rejected")
    sums = ", ".join(f"{getattr(report, action):,} {action}" for action in actions)
    say(f"{heading}{report.read:,} read: {sums}; {report.deleted:,} deleted")
    details = {
        **{f"excluded ({reason})": count for reason, count in report.exclusions.items()},
        "notes moved by merges": report.moved,
        "patient rows": report.patients,
        "diagnoses added": report.diagnoses_added,
        "diagnoses deleted": report.diagnoses_deleted,
        "SNOMED CT codes in the map file": report.snomed_map_rows,
        **{
            f"SNOMED CT codes mapped by {method} ({_some_mappings(codes)})": len(codes)
            for method, codes in report.snomed_mapped.items()
        },
        f"diagnoses with no ICD-10-CM code ({', '.join(report.commonest_unmapped)})": report.unmapped,
        **{f"skipped ({reason})": count for reason, count in report.skipped.items()},
    }
    for what, count in details.items():
        if count:
            say(f"  {what}: {count:,}")


def _some_mappings(codes: dict[str, str]) -> str:
    shown = [f"{code} as {target}" for code, target in codes.items()][:_PLACES_SHOWN]
    return ", ".join(shown) + ", ..." * (len(codes) > _PLACES_SHOWN)


def show_nightly_problems(report: "NightlyReport") -> None:
    show_unknown(report.unknown_opt_outs, "matches no patient yet, and will be kept out")
    show_warnings(report.warnings)
    for loaded in report.sources.values():
        show_problems(loaded)
    for part, error in report.errors.items():
        say(f"Error: {part}: {error}", stderr=True)


def show_nightly(report: "NightlyReport") -> None:
    if report.opted_out:
        say(f"New opt-outs: {report.opted_out:,}; notes erased: {report.erased:,}")
    for name, loaded in report.sources.items():
        show_load(loaded, f"{name}: ")
    say(f"Outcome: {report.outcome}")


def show_unknown(places: list[str], what: str) -> None:
    for place in places[:_PLACES_SHOWN]:
        say(f"{place}: {what}", stderr=True)
    if len(places) > _PLACES_SHOWN:
        say(f"and {len(places) - _PLACES_SHOWN:,} more", stderr=True)


def show_work_left(result: "ChangeReport") -> None:
    show_warnings(result.warnings)
    for name in result.other_stores:
        say(
            f"This workspace also built {name}. If that is in use, run this again with it as --store.",
            stderr=True,
        )


def _models(of: "Activation | Models") -> str:
    return ", ".join(f"{model} {name}" for model in _MODELS if (name := getattr(of, model)))


def show_activation(result: "Activation") -> None:
    say(f"Now in use: {_models(result)}")
    say(f"Notes: {result.notes:,}; processed now: {result.processed:,}")


def show_verification(result: "Verification") -> None:
    say(f"Stored notes: {result.notes:,}")
    for fault in result.faults:
        say(f"Fault: {fault}")
    for each in result.sources:
        say(f"{each.source}: {each.matching:,} matching, {each.rejected:,} rejected")
        for what, found in {
            "missing": each.missing,
            "different": each.different,
            "extra": each.extra,
        }.items():
            if found.count:
                more = ", ..." if found.count > _PLACES_SHOWN else ""
                say(f"  {found.count:,} {what}: {', '.join(found.note_ids[:_PLACES_SHOWN])}{more}")
        if each.not_in_source:
            say(f"  stored but not in this source, a fault only with --snapshot: {each.not_in_source:,}")
    say("No fault found." if result.ok else "The check failed.")


def show_status(status: "Status") -> None:
    facts = {name: getattr(status, name) for name in ("store", "patients", "notes", "sentences", "format")}
    for model in _MODELS:
        if name := getattr(status, model):
            shipped = " (shipped)" if name == getattr(status.shipped, model) else " (not this release's own)"
            facts[model] = name + shipped
    if status.previous:
        facts["rollback"] = f"to {_models(status.previous)}"
    facts["opt-outs"] = status.opt_outs
    facts["last load"] = ", ".join(f"{at} ({source})" for source, at in status.sources.items()) or "never"
    facts["exported"] = ", ".join(f"{at} ({source})" for source, at in status.exports.items()) or None
    for name, value in facts.items():
        if value is not None:
            say(f"{name:<11} {value:,}" if isinstance(value, int) else f"{name:<11} {value}")
    for warning in status.warnings:
        say(f"Warning: {warning}")
    if status.runs:
        say("")
    for run in status.runs:
        counts = ", ".join(
            f"{count:,} {name.replace('_', ' ')}" for name, count in run.counts.items() if count
        )
        what = f"{run.kind} {run.source or ''}"
        say(f"{run.id:>4}  {run.started_at}  {what:<16}  {run.outcome:<11}  {run.message or counts}".rstrip())
