"""The imaging that a note reports, recommends or calls off."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from chartsift.core.periods import Period
from chartsift.indexer.facts.findings.words import keys
from chartsift.indexer.facts.findings.words.sites import SITES_BY_KEY
from chartsift.indexer.facts.records import (
    HISTORICAL,
    HYPOTHETICAL,
    NEGATED,
    OTHER_PERSON,
    Fact,
)
from chartsift.indexer.facts.summary.phrases import Line
from chartsift.indexer.facts.summary.records import Status, Study
from chartsift.indexer.facts.summary.timing import days_in
from chartsift.indexer.facts.summary.wording import CONCEPT_PREFIX, LISTS, PATTERNS

_LETTERS = re.compile(
    rf"\b(?:{'|'.join(LISTS['modality_letters'])})\b(?!'|\.? [A-Z][a-z]+\b(?<!Abdomen)(?<!Brain)(?<!Chest))|\bUS\b"
)
_IMPLIED = {
    keys.site((site,)): re.compile(rf"(?i)\b(?:{words})\b") for site, words in LISTS["implied_sites"].items()
}
_CLAUSE = re.compile(r"[^;]+")
_NUMBERING = re.compile(r"^[\s\-*•]*(?:\d{1,2}[.)]\s+)?")
_TITLE_LINES, _TITLE_LENGTH, _LONGEST, _REACH = 4, 120, 240, 50
_NO_ORDERS = frozenset(
    ["indication", "technique", "past_history", "family_history", "examination", "chief_complaint"]
)


class _Modality(NamedTuple):
    """A word that names a kind of study."""

    start: int
    end: int
    kind: str
    fact: Fact | None


class _Clause(NamedTuple):
    line: Line
    start: int
    end: int
    named: list[_Modality]

    @property
    def text(self) -> str:
        return self.line.note[self.start : self.end]

    @property
    def facts(self) -> list[Fact]:
        return [each.fact for each in self.named if each.fact]

    def has(self, axes: int) -> bool:
        return any(fact.axes & axes for fact in self.facts)

    def says(self, wording: str) -> bool:
        return bool(PATTERNS[wording].search(self.text))


def find_studies(
    lines: Sequence[Line], with_studies: set[int], on_follow_up: set[int], note_type: str
) -> list[Study]:
    """The sets hold the numbers of the lines that may name a study, and that may speak of follow-up."""
    named = [_modalities(line) if number in with_studies else [] for number, line in enumerate(lines)]
    title = _title(lines, named, note_type) if with_studies else None
    found = [title] if title else []
    for number in sorted(with_studies | on_follow_up):
        line = lines[number]
        is_title = title and line.start == title.citation[0]
        if (
            is_title
            or len(line.text) > _LONGEST * 3
            or not (named[number] or PATTERNS["some_follow_up"].search(line.text))
        ):
            continue
        for part in _CLAUSE.finditer(line.note, line.body, line.end):
            clause = _Clause(
                line,
                *part.span(),
                [each for each in named[number] if part.start() <= each.start < part.end()],
            )
            if study := _reported(clause) or _called_off(clause):
                found.append(study)
            elif study := _recommended(clause, is_in_report=bool(title)):
                found.append(_with_site(study, line, lines[number - 1] if number else None, title))
    return found


def _modalities(line: Line) -> list[_Modality]:
    found: dict[int, _Modality] = {}
    for fact in line.facts:
        for start, end, own in fact.words:
            if len(own) > 1 and start >= line.start:
                kinds = [
                    line.classes.modalities[key[len(CONCEPT_PREFIX) :]]
                    for key in own
                    if key.startswith(CONCEPT_PREFIX)
                ]
                if any(kinds):
                    found[start] = _Modality(
                        start, end, next(kind for kind in LISTS["modalities"] if kind in kinds), fact
                    )
    for match in _LETTERS.finditer(line.note, line.start, line.end):
        found.setdefault(match.start(), _Modality(*match.span(), LISTS["modality_letters"][match[0]], None))
    return [found[start] for start in sorted(found)]


def _title(lines: Sequence[Line], named: Sequence[list[_Modality]], note_type: str) -> Study | None:
    """The study that the note is the report of."""
    is_report = bool(PATTERNS["report_type"].search(note_type))
    has_findings = any(line.section == "findings" for line in lines)
    for number, line in enumerate(lines[: _TITLE_LINES * (1 + is_report)]):
        start, end, section = line.start, line.end, line.section
        clause = _Clause(line, start, min(end, start + _TITLE_LENGTH), named[number])
        if not clause.named or clause.says("strongly_recommends") or line.heading.of_comparison:
            continue
        is_headed = line.heading.of_title or clause.named[0].start < line.body
        is_first = not section and (number < _TITLE_LINES if is_report else not number and has_findings)
        if (is_headed or is_first) and (
            is_report or (end - start < _TITLE_LENGTH and not days_in(clause.text))
        ):
            return _study(Status.PRESENT, clause)
    return None


def _reported(clause: _Clause) -> Study | None:
    """A study that a sentence tells the result of. One from an unknown time in the past answers nothing."""
    if not clause.named or clause.has(OTHER_PERSON | NEGATED):
        return None
    line = clause.line
    around = line.note[
        max(clause.start, clause.named[0].start - _REACH) : min(clause.end, clause.named[-1].end + _REACH)
    ]
    date = next((fact.stated_date for fact in clause.facts if fact.stated_date), None)
    is_compared = line.heading.of_comparison
    is_dated = date and line.day and date.first <= line.day and not clause.says("recommends")
    if not (is_compared or is_dated or PATTERNS["reported"].search(around)) or PATTERNS["not_done"].search(
        around
    ):
        return None
    if not PATTERNS["was_done"].search(around) and (
        clause.says("strongly_recommends") or clause.has(HYPOTHETICAL)
    ):
        return None
    if not date and (is_compared or clause.has(HISTORICAL)):
        return None
    return _study(Status.PRESENT, clause)._replace(
        event_date=Period(date.first, date.last).iso if date else None
    )


def _called_off(clause: _Clause) -> Study | None:
    return (
        _study(Status.ENDED, clause) if clause.says("called_off") and not clause.says("comparison") else None
    )


def _recommended(clause: _Clause, is_in_report: bool) -> Study | None:
    section, is_firm = clause.line.section, clause.says("strongly_recommends")
    if clause.has(OTHER_PERSON) or clause.says("conditional") or (section in _NO_ORDERS and not is_firm):
        return None
    is_missed = bool(clause.named) and clause.says("missed")
    if clause.has(NEGATED) and not is_missed:
        return None
    is_ordered = clause.says("recommends") or section == "plan"
    days = _days_until(clause.text, is_ordered) if is_ordered or not clause.says("reported") else None
    if clause.named:
        is_later = (
            is_ordered
            and not clause.has(HISTORICAL)
            and not clause.says("now")
            and not clause.says("reported")
        )
        is_wanted = is_firm or bool(days) or is_later or is_missed
    else:
        is_wanted = (
            (is_firm or bool(days))
            and (is_in_report or clause.says("some_imaging"))
            and not clause.says("visit")
        )
    return _study(Status.STARTED, clause)._replace(days=days) if is_wanted else None


def _days_until(text: str, is_ordered: bool) -> int | None:
    for end in PATTERNS["after_so_long"].ends(text):
        if days := days_in(text[end:].lstrip(), at_start=True):
            return days
    return days_in(text) if is_ordered else None


def _study(status: Status, clause: _Clause) -> Study:
    line, start, end, named = clause
    name = " ".join(_NUMBERING.sub("", clause.text).split()).rstrip(".")
    sides = {fact.side for fact in line.facts if start <= fact.start < end and fact.side}
    return Study(
        status,
        sorted({each.kind for each in named}),
        _sites(line, clause.facts, start, end) or _sites(line, line.facts, start, end),
        sides.pop() if len(sides) == 1 else "",
        name if len(name) <= _LONGEST else name[:_LONGEST].rpartition(" ")[0] + "…",
        line.cite(named[0].start, named[-1].end) if named else line.cite(start, start),
    )


def _sites(line: Line, facts: list[Fact], start: int, end: int) -> list[str]:
    """The narrowest that these facts name between two offsets."""
    words = (word for fact in facts for word in fact.words if start <= word.start < end)
    found = {
        key for word in words for key in word.keys if key in SITES_BY_KEY and not SITES_BY_KEY[key].is_tissue
    }
    found.update(site for site, pattern in _IMPLIED.items() if pattern.search(line.note, start, end))
    return sorted(
        found - {whole.key for key in found for whole in SITES_BY_KEY[key].wholes if whole.key != key}
    )


def _with_site(study: Study, line: Line, before: Line | None, title: Study | None) -> Study:
    """With no site of its own, it is of the finding just named, or else of what the report shows."""
    if sites := study.sites or _sites(line, line.facts, line.body, line.end):
        return study._replace(sites=sites)
    if before and (title or before.section == line.section):
        sites = _sites(before, before.facts, before.body, before.end)
        if sites and not (title and before.start == title.citation[0]):
            return study._replace(sites=sites, reason=before.cite(before.body, before.body))
    return study._replace(sites=title.sites) if title else study
