"""A term as an OpenSearch query: `intervals` for phrases, and `nested` for facts."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

from chartsift.indexer.format.facts import FactTerm
from chartsift.indexer.format.terms import Compare, ContextFilter, Phrase, Slot, Term
from chartsift.indexer.format.tokens import CAPITALS_FLAG, flags_of, section_token
from chartsift.indexer.store.snapshot import StoreTerm
from chartsift.indexer.text.tags import ALL_AXES, AXIS_COUNT, Axis

Json = dict[str, Any]
Part = TypeVar("Part")

SENTENCE_END = "$"
"""Stands between sentences. Unlike a position gap, it limits neither their length nor their number."""

EVERYTHING: Json = {"match_all": {}}

MAX_CLAUSES = 900
_MOST_KEYS = 65_536
_LEAF_QUERIES = frozenset(["query", "prefix"])

_STEMS, _WORDS = "tokens", "tokens.words"


def compile_terms(terms: Iterable[StoreTerm]) -> list[Json]:
    """Queries that together match any of the terms, each within the engine's limit on clauses."""
    queries = []
    for some in within_clause_limit({term: clauses_of(term) for term in terms}):
        ways = [_term(term) for term in some if isinstance(term, Term)]
        if facts := [term for term in some if isinstance(term, FactTerm)]:
            ways.append({"nested": {"path": "facts", "query": fact_filter(facts), "score_mode": "none"}})
        queries.append(any_query(ways))
    return queries


def clauses_of(term: StoreTerm) -> int:
    """At most so many count towards the engine's limit."""
    if isinstance(term, Term):
        return _clauses(_term(term))
    return 1 + len(term.bounds) + sum(1 + len(keys) // _MOST_KEYS for keys in (*term.clauses, term.absent))


def within_clause_limit(clauses: Mapping[Part, int]) -> list[list[Part]]:
    groups: list[list[Part]] = []
    room = 0
    for part, count in clauses.items():
        if count > room:
            groups.append([])
            room = MAX_CLAUSES
        groups[-1].append(part)
        room -= count
    return groups


def any_query(queries: list[Json]) -> Json:
    return queries[0] if len(queries) == 1 else {"bool": {"should": queries, "minimum_should_match": 1}}


def close_spellings(word: str) -> Json:
    options = {"suggest_mode": "always", "size": 1000, "max_term_freq": 1e9, "min_word_length": 3}
    return {"text": word, "term": {"field": _WORDS, "analyzer": "as_given", **options}}


def other_word_starting(root: str, known: Collection[str]) -> Json:
    rule = _word(Slot(Compare.PREFIX, root), 0, 0)
    if known:
        rule = _filtered(rule, "not_containing", _any_of([_token(word, _WORDS) for word in known]))
    return {"intervals": {_STEMS: rule}}


def _clauses(part: object) -> int:
    if isinstance(part, dict):
        return len(_LEAF_QUERIES & part.keys()) + sum(map(_clauses, part.values()))
    return sum(map(_clauses, part)) if isinstance(part, list) else 0


def fact_filter(terms: Iterable[FactTerm]) -> Json:
    """On the nested documents themselves. Terms mostly share their absent keys, which are then read once."""
    ways = defaultdict(list)
    for term in terms:
        if all(term.clauses):
            ranges = (
                {"range": {f"facts.{name}": {"gte": low, "lte": high}}} for name, low, high in term.bounds
            )
            ways[term.absent].append({"bool": {"filter": [*map(_any_key, term.clauses), *ranges]}})
    groups: list[Json] = [
        {"bool": {"filter": any_query(own), "must_not": [_any_key(absent)] if absent else []}}
        for absent, own in ways.items()
    ]
    return any_query(groups) if groups else {"match_none": {}}


def _any_key(keys: frozenset[str]) -> Json:
    if len(keys) == 1:
        return {"term": {"facts.keys": min(keys)}}
    listed = list(keys)
    parts = (listed[start : start + _MOST_KEYS] for start in range(0, len(listed), _MOST_KEYS))
    return any_query([{"terms": {"facts.keys": some}} for some in parts])


def _term(term: Term) -> Json:
    operands = [_phrase(phrase, term.context) for phrase in dict.fromkeys(term.phrases)]
    if term.sections is not None:
        operands.append(_any_of([_token(section_token(name)) for name in sorted(term.sections)]))
    if len(operands) == 1:
        return {"intervals": {_STEMS: operands[0]}}
    together = {
        "intervals": operands,
        "mode": "unordered",
        "filter": {"not_containing": _token(SENTENCE_END)},
    }
    return {"intervals": {_STEMS: {"all_of": together}}}


def _phrase(phrase: Phrase, context: ContextFilter) -> Json:
    """Each required axis may reach the first word from before, or else the last word from after.

    That choice is a filter, because Lucene multiplies out any choice among the intervals themselves.
    """
    rule = _tagged(phrase, lacks=context.forbidden | context.forbidden << AXIS_COUNT)
    for axis in Axis(context.required):
        ways = [_tagged(phrase, has=axis), _tagged(phrase, has=axis << AXIS_COUNT)]
        rule = _filtered(rule, "containing", _any_of(ways))
    return rule


def _tagged(phrase: Phrase, has: int = 0, lacks: int = 0) -> Json:
    """The tags from before are asked of the first word, and those from after of the last."""
    asked = [0] * len(phrase)
    asked[0] = ALL_AXES
    asked[-1] |= ALL_AXES << AXIS_COUNT
    words = [_word(slot, has & bits, lacks & bits) for slot, bits in zip(phrase, asked, strict=True)]
    return words[0] if len(words) == 1 else _in_a_row(words)


def _word(slot: Slot, has: int, lacks: int) -> Json:
    if slot.compare is Compare.PREFIX:
        rule: Json = {"prefix": {"prefix": slot.value, "use_field": _WORDS}}
    else:
        rule = _token(slot.value, _STEMS if slot.compare is Compare.STEM else _WORDS)
    for flag in flags_of(has) + [CAPITALS_FLAG] * slot.needs_capitals:
        rule = _filtered(rule, "containing", _token(flag))
    if lacks:
        rule = _filtered(rule, "not_containing", _any_of([_token(flag) for flag in flags_of(lacks)]))
    return rule


def _token(token: str, field: str = _STEMS) -> Json:
    return {"match": {"query": token} | ({} if field == _STEMS else {"use_field": field})}


def _in_a_row(rules: list[Json]) -> Json:
    return {"all_of": {"intervals": rules, "mode": "ordered", "max_gaps": 0}}


def _filtered(rule: Json, relation: str, other: Json) -> Json:
    return {"all_of": {"intervals": [rule], "filter": {relation: other}}}


def _any_of(rules: list[Json]) -> Json:
    return rules[0] if len(rules) == 1 else {"any_of": {"intervals": rules}}
