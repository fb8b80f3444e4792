"""Counts each patient's notes for several groups of terms, in one search that evaluates each term once.

Terms that are in the same groups form a part. Each part that a note matches adds its own bit to the note's score,
and a script reads from the score which groups the note is in.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from chartsift.indexer.store.opensearch.query import Json, any_query, compile_terms
from chartsift.indexer.store.snapshot import StoreTerm

Group = tuple[StoreTerm, ...]

MOST_GROUPS = 20
_MOST_PARTS = 24
"""A score is a float, which holds so many bits exactly."""
_UNSCORED = -1
_GROUPS_OF_A_NOTE = """
int bits = _score.intValue(); List groups = [];
for (int n = 0; n < params.masks.size(); n++) { if ((bits & params.masks[n]) != 0) { groups.add(n) } }
return groups.isEmpty() ? [-1] : groups
"""


def counting_groups(groups: Sequence[Group], most_buckets: int) -> tuple[list[Json], Json]:
    """Scoring queries, of which a note must match any, and the aggregation to go with them."""
    parts = _parts(groups)
    queries = [
        {"constant_score": {"filter": any_query(compile_terms(terms)), "boost": 1 << bit}}
        for bit, terms in enumerate(parts.values())
    ]
    masks = [sum(1 << bit for bit, holders in enumerate(parts) if n in holders) for n in range(len(groups))]
    script = {"source": _GROUPS_OF_A_NOTE, "params": {"masks": masks}}
    most = most_buckets // len(groups)
    return queries, {
        "terms": {"script": script, "value_type": "long", "size": len(groups) + 1},
        "aggs": {"patients": {"terms": {"field": "patient_id", "size": most, "shard_size": most}}},
    }


def whole_counts(groups: Sequence[Group], result: Json) -> Iterator[tuple[Group, dict[str, int]]]:
    """Only of the groups whose patients' counts add up to all their notes."""
    found = {bucket["key"]: bucket for bucket in result["buckets"]}
    for number, terms in enumerate(groups) if _UNSCORED not in found else ():
        own = found.get(number, {"doc_count": 0, "patients": {"buckets": []}})
        counts = {bucket["key"]: bucket["doc_count"] for bucket in own["patients"]["buckets"]}
        if sum(counts.values()) == own["doc_count"]:
            yield terms, counts


def _parts(groups: Sequence[Group]) -> dict[tuple[int, ...], Sequence[StoreTerm]]:
    """By the numbers of the groups that they are in."""
    holders, parts = defaultdict(list), defaultdict(list)
    for number, terms in enumerate(groups):
        for term in terms:
            holders[term].append(number)
    for term, numbers in holders.items():
        parts[tuple(numbers)].append(term)
    return {**parts} if len(parts) <= _MOST_PARTS else {(n,): terms for n, terms in enumerate(groups)}
