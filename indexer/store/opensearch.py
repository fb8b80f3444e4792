"""The production store: one index per generation, reached through an alias."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from importlib.resources import files

from opensearchpy import exceptions

from indexer.store.contract import Store, Writer
from indexer.store.info import IndexInfo
from indexer.store.opensearch_client import Connection
from indexer.store.opensearch_query import Json
from indexer.store.opensearch_snapshot import KEEP_ALIVE, OpenSearchSnapshot
from indexer.store.opensearch_writer import OpenSearchWriter
from indexer.store.snapshot import Snapshot


class OpenSearchStore(Store):
    def __init__(self, address: str) -> None:
        self._connection = Connection(address)
        self._client = self._connection.client
        self._alias = self._connection.alias
        self._unfinished_alias = f"{self._alias}.unfinished"
        self.name = self._connection.name

    def info(self) -> IndexInfo | None:
        with self._connection.explaining_errors():
            records = self._records(self._alias)
        if not records:
            return None
        (index, record), *others = records.items()
        if others or not record or not index.startswith(f"{self._alias}."):
            raise self._connection.failure("is not a chartsift index. Choose another name.")
        return IndexInfo.from_record(record, self.name)

    @contextmanager
    def snapshot(self, info: IndexInfo) -> Iterator[Snapshot]:
        with self._connection.explaining_errors():
            options = {"keep_alive": KEEP_ALIVE, "allow_partial_pit_creation": "false"}
            point_in_time = self._client.create_pit(index=self._index(info), params=options)["pit_id"]
            try:
                yield OpenSearchSnapshot(self._connection, point_in_time, info)
            finally:
                with suppress(exceptions.TransportError):  # it expires by itself
                    self._client.delete_pit(body={"pit_id": [point_in_time]})

    @contextmanager
    def writer(self, info: IndexInfo) -> Iterator[Writer]:
        with self._connection.explaining_errors():
            writer = OpenSearchWriter(self._connection, self._alias)
            try:
                yield writer
            finally:
                writer.flush()

    @contextmanager
    def new_generation(self, info: IndexInfo) -> Iterator[Writer]:
        definition = json.loads(files("mappings").joinpath("opensearch.json").read_bytes())
        definition["mappings"]["_meta"] = {"chartsift": asdict(info)}
        definition["aliases"] = {self._unfinished_alias: {}}
        with self._connection.explaining_errors():
            previous = self.info()
            self._remove_unfinished(info.owner)
            self._client.indices.create(index=self._index(info), body=definition)
            try:
                yield OpenSearchWriter(self._connection, self._unfinished_alias)
                self._swap(previous, info)
            finally:
                with suppress(exceptions.TransportError):  # the next generation removes it
                    self._remove_unfinished(info.owner)

    def close(self) -> None:
        self._client.close()

    def _index(self, info: IndexInfo) -> str:
        return f"{self._alias}.{info.generation}"

    def _swap(self, previous: IndexInfo | None, info: IndexInfo) -> None:
        index = self._index(info)
        actions: list[Json] = [
            # An alias has one write index, so of two workspaces that race for a name, one is refused.
            {"add": {"index": index, "alias": self._alias, "is_write_index": True}},
            {"remove": {"index": index, "alias": self._unfinished_alias}},
        ]
        if previous:
            actions.append({"remove_index": {"index": self._index(previous)}})
        self._client.indices.update_aliases(body={"actions": actions})

    def _remove_unfinished(self, owner: str) -> None:
        for index, record in self._records(self._unfinished_alias).items():
            if record.get("owner") == owner:
                self._client.indices.delete(index=index)

    def _records(self, alias: str) -> dict[str, Json]:
        """What chartsift recorded in each index behind a name."""
        try:
            reply = self._client.indices.get_mapping(index=alias)
        except exceptions.NotFoundError as error:
            if error.error != "index_not_found_exception":
                raise
            return {}
        if not isinstance(reply, dict) or not all(isinstance(index, dict) for index in reply.values()):
            raise exceptions.SerializationError
        return {
            name: body.get("mappings", {}).get("_meta", {}).get("chartsift", {})
            for name, body in reply.items()
        }
