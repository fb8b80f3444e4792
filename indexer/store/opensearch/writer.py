"""Writing one generation's documents, one per note. Every request is safe to repeat."""

import json
import logging
from base64 import b64encode
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain

from opensearchpy import exceptions

from chartsift.core.batches import batches
from chartsift.indexer.format.notes import NOTE_FIELDS, Note
from chartsift.indexer.store.contract import PreparedNote, StoredVersion, faults_of
from chartsift.indexer.store.opensearch.client import (
    PASSING_STATUSES,
    Connection,
    IncompleteError,
    error_type,
)
from chartsift.indexer.store.opensearch.query import SENTENCE_END, Json
from chartsift.indexer.store.opensearch.shapes import PLACES_PER_SENTENCE
from chartsift.indexer.store.opensearch.snapshot import ANNOTATION, stored_note

_BULK_BYTES = 10_000_000
_PAGE_KEYS = 5000
_PAGE_NOTES = 200
_MERGE_SECONDS = 24 * 3600
_HISTORY_SECONDS = 150
"""A shard keeps deleted documents until it renews its retention leases, which it does every 30 seconds."""
_LEASE_SECONDS = 65
_LARGE_SHARE = 0.25
_DOCUMENTS_WORTH_MERGING = 200_000
"""Notes and facts: those of some 1,600 usual notes."""
_SEGMENT_DOCUMENTS = 10_000_000
"""About 2 GB. Far larger segments would never be merged again."""
_BAD_DOCUMENT = 400

_log = logging.getLogger("chartsift")
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class OpenSearchWriter:
    def __init__(self, connection: Connection, alias: str) -> None:
        self._connection = connection
        self._client = connection.client
        self._alias = alias

    def fingerprints(self, keys: Sequence[str]) -> dict[str, str]:
        pages = (self._pages({"ids": {"values": some}}) for some in batches(keys, _PAGE_KEYS - 1))
        return dict(held for page in chain.from_iterable(pages) for held in page)

    def pages(self, source: str | None = None) -> Iterator[list[StoredVersion]]:
        return self._pages(_from(source))

    def count(self, source: str | None = None) -> int:
        return int(self._search(_from(source), size=0, track_total_hits=True)["total"]["value"])

    def keys_of(self, patient_ids: Collection[str]) -> list[str]:
        pages = (self._pages({"terms": {"patient_id": some}}) for some in batches(patient_ids, _PAGE_KEYS))
        return [held.key for page in chain.from_iterable(pages) for held in page]

    def notes(self, keys: Sequence[str]) -> Iterator[Note]:
        for some in batches(keys, _PAGE_NOTES):
            hits = self._search({"ids": {"values": some}}, size=len(some), docvalue_fields=[ANNOTATION])[
                "hits"
            ]
            yield from (stored_note(hit).as_loaded for hit in hits)

    def put(self, notes: Sequence[PreparedNote]) -> dict[str, str]:
        return faults_of(notes) | self.send(bulk_actions(notes))

    def send(self, actions: dict[str, str]) -> dict[str, str]:
        """As `put`, for notes that `bulk_actions` has written out."""
        return {key: reason for some in _requests(actions) for key, reason in self._bulk(some).items()}

    def offer(self, actions: dict[str, str]) -> dict[str, str]:
        """Try once, and return the actions that are left for `send`. It never pauses, so it suits a thread."""
        try:
            failed = [key for some in _requests(actions) for key in self._failures("".join(some.values()))]
        except exceptions.OpenSearchException:
            return actions
        return {key: actions[key] for key in failed}

    def delete(self, keys: Sequence[str]) -> None:
        for some in batches(keys, _PAGE_KEYS):
            if self._bulk({key: f'{{"delete":{{"_id":"{key}"}}}}\n' for key in some}):
                raise self._connection.failure("refused to delete some notes. Check its log.")

    def flush(self) -> None:
        self._on_all_shards(lambda: self._client.indices.refresh(index=self._alias))

    def erase(self) -> None:
        indices = self._client.indices
        for _ in self._connection.attempts(_HISTORY_SECONDS):
            self._on_all_shards(lambda: indices.flush(index=self._alias, force=True))
            self.flush()
            shards = self._shard_copies()
            if not any(shard["docs"]["deleted"] for shard in shards):
                return
            if not any(map(_keeps_history, shards)):
                self._on_all_shards(
                    lambda: indices.forcemerge(
                        index=self._alias, only_expunge_deletes=True, request_timeout=_MERGE_SECONDS
                    )
                )
                self.flush()
                if not any(shard["docs"]["deleted"] for shard in self._shard_copies()):
                    return
        raise self._connection.failure(
            "no longer finds the removed notes, but still holds their bytes for a replica that is behind. "
            "Bring all its nodes up; the next run erases them."
        )

    def operations(self) -> int:
        """How many notes have ever been written or deleted."""
        return sum(shard["seq_no"]["max_seq_no"] + 1 for shard in self._primaries())

    def merge_after(self, operations: int) -> None:
        """If so many writes were a large load, merge its segments, which halves its size.

        A shard keeps each whole request beside its note, for replicas to catch up with, until a merge.
        Turning that off would let a recovering replica index notes without their words.
        """
        if not operations or operations < _LARGE_SHARE * self.count():
            return
        if sum(shard["docs"]["count"] for shard in self._primaries()) < _DOCUMENTS_WORTH_MERGING:
            return
        _log.warning("The notes are written. Waiting for %s to merge its files.", self._connection.name)
        indices = self._client.indices
        try:
            for _ in self._connection.attempts(_LEASE_SECONDS):
                if not any(map(_keeps_history, shards := self._shard_copies())):
                    break
            segments = 1 + max(shard["docs"]["count"] for shard in shards) // _SEGMENT_DOCUMENTS
            indices.flush(index=self._alias)
            indices.forcemerge(index=self._alias, max_num_segments=segments, request_timeout=_MERGE_SECONDS)
            indices.refresh(index=self._alias)
        except exceptions.OpenSearchException:
            _log.warning("The merge did not finish. The index is whole, and only takes more room.")

    def faults(self) -> list[str]:
        status = self._connection.patiently(lambda: self._client.cluster.health(index=self._alias))["status"]
        return (
            [] if status == "green" else [f"the index's health is {status}: a shard or replica has no node"]
        )

    def _bulk(self, waiting: dict[str, str]) -> dict[str, str]:
        """Resend what the cluster had no room for, and return what it refuses for good."""
        refused: dict[str, str] = {}
        for _ in self._connection.attempts():
            failures = self._send("".join(waiting.values()))
            refused |= {key: kind for key, (status, kind) in failures.items() if status == _BAD_DOCUMENT}
            waiting = {key: waiting[key] for key in failures.keys() - refused.keys()}
            if not waiting:
                return refused
            status, kind = failures[next(iter(waiting))]
            if status not in (*PASSING_STATUSES, 500):
                break
        raise self._connection.failure(
            f"did not take {len(waiting):,} notes ({status}, {kind}). Check its disk space, load and log, "
            "then run the command again."
        )

    def _send(self, body: str) -> dict[str, tuple[int, str]]:
        return self._connection.patiently(lambda: self._failures(body))

    def _failures(self, body: str) -> dict[str, tuple[int, str]]:
        reply = self._client.bulk(body=body, index=self._alias, require_alias=True)
        outcomes = (outcome for item in reply["items"] for outcome in item.values())
        return {o["_id"]: (o["status"], error_type(o["error"]["type"])) for o in outcomes if "error" in o}

    def _pages(self, query: Json) -> Iterator[list[StoredVersion]]:
        options: Json = {"size": _PAGE_KEYS, "sort": ["key"], "stored_fields": "_none_"}
        while hits := self._search(query, docvalue_fields=["fingerprint"], **options)["hits"]:
            yield [StoredVersion(hit["sort"][0], hit["fields"]["fingerprint"][0]) for hit in hits]
            if len(hits) < _PAGE_KEYS:
                break
            options["search_after"] = hits[-1]["sort"]

    def _search(self, query: Json, **options: object) -> Json:
        def request() -> Json:
            reply = self._client.search(index=self._alias, body=body, allow_partial_search_results=False)
            if reply["timed_out"] or reply["_shards"]["successful"] != reply["_shards"]["total"]:
                raise IncompleteError
            return dict(reply["hits"])

        body = {"query": {"constant_score": {"filter": query}}, "track_total_hits": False, **options}
        return self._connection.patiently(request)

    def _on_all_shards(self, action: Callable[[], Json]) -> Json:
        def request() -> Json:
            reply = action()
            if reply["_shards"]["failed"] or not reply["_shards"]["successful"]:
                raise IncompleteError
            return reply

        return self._connection.patiently(request)

    def _primaries(self) -> list[Json]:
        return [shard for shard in self._shard_copies() if shard["routing"]["primary"]]

    def _shard_copies(self) -> list[Json]:
        reply = self._on_all_shards(
            lambda: self._client.indices.stats(index=self._alias, metric="docs", level="shards")
        )
        return [
            copy
            for index in reply["indices"].values()
            for shard in index["shards"].values()
            for copy in shard
        ]


def _keeps_history(shard: Json) -> bool:
    leases = shard["retention_leases"]["leases"]
    return any(lease["retaining_seq_no"] <= shard["seq_no"]["max_seq_no"] for lease in leases)


def _from(source: str | None) -> Json:
    return {"match_all": {}} if source is None else {"term": {"source": source}}


def _requests(actions: dict[str, str]) -> Iterator[dict[str, str]]:
    return map(dict, batches(actions.items(), _PAGE_KEYS, _BULK_BYTES, lambda action: len(action[1])))


def bulk_actions(notes: Sequence[PreparedNote]) -> dict[str, str]:
    """The lines of a bulk request for each note without a fault, by key."""
    documents = ((note.stored.note.key, _to_json(document(note))) for note in notes if not note.fault)
    return {key: f'{{"index":{{"_id":"{key}"}}}}\n{document}\n' for key, document in documents}


def document(prepared: PreparedNote) -> Json:
    stored = prepared.stored
    fields = {field: getattr(stored.note, field) for field in (*NOTE_FIELDS, "key", "fingerprint")} | {
        "sentence_count": len(prepared.tokens),
        "word_count": prepared.word_count,
        "annotation": b64encode(stored.annotation).decode(),
        "vectors": b64encode(stored.vectors).decode() or None,
        "tokens": f" {SENTENCE_END} ".join(prepared.tokens),
    }
    return fields | {"facts": _facts(prepared)} if prepared.facts else fields


def _facts(prepared: PreparedNote) -> list[Json]:
    places = [
        number * PLACES_PER_SENTENCE + min(tokens.count(" "), PLACES_PER_SENTENCE - 1)
        for number, tokens in enumerate(prepared.tokens)
    ]
    facts: list[Json] = []
    for sentence, keys, numbers in prepared.facts:
        facts.append({"keys": keys, "place": places[sentence]})
        if numbers:
            facts[-1].update(
                pair for pair in zip(numbers._fields, numbers, strict=True) if pair[1] is not None
            )
    return facts
