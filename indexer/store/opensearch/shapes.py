"""Counts each sentence's matching facts on the node, in one pass, with memory only for each shape."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from chartsift.indexer.format.facts import FactTerm
from chartsift.indexer.store.opensearch.query import Json, fact_filter
from chartsift.indexer.store.snapshot import Shape

PLACES_PER_SENTENCE = 1 << 24
"""A fact's place is its sentence's number times this, plus that sentence's count of words."""
NOTE_NUMBER = "_seq_no"
"""A note and its facts share it. Notes of different shards may too."""

# A note's facts come together and in order, so a sentence with three counts for one, two and three.
_COUNT = """
long note = doc['_seq_no'].value; long place = doc['facts.place'].value; long[] last = state.last;
last[2] = note == last[0] && place == last[1] ? last[2] + 1 : 1; last[0] = note; last[1] = place;
long shape = (last[2] << 24) + place % (1 << 24);
List seen = state.shapes.get(shape);
if (seen == null) { seen = [0L]; state.shapes.put(shape, seen) }
seen[0]++;
if (seen.size() <= params.most || state.wanted.contains(shape)) { seen.add(note) }
"""
_START = """
state.last = new long[] {-1, 0, 0}; state.shapes = new HashMap(); state.wanted = new HashSet();
for (def shape : params.wanted) { state.wanted.add((long) shape) }
"""
_FINISH = "List rows = []; for (def e : state.shapes.entrySet()) { rows.add([e.key, e.value]) } return rows"
_NOTES_PER_SHAPE = 40


class Reached(NamedTuple):
    """For each shape, the sentences of its length that have at least its count of facts."""

    counts: Counter[Shape]
    notes: dict[Shape, list[int]]
    """The number of each one's note. For a common shape that was not asked for, only of some."""

    def exactly(self) -> dict[Shape, int]:
        exact = {(n, words): count - self.counts[n + 1, words] for (n, words), count in self.counts.items()}
        return {shape: count for shape, count in exact.items() if count}

    def lists(self, shapes: Collection[Shape]) -> bool:
        return all(len(self.notes.get(shape, ())) == self.counts[shape] for shape in shapes)


def among_facts(terms: Sequence[FactTerm], aggregation: Json) -> Json:
    """An aggregation over the facts that the terms find. Its result is at `["found"]["each"]`."""
    found = {"filter": fact_filter(terms), "aggs": {"each": aggregation}}
    return {"nested": {"path": "facts"}, "aggs": {"found": found}}


def counting(wanted: Collection[Shape]) -> Json:
    params = {"most": _NOTES_PER_SHAPE, "wanted": [n * PLACES_PER_SENTENCE + words for n, words in wanted]}
    scripts = {"init_script": _START, "map_script": _COUNT, "combine_script": _FINISH}
    return {"scripted_metric": {**scripts, "reduce_script": "states", "params": params}}


def reached_in(result: Json) -> Reached:
    reached = Reached(Counter(), {})
    for rows in result["value"]:
        for packed, (count, *notes) in rows or ():
            shape = divmod(packed, PLACES_PER_SENTENCE)
            reached.counts[shape] += count
            reached.notes.setdefault(shape, []).extend(notes)
    return reached
