"""Reading one generation's documents, one per note."""

import heapq
from base64 import b64decode
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, product
from operator import itemgetter
from typing import Any

from opensearchpy import exceptions

from chartsift.core.batches import batches
from chartsift.core.words import WORD
from chartsift.indexer.format.facts import FactTerm
from chartsift.indexer.format.notes import NOTE_FIELDS, Note, StoredNote
from chartsift.indexer.format.tokens import forms_of
from chartsift.indexer.store.info import IndexInfo
from chartsift.indexer.store.opensearch.groups import MOST_GROUPS, Group, counting_groups, whole_counts
from chartsift.indexer.store.opensearch.query import (
    EVERYTHING,
    MAX_CLAUSES,
    Json,
    clauses_of,
    close_spellings,
    compile_terms,
    other_word_starting,
    within_clause_limit,
)
from chartsift.indexer.store.opensearch.searcher import Searcher
from chartsift.indexer.store.opensearch.shapes import (
    NOTE_NUMBER,
    PLACES_PER_SENTENCE,
    Reached,
    among_facts,
    counting,
    reached_in,
)
from chartsift.indexer.store.snapshot import NoteHeader, SentenceCount, Shape, StoreTerm, Totals

ANNOTATION = "annotation_values"
"""Before format 3 no field has this name, so none comes back, and the annotation is in the source."""
_ROWS_PER_PAGE = 10_000
_NOTES_PER_PAGE = 500
_MOST_BUCKETS = 60_000


class OpenSearchSnapshot:
    def __init__(self, searcher: Searcher, info: IndexInfo) -> None:
        self._searcher, self._search = searcher, searcher.search
        self.info = info
        self._ahead: dict[Group, tuple[Collection[str] | None, dict[str, int]]] = {}
        self._reached: dict[tuple[FactTerm, ...], Reached] = {}

    def is_empty(self) -> bool:
        return not self._exists(EVERYTHING)

    def totals(self, patients: Collection[str] | None = None) -> Totals:
        sums = {field: {"sum": {"field": field}} for field in ("sentence_count", "word_count")}
        replies = [
            self._search(theirs, track_total_hits=True, aggs=sums) for theirs in _of_patients(patients)
        ]
        return Totals(
            sum(reply["hits"]["total"]["value"] for reply in replies),
            *(int(sum(reply["aggregations"][field]["value"] for reply in replies)) for field in sums),
        )

    def patient_ids(self) -> set[str]:
        return set(self._counts(EVERYTHING, "patient_id"))

    def has_patient(self, patient_id: str) -> bool:
        return self._exists({"term": {"patient_id": patient_id}})

    def note_types(self, patients: Collection[str] | None = None) -> set[str]:
        return {name for theirs in _of_patients(patients) for name in self._counts(theirs, "note_type")}

    def patients_matching(
        self, terms: Sequence[StoreTerm], patients: Collection[str] | None = None
    ) -> dict[str, int]:
        if tuple(terms) in self._ahead and self._ahead[tuple(terms)][0] is patients:
            return self._ahead.pop(tuple(terms))[1]
        queries = compile_terms(terms)
        if len(queries) == 1:
            filters = ({"bool": {"filter": [theirs, *queries]}} for theirs in _of_patients(patients))
            return {patient: n for each in filters for patient, n in self._counts(each, "patient_id").items()}
        counts = Counter(header.patient_id for header in self.headers_matching(terms))
        return (
            counts if patients is None else {patient: counts[patient] for patient in counts.keys() & patients}
        )

    def ask_ahead(self, groups: Sequence[Sequence[StoreTerm]], patients: Collection[str] | None) -> None:
        """One search counts for several groups. One with too many patients is left to be asked page by page."""
        theirs = _of_patients(patients)
        sizes = {tuple(terms): sum(map(clauses_of, terms)) for terms in groups}
        least = MAX_CLAUSES // MOST_GROUPS
        asked = {terms: max(size, least) for terms, size in sizes.items() if 0 < size <= MAX_CLAUSES}
        if len(asked) < 2 or len(theirs) != 1:
            return
        if len(asked) > 2:  # of several terms, which seldom take only one search
            self._searcher.hold()
        for some in within_clause_limit(asked):
            whole = self._patients_of_each(some, theirs[0])
            if len(whole) == len(some) or not self._searcher.take_back():
                self._ahead |= {terms: (patients, counts) for terms, counts in whole.items()}

    def _patients_of_each(self, groups: list[Group], theirs: Json) -> dict[Group, dict[str, int]]:
        queries, aggregation = counting_groups(groups, _MOST_BUCKETS)
        try:
            reply = self._search(theirs, any_of=queries, aggs={"groups": aggregation})
        except exceptions.RequestError:  # the cluster allows no scripts
            return {}
        return dict(whole_counts(groups, reply["aggregations"]["groups"]))

    def headers_matching(
        self, terms: Sequence[StoreTerm], patients: Collection[str] | None = None
    ) -> set[NoteHeader]:
        options = {"size": _ROWS_PER_PAGE, "stored_fields": "_none_", "docvalue_fields": NoteHeader._fields}
        return {
            NoteHeader._make(hit["fields"].get(field, [None])[0] for field in NoteHeader._fields)
            for query in compile_terms(terms)
            for theirs in _of_patients(patients)
            for hit in self._hits([query, theirs], **options)
        }

    def months_matching(self, terms: Sequence[StoreTerm], patients: Collection[str]) -> None:
        """The engine's counts of distinct patients are only approximate."""

    def sentence_shapes(self, terms: Sequence[FactTerm]) -> dict[Shape, int] | None:
        reached = self._count_shapes(terms, ())
        return reached and reached.exactly()

    def sentences_matching(
        self,
        terms: Sequence[FactTerm],
        shapes: Collection[Shape] | None = None,
        patients: Collection[str] | None = None,
    ) -> list[SentenceCount] | None:
        queries = compile_terms(terms)
        if len(queries) != 1:
            return None
        found: list[SentenceCount] = []
        for theirs, likely in product(_of_patients(patients), self._with_shapes(terms, shapes)):
            if (own := self._sentences(terms, [*queries, theirs, likely])) is None:
                return None
            found += (each for each in own if shapes is None or (each.facts, each.word_count) in shapes)
        return found

    def _count_shapes(self, terms: Sequence[FactTerm], wanted: Collection[Shape]) -> Reached | None:
        """None for too many terms, and where the cluster allows no scripts."""
        known, queries = self._reached.get(tuple(terms)), compile_terms(terms)
        if (known and known.lists(wanted)) or len(queries) != 1:
            return known
        try:
            reply = self._search(queries[0], aggs={"facts": among_facts(terms, counting(wanted))})
        except exceptions.RequestError:
            return None
        self._reached[tuple(terms)] = reached_in(reply["aggregations"]["facts"]["found"]["each"])
        return self._reached[tuple(terms)]

    def _with_shapes(self, terms: Sequence[FactTerm], shapes: Collection[Shape] | None) -> list[Json]:
        """Filters that between them select at least the notes with such a sentence, each once."""
        if shapes is None or not (reached := self._count_shapes(terms, shapes)):
            return [EVERYTHING]
        numbers = {number for shape in shapes for number in reached.notes.get(shape, ())}
        return [{"terms": {NOTE_NUMBER: some}} for some in batches(numbers, _ROWS_PER_PAGE)]

    def _sentences(self, terms: Sequence[FactTerm], filters: list[Json]) -> list[SentenceCount] | None:
        fields = ("patient_id", "source", "note_id", "sentence_count")
        options = {"size": _ROWS_PER_PAGE, "stored_fields": "_none_", "docvalue_fields": fields}
        hits = self._hits(filters, **options)
        notes = {hit["sort"][0]: [hit["fields"][field][0] for field in fields] for hit in hits}
        if any(note[-1] >= _MOST_BUCKETS for note in notes.values()):
            return None
        return [
            SentenceCount._make((*notes[key][:-1], *divmod(place, PLACES_PER_SENTENCE), count))
            for some in batches(notes, _ROWS_PER_PAGE, _MOST_BUCKETS // 2, lambda key: notes[key][-1] + 1)
            for key, place, count in self._places(some, terms)
        ]

    def _places(self, keys: list[str], terms: Sequence[FactTerm]) -> Iterator[tuple[str, int, int]]:
        """How many of the facts found are at each place of each note."""
        facts = among_facts(terms, {"terms": {"field": "facts.place", "size": _MOST_BUCKETS}})
        by_key = {"field": "key", "size": len(keys), "execution_hint": "map"}
        reply = self._search(
            {"terms": {"key": keys}}, aggs={"notes": {"terms": by_key, "aggs": {"facts": facts}}}
        )
        for note in reply["aggregations"]["notes"]["buckets"]:
            for place in note["facts"]["found"]["each"]["buckets"]:
                yield note["key"], place["key"], place["doc_count"]

    def words_like(self, word: str, root: str) -> set[str]:
        spellings = self._search(EVERYTHING, suggest={"spellings": close_spellings(word)})["suggest"]
        close = {option["text"] for entry in spellings["spellings"] for option in entry["options"]}
        # No API lists a field's terms, so each round reads notes that have one not yet seen.
        seen: set[str] = set()
        while hits := self._search(other_word_starting(root, seen), size=20, _source=["text"])["hits"][
            "hits"
        ]:
            words = (forms_of(found).word for hit in hits for found in WORD.findall(hit["_source"]["text"]))
            fresh = {found for found in words if found.startswith(root)} - seen
            seen |= fresh
            if not fresh or len(seen) > MAX_CLAUSES:
                break
        return close | seen

    def notes(self) -> Iterator[StoredNote]:
        return map(stored_note, self._whole([EVERYTHING]))

    def notes_matching(self, terms: Sequence[StoreTerm], patients: Collection[str]) -> Iterator[StoredNote]:
        queries = compile_terms(terms)
        for theirs in _of_patients(patients):
            pages = (self._whole([query, theirs]) for query in queries)
            for _, same_note in groupby(heapq.merge(*pages, key=itemgetter("sort")), itemgetter("sort")):
                yield stored_note(next(same_note))

    def notes_with_keys(self, keys: Collection[str]) -> Iterator[StoredNote]:
        for some in batches(sorted(keys), _ROWS_PER_PAGE):
            yield from map(stored_note, self._whole([{"terms": {"key": some}}]))

    def notes_of(self, patient_id: str) -> list[StoredNote]:
        return list(map(stored_note, self._whole([{"term": {"patient_id": patient_id}}], "vectors")))

    def _whole(self, filters: list[Json], *fields: str) -> Iterator[Json]:
        return self._hits(filters, size=_NOTES_PER_PAGE, docvalue_fields=[ANNOTATION, *fields])

    def _exists(self, query: Json) -> bool:
        return bool(self._search(query, size=1, _source=False)["hits"]["hits"])

    def _counts(self, query: Json, field: str) -> dict[str, int]:
        """How many matching notes have each value of a field."""
        pages: Json = {"size": _ROWS_PER_PAGE, "sources": [{"value": {"terms": {"field": field}}}]}
        counts: dict[str, int] = {}
        while True:
            page = self._search(query, aggs={"values": {"composite": pages}})["aggregations"]["values"]
            counts.update((bucket["key"]["value"], bucket["doc_count"]) for bucket in page["buckets"])
            if len(page["buckets"]) < _ROWS_PER_PAGE:
                return counts
            pages["after"] = page["after_key"]

    def _hits(self, filters: list[Json], **options: Any) -> Iterator[Json]:
        """Every match, in the order of its key."""
        query = {"bool": {"filter": filters}}
        page = self._search(query, track_total_hits=True, sort=["key"], **options)["hits"]
        remaining = page["total"]["value"]
        while page["hits"]:
            yield from page["hits"]
            remaining -= len(page["hits"])
            if remaining == 0:
                break
            page = self._search(query, search_after=page["hits"][-1]["sort"], sort=["key"], **options)["hits"]
        if remaining:
            raise self._searcher.failure("did not return the notes it counted. Check the cluster's health.")


def _of_patients(patients: Collection[str] | None) -> list[Json]:
    """Filters that between them select these patients' notes, each once."""
    if patients is None:
        return [EVERYTHING]
    return [{"terms": {"patient_id": some}} for some in batches(sorted(patients), _ROWS_PER_PAGE)]


def stored_note(hit: Json) -> StoredNote:
    source, fields = hit["_source"], hit.get("fields", {})
    (annotation,), (vectors,) = fields.get(ANNOTATION) or [source["annotation"]], fields.get("vectors", [""])
    note = Note(*(source[field] for field in NOTE_FIELDS))
    return StoredNote(note, b64decode(annotation + "=="), b64decode(vectors + "=="))  # sent unpadded
