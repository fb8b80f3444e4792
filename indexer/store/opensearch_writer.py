"""Writing one generation's documents, one per note."""

from base64 import b64encode
from collections.abc import Sequence

from opensearchpy import helpers

from indexer.notes import NOTE_FIELDS
from indexer.store.contract import PreparedNote
from indexer.store.opensearch_client import Connection
from indexer.store.opensearch_query import SENTENCE_END, Json

_BULK_BYTES = 10_000_000
_BULK_RETRIES = 6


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
        "annotation": b64encode(stored.annotation).decode(),
        "vectors": b64encode(stored.vectors).decode() or None,
        "tokens": f" {SENTENCE_END} ".join(prepared.tokens),
    }
