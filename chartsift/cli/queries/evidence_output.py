"""Evidence for a terminal."""

import shlex

from chartsift.cli.display import citation, counted, highlighted, plain, say
from chartsift.query_api.evidence.ranking import DiagnosisSummary, Evidence, EvidenceGroup, EvidenceHit

_LEFT_OUT = {
    "later": "not before the cut-off",
    "undated": "undated",
    "earlier": "too early",
    "other_types": "of other types",
}


def show_evidence(evidence: Evidence) -> None:
    searched = (
        f"{counted(evidence.sentences_searched, 'sentence')} in {counted(evidence.notes_searched, 'note')}"
    )
    say(plain(f"Patient {evidence.patient_id}", "bold cyan") + plain(f"  {searched}", "dim"))
    left_out = [
        f"{count:,} {_LEFT_OUT[why]}" for why, count in vars(evidence.notes_left_out).items() if count
    ]
    if left_out:
        say(f"Notes left out: {', '.join(left_out)}")
    for diagnosis in evidence.diagnoses:
        say()
        _show_reading(diagnosis)
        for group in EvidenceGroup:
            hits = [hit for hit in evidence.hits if (hit.diagnosis, hit.group) == (diagnosis.asked, group)]
            total = getattr(diagnosis.totals, group)
            if hits:
                say(
                    plain(
                        group.capitalize() + (f" ({len(hits)} of {total:,})" if total > len(hits) else ""),
                        "cyan",
                    )
                )
            for rank, hit in enumerate(hits, 1):
                _show_evidence_hit(rank, hit)


def _show_reading(diagnosis: DiagnosisSummary) -> None:
    meaning = f" ({diagnosis.read_as})" if diagnosis.read_as != diagnosis.asked else ""
    verdict = "" if diagnosis.strong_match else ": no strong match found"
    say(plain(diagnosis.asked + meaning, "bold") + plain(verdict))
    if diagnosis.could_mean and not diagnosis.meaning:
        say(
            f"To choose a meaning, add --meaning {shlex.quote(f'{diagnosis.asked}={diagnosis.could_mean[0]}')}"
        )
    if diagnosis.split_into:
        say(f"This was read as one diagnosis. For a differential, ask: {shlex.join(diagnosis.split_into)}")
    if diagnosis.looked_for:
        say(plain(f"Looked for: {', '.join(diagnosis.looked_for)}. Finding nothing clears nobody.", "dim"))


def _show_evidence_hit(rank: int, hit: EvidenceHit) -> None:
    labels = [hit.stance.upper()] * (hit.stance != "affirmed") + ["weak"] * hit.weak
    copies = f", {hit.copies} times" if hit.copies > 1 else ""
    since = f" since {hit.first_date}" if hit.first_date != hit.last_date else ""
    meant = f", for {hit.meaning}" if hit.meaning else ""
    heading = plain(f"{rank:>2}. ") + plain("".join(f"{label} " for label in labels), "bold magenta")
    say(heading + plain(f"{citation(hit)}{copies}{since}{meant}", "dim"))
    say(highlighted(hit), indent=4)
