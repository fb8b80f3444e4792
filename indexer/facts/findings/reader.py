"""The findings of a note."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

from chartsift.indexer.facts.abbreviations import resolve_abbreviations
from chartsift.indexer.facts.findings.concepts import NameIndex, name_index
from chartsift.indexer.facts.findings.contexts import SentenceFindings
from chartsift.indexer.facts.findings.grouping.records import Group
from chartsift.indexer.facts.findings.labels import FOCAL, surroundings
from chartsift.indexer.facts.findings.records import Finding
from chartsift.indexer.facts.findings.statements import REPORTS, Statement, read_statement
from chartsift.indexer.facts.findings.words import keys
from chartsift.indexer.facts.findings.words.lexicon import CORE, LESION, LIGHT, NOUN, PART, PLACE, root_set
from chartsift.indexer.facts.findings.words.lists import entries_of
from chartsift.indexer.facts.findings.words.sites import CHEST_WORDS, SITES_BY_KEY, organs_of
from chartsift.indexer.facts.findings.words.token import Token
from chartsift.indexer.facts.findings.words.tokenizer import tokenizer
from chartsift.indexer.text.sentences import Sentence
from chartsift.indexer.text.tags import Scope, word_tags
from chartsift.terminology.concepts import ConceptType
from chartsift.terminology.terminology import Terminology

_SYSTEMIC = root_set(entries_of(REPORTS["systemic"]))
_PART_AND_LESION = PART | LESION


def find_findings(
    text: str, sentences: Sequence[Sentence], scopes: Sequence[Scope], terminology: Terminology
) -> list[Finding]:
    """In the order of their sentences. Every word that says something is in at least one."""
    index = name_index(terminology)
    statements = _statements(text, sentences, terminology, index)
    _tag(statements, scopes)
    found: list[Finding] = []
    for number, around in enumerate(surroundings(text, sentences, statements)):
        statement, labels, before = statements[number], around.labels, around.before
        findings = SentenceFindings(number, index, around.inside, around.in_chest, found)
        for group in statement.groups:
            if group.roles == LIGHT and _says_nothing(group):
                continue
            settings = _labels_for(group, labels, around.is_loose) if labels else labels
            if before and group.roles & CORE and _goes_on(statement, group, before.tokens, around.in_chest):
                settings = [before.seen_from(sentences[number].start), *settings]
            findings.add(group, settings)
    return _with_both_sides(found)


def _statements(
    text: str, sentences: Sequence[Sentence], terminology: Terminology, index: NameIndex
) -> list[Statement]:
    waiting, reader = resolve_abbreviations(text, terminology)[::-1], tokenizer(terminology)
    statements = []
    for start, end, _ in sentences:
        abbreviations = []
        while waiting and waiting[-1].start < end:
            if (abbreviation := waiting.pop()).start >= start:
                abbreviations.append(abbreviation)
        statements.append(read_statement(text[start:end], start, abbreviations, reader, index))
    return statements


def _tag(statements: list[Statement], scopes: Sequence[Scope]) -> None:
    tokens: list[Token] = []
    for statement in statements:
        tokens += statement.tokens
    tags = word_tags([token.start for token in tokens], scopes)
    for token, tag in zip(compress(tokens, tags), filter(None, tags), strict=True):
        token.tag = tag


def _says_nothing(group: Group) -> bool:
    """A term of such words as "patient" is searched as a phrase."""
    for token in group.tokens:  # noqa: SIM110 - a generator takes three times as long
        if token.keys or token.names:
            return False
    return True


def _labels_for(group: Group, labels: list[list[Token]], is_loose: bool) -> list[list[Token]]:
    """A label gives no site to a drug or a disease of the whole person, and a loose one none to any disease."""
    if group.roles & LESION:
        return labels
    if not group.roles & (CORE | PLACE):
        return []
    if not group.roles & NOUN:
        return labels
    kept = labels
    for token in group.tokens:
        if token.role == NOUN:
            if token.root in _SYSTEMIC:
                return []
            for name in token.names:
                if name.concept.type is ConceptType.DRUG:
                    return []
                if is_loose and name.concept.type is ConceptType.DISEASE:
                    kept = labels[1:]
    return kept


def _goes_on(statement: Statement, group: Group, before: list[Token], in_chest: bool) -> bool:
    """Whether a finding is in the organ of the sentence before."""
    is_local = group.roles & _PART_AND_LESION == _PART_AND_LESION or statement.tokens[0].folded == "it"
    for token in group.tokens:
        if in_chest and token.root in CHEST_WORDS:
            return False
        if token.root in FOCAL:
            is_local = True
    if not is_local:
        return False
    if any(name.concept.type is ConceptType.DEVICE for token in group.tokens for name in token.names):
        return False
    theirs = organs_of(before)
    return all(site.is_tissue or any(map(site.overlaps, theirs)) for site in statement.sites)


def _with_both_sides(findings: list[Finding]) -> list[Finding]:
    """A "small left and large right effusion" is a bilateral one."""
    sided = defaultdict(list)
    for at, finding in enumerate(findings):
        if finding.side:
            sided[finding.sentence].append(at)
    for positions in sided.values():
        if len(positions) > 1 and {findings[at].side for at in positions} >= {"left", "right"}:
            sides, likenesses = defaultdict(set), {at: _likeness(findings[at]) for at in positions}
            for at, likeness in likenesses.items():
                sides[likeness].add(findings[at].side)
            for at, likeness in likenesses.items():
                if sides[likeness] >= {"left", "right"}:
                    findings[at] = _with_key(findings[at])
    return findings


def _likeness(finding: Finding) -> tuple[object, ...]:
    heads = [word.keys[0] for word in finding.words if word.start == finding.start]
    organs = {SITES_BY_KEY[key].organ for key in finding.keys if key in SITES_BY_KEY}
    return (*heads, frozenset(organs), finding.axes)


def _with_key(finding: Finding) -> Finding:
    words = tuple(
        word._replace(keys=(*word.keys, keys.BILATERAL)) if {keys.LEFT, keys.RIGHT} & {*word.keys} else word
        for word in finding.words
    )
    return finding._replace(words=words, keys=finding.keys | {keys.BILATERAL})
