"""Sends the searches of one job, so that each answer is whole and all are of one moment."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from chartsift.core.errors import ChartsiftError
from chartsift.indexer.store.opensearch.client import Connection
from chartsift.indexer.store.opensearch.query import EVERYTHING, Json

KEEP_ALIVE = "30m"


class Expected(NamedTuple):
    """The index that the alias is taken to name, and the error if it has no note of that index."""

    index_name: str
    otherwise: ChartsiftError


class ChangedError(Exception):
    """The index changed between a job's first search and its point in time."""


class Searcher:
    """One search is of one moment by itself, so it can go without a point in time.

    If another follows, the point in time is opened, and the first must give the same answer there.
    """

    def __init__(
        self, connection: Connection, point_in_time: Callable[[], str], expected: Expected | None = None
    ) -> None:
        self.failure = connection.failure
        self._connection, self._open, self._expected = connection, point_in_time, expected
        self._is_confirmed = expected is None
        self._point_in_time = ""
        self._first: tuple[Json, Json] | None = None

    def hold(self) -> None:
        """Open the point in time, if it is not open yet."""
        if not self._point_in_time:
            self._point_in_time = self._open()
            if self._first and _answer(self._send(self._first[0])) != _answer(self._first[1]):
                raise ChangedError

    def take_back(self) -> bool:
        """Forget the only search so far, whose answer must then go unused. False once a point in time is open."""
        if not self._point_in_time:
            self._first, self._is_confirmed = None, self._expected is None
            self.hold()
            return True
        return False

    def confirm(self) -> None:
        """That it is of the expected index, and has notes. Any search that found one has shown so already."""
        if not self._is_confirmed:
            self.search(EVERYTHING)

    def search(self, query: Json, *, any_of: Sequence[Json] = (), **options: object) -> Json:
        """Only `any_of` gives scores."""
        if self._first:
            self.hold()
        body = {"query": self._confined(query, any_of), "size": 0, "track_total_hits": 1, **options}
        reply = self._send(body)
        if not self._point_in_time:
            self._first = body, reply
        self._is_confirmed |= bool(reply["hits"]["total"]["value"])
        if self._expected and not self._is_confirmed and query is EVERYTHING and not any_of:
            raise self._expected.otherwise
        self.confirm()
        return reply

    def _confined(self, query: Json, any_of: Sequence[Json]) -> Json:
        own = [{"term": {"_index": self._expected.index_name}}] if self._expected else []
        scored = {"should": any_of, "minimum_should_match": 1} if any_of else {}
        return {"bool": {"filter": [query, *own], **scored}}

    def _send(self, body: Json) -> Json:
        if self._point_in_time:
            index, body = None, body | {"pit": {"id": self._point_in_time, "keep_alive": KEEP_ALIVE}}
        else:
            index = self._connection.alias
        reply: Json = self._connection.client.search(
            index=index, body=body, allow_partial_search_results=False
        )
        if reply["timed_out"] or reply["_shards"]["successful"] != reply["_shards"]["total"]:
            raise self.failure("answered only in part. Check the cluster's health.")
        return reply


def _answer(reply: Json) -> tuple[Json, Json | None, Json | None]:
    return reply["hits"], reply.get("aggregations"), reply.get("suggest")
