"""One sentence, read as far as it can be without the rest of its note."""

from collections.abc import Sequence
from dataclasses import dataclass

from chartsift.indexer.facts.abbreviations import ResolvedAbbreviation
from chartsift.indexer.facts.findings.concepts import NameIndex
from chartsift.indexer.facts.findings.grouping.groups import group_tokens
from chartsift.indexer.facts.findings.grouping.records import Group
from chartsift.indexer.facts.findings.words.lexicon import (
    COLON,
    CORE,
    IS,
    LINK,
    MEANS,
    NUMBER,
    PART,
    SHOWS,
    SIDE,
    SITE,
    root_set,
)
from chartsift.indexer.facts.findings.words.lists import entries_of, sections_of
from chartsift.indexer.facts.findings.words.other_things import Inside, conditions_in, objects_of_other_things
from chartsift.indexer.facts.findings.words.sites import Site, organs_of, sites_of
from chartsift.indexer.facts.findings.words.token import NAMES_SITE, TAKES_OBJECT, Token, roles_of, with_role
from chartsift.indexer.facts.findings.words.tokenizer import Tokenizer

REPORTS = sections_of("reports.txt")
EXAMINATIONS, SPECIMENS = (root_set(entries_of(REPORTS[name])) for name in ("examinations", "specimens"))
_SAMPLED = root_set("polyp mass lesion nodule tumor ulcer".split())
_LONGEST_LABEL = 16
VERBS = IS | SHOWS | MEANS


@dataclass(slots=True, eq=False)
class Statement:
    tokens: list[Token]
    roles: int
    label: list[Token]
    """The words before its last leading colon, or all of them if they could be a label without one."""
    has_colon: bool
    names_place: bool
    """Whether the label only says where: "Left lobe:", "MRI knee", "Colon, polyp, biopsy:"."""
    groups: list[Group]
    is_only_label: bool
    inside: Inside
    sites: list[Site]


def read_statement(
    sentence: str,
    offset: int,
    abbreviations: Sequence[ResolvedAbbreviation],
    tokenizer: Tokenizer,
    index: NameIndex,
) -> Statement:
    """`offset` is where the sentence starts in its note."""
    tokens = tokenizer.tokens(sentence, abbreviations, offset)
    roles = traits = 0
    for token in tokens:
        roles |= token.role
        traits |= token.traits
    colon = _colon(tokens) if roles & COLON else None
    label: list[Token] = []
    # Without a colon only a line that has no full stop can be a label.
    if colon is not None or sentence[-1] != ".":
        before = tokens[:colon]
        if len(before) <= _LONGEST_LABEL and not roles_of(before) & VERBS:
            label = with_role(before, ~LINK)
    names_place = bool(label) and _names_place(label)
    if names_place and colon is not None:
        groups = [Group(label, roles_of(label)), *group_tokens(tokens[colon + 1 :], index.is_name)]
        is_only_label = len(groups) == 1
    else:
        groups, is_only_label = group_tokens(tokens, index.is_name), True
        for group in groups:
            if group.tokens[0] not in label:
                is_only_label = False
                break
    sites = []
    if traits & NAMES_SITE:
        for group in groups:
            group.sites = sites_of(group.tokens)
            for site, _ in group.sites:
                sites.append(site)
    inside = objects_of_other_things(tokens) if traits & TAKES_OBJECT else {}
    return Statement(
        tokens, roles, label, colon is not None, names_place, groups, is_only_label, inside, sites
    )


def _colon(tokens: list[Token]) -> int | None:
    """Of "FINDINGS: Liver: cyst" the second, since the first opens no more than the next label."""
    found = None
    for at, token in enumerate(tokens[: _LONGEST_LABEL + 1]):
        if token.role == COLON and at:
            if found is not None and not _names_place(with_role(tokens[:at], ~LINK)):
                break
            if found is not None and (
                roles_of(tokens[:found]) & (SIDE | SITE) and roles_of(tokens[found:at]) & CORE
            ):
                break
            if token.folded == ":" or _names_place(tokens[:at]):
                found = at
    return found


def _names_place(label: list[Token]) -> bool:
    roles = roles_of(label)
    if (
        not roles & (SIDE | SITE)
        and (roles & ~(PART | NUMBER | LINK) or not roles & PART)
        and not organs_of(label)
    ):
        return False
    # "Rectum, polyp:" names a specimen, and "Rectal polyp:" a problem.
    is_specimen = len(label) > 1 and label[-1].root in _SAMPLED and label[-1].start - label[-2].end > 1
    return (
        is_specimen
        or label[-1].root in SPECIMENS
        or not (
            conditions_in(
                [token for token in label if token.root not in SPECIMENS and token.root not in EXAMINATIONS]
            )
            or any(
                token.role & CORE and token.folded in ("normal", "clear", "unremarkable") for token in label
            )
        )
    )
