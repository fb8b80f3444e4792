"""Reading and writing one generation's documents, one per note."""

from base64 import b64decode, b64encode
from collections.abc import Collection, Iterator, Sequence

from opensearchpy import helpers

from indexer.notes import NOTE_FIELDS, Note, StoredNote
from indexer.store.contract import IndexInfo, PreparedNote, Totals
from indexer.store.opensearch_client import Connection
from indexer.store.opensearch_query import SENTENCE_END, Json, compile_term
from indexer.terms import Term

KEEP_ALIVE = "30m"
_PATIENTS_PER_PAGE = 10_000
_NOTES_PER_PAGE = 500
_BULK_BYTES = 10_000_000
_BULK_RETRIES = 6
_EVERYTHING: Json = {"match_all": {}}


class OpenSearchSnapshot:
    def __init__(self, connection: Connection, point_in_time: str, info: IndexInfo) -> None:
        self._connection = connection
        self._point_in_time = point_in_time
        self.info = info

    def is_empty(self) -> bool:
        return not self._search(_EVERYTHING, size=1, _source=False)["hits"]["hits"]

    def totals(self) -> Totals:
        sums = {field: {"sum": {"field": field}} for field in ("sentence_count", "word_count")}
        reply = self._search(_EVERYTHING, track_total_hits=True, aggs=sums)
        return Totals(
            reply["hits"]["total"]["value"], *(int(reply["aggregations"][f]["value"]) for f in sums)
        )

    def patient_ids(self) -> set[str]:
        return self._patients(_EVERYTHING)

    def patients_matching(self, term: Term) -> set[str]:
        return self._patients(compile_term(term))

    def notes(self) -> Iterator[StoredNote]:
        return self._notes([_EVERYTHING])

    def notes_matching(self, terms: Sequence[Term], patients: Collection[str]) -> Iterator[StoredNote]:
        any_term = {"bool": {"should": [compile_term(term) for term in terms], "minimum_should_match": 1}}
        ordered = sorted(patients) if terms else []
        for start in range(0, len(ordered), _PATIENTS_PER_PAGE):
            yield from self._notes(
                [any_term, {"terms": {"patient_id": ordered[start:][:_PATIENTS_PER_PAGE]}}]
            )

    def notes_of(self, patient_id: str) -> list[StoredNote]:
        return list(self._notes([{"term": {"patient_id": patient_id}}], docvalue_fields=["vectors"]))

    def _patients(self, query: Json) -> set[str]:
        pages: Json = {"size": _PATIENTS_PER_PAGE, "sources": [{"id": {"terms": {"field": "patient_id"}}}]}
        patients: set[str] = set()
        while True:
            page = self._search(query, aggs={"patients": {"composite": pages}})["aggregations"]["patients"]
            patients.update(bucket["key"]["id"] for bucket in page["buckets"])
            if len(page["buckets"]) < _PATIENTS_PER_PAGE:
                return patients
            pages["after"] = page["after_key"]

    def _notes(self, filters: list[Json], **extra: object) -> Iterator[StoredNote]:
        query = {"bool": {"filter": filters}}
        paging: Json = {"size": _NOTES_PER_PAGE, "sort": ["key"], **extra}
        page = self._search(query, track_total_hits=True, **paging)["hits"]
        remaining = page["total"]["value"]
        while page["hits"]:
            yield from map(_stored_note, page["hits"])
            remaining -= len(page["hits"])
            if remaining == 0:
                break
            page = self._search(query, search_after=page["hits"][-1]["sort"], **paging)["hits"]
        if remaining:
            raise self._connection.failure("did not return the notes it counted. Check the cluster's health.")

    def _search(self, query: Json, **options: object) -> Json:
        body = {
            "query": {"constant_score": {"filter": query}},
            "pit": {"id": self._point_in_time, "keep_alive": KEEP_ALIVE},
            "size": 0,
            "track_total_hits": False,
            **options,
        }
        reply: Json = self._connection.client.search(body=body, allow_partial_search_results=False)
        if reply["timed_out"] or reply["_shards"]["successful"] != reply["_shards"]["total"]:
            raise self._connection.failure("answered only in part. Check the cluster's health.")
        return reply


def _stored_note(hit: Json) -> StoredNote:
    source = hit["_source"]
    (vectors,) = hit.get("fields", {}).get("vectors", [""])
    note = Note(*(source[field] for field in NOTE_FIELDS))
    return StoredNote.unpack(
        note, b64decode(source["annotation"]), b64decode(vectors + "==")
    )  # sent unpadded


class OpenSearchWriter:
    def __init__(self, connection: Connection, alias: str) -> None:
        self._connection = connection
        self._alias = alias

    def fingerprints(self, keys: Sequence[str]) -> dict[str, str]:
        reply = self._connection.client.mget(
            index=self._alias, body={"ids": list(keys)}, _source_includes="fingerprint"
        )
        if any("error" in document for document in reply["docs"]):
            raise self._connection.failure("could not look up some notes. Check the cluster's health.")
        return {found["_id"]: found["_source"]["fingerprint"] for found in reply["docs"] if found["found"]}

    def put(self, notes: Sequence[PreparedNote]) -> None:
        outcomes = helpers.streaming_bulk(
            self._connection.client,
            ({"_id": note.stored.note.key, "_source": _document(note)} for note in notes),
            index=self._alias,
            require_alias=True,
            max_chunk_bytes=_BULK_BYTES,
            max_retries=_BULK_RETRIES,
            raise_on_error=False,
            yield_ok=False,
        )
        if failures := [outcome["index"] for _, outcome in outcomes]:
            raise self._connection.failure(
                f"refused {len(failures)} notes ({failures[0]['status']}, {failures[0]['error']['type']}). "
                "Check its disk space and log, then run the command again."
            )

    def flush(self) -> int:
        refreshed = self._connection.client.indices.refresh(index=self._alias)
        counted = self._connection.client.count(index=self._alias)
        if refreshed["_shards"]["failed"] or counted["_shards"]["failed"]:
            raise self._connection.failure("could not make the notes visible. Check the cluster's health.")
        return int(counted["count"])


def _document(prepared: PreparedNote) -> Json:
    stored = prepared.stored
    return {field: getattr(stored.note, field) for field in (*NOTE_FIELDS, "key", "fingerprint")} | {
        "sentence_count": len(stored.sentences),
        "word_count": prepared.word_count,
        "annotation": b64encode(stored.pack_annotation()).decode(),
        "vectors": b64encode(stored.vectors).decode() or None,
        "tokens": f" {SENTENCE_END} ".join(prepared.tokens),
    }
