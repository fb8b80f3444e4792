"""The production store: one index per generation, and an alias for each role."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import asdict
from hashlib import sha256
from importlib.resources import files

from opensearchpy import exceptions

from chartsift.core.errors import ChartsiftError
from chartsift.indexer.store.contract import Answer, GenerationRole, Store, Writer
from chartsift.indexer.store.info import INDEX_FORMAT, IndexInfo
from chartsift.indexer.store.opensearch.client import Connection
from chartsift.indexer.store.opensearch.leases import end_leases, leased
from chartsift.indexer.store.opensearch.query import Json
from chartsift.indexer.store.opensearch.searcher import KEEP_ALIVE, ChangedError, Expected, Searcher
from chartsift.indexer.store.opensearch.settings import OpenSearchSettings
from chartsift.indexer.store.opensearch.snapshot import OpenSearchSnapshot
from chartsift.indexer.store.opensearch.writer import OpenSearchWriter
from chartsift.indexer.store.snapshot import Snapshot

_FIRST_FORMAT = "chartsift_first_format"


class OpenSearchStore(Store):
    def __init__(self, address: str, settings: OpenSearchSettings | None = None) -> None:
        self._connection = Connection(address, settings or OpenSearchSettings())
        self._client = self._connection.client
        self._alias = self._connection.alias
        self._aliases = {
            role: self._alias if role is GenerationRole.CURRENT else f"{self._alias}.{role}"
            for role in GenerationRole
        }
        self.name = self._connection.name
        self._last_read: IndexInfo | None = None
        self._closing: set[threading.Thread] = set()

    def info(self) -> IndexInfo | None:
        with self._connection.explaining_errors():
            self._connection.require_opensearch()
            return self._current(self._records(GenerationRole.CURRENT))

    def generations(self, owner: str) -> dict[GenerationRole, IndexInfo]:
        with self._connection.explaining_errors():
            return {
                role: info for role in GenerationRole for info in self._holders(role) if info.owner == owner
            }

    def layout(self) -> str:
        with self._connection.explaining_errors():
            return sha256(json.dumps(self._definition()).encode()).hexdigest()[:16]

    def create(self, info: IndexInfo) -> None:
        def request() -> None:
            if not self._client.indices.exists(index=self._index(info)):
                self._client.indices.create(index=self._index(info), body=definition)

        if unfinished := self.generations(info.owner).get(GenerationRole.UNFINISHED):
            self.drop(unfinished)
        with self._connection.explaining_errors():
            definition = self._definition()
            definition["mappings"]["_meta"] = {"chartsift": asdict(info)}
            definition["aliases"] = {
                self._aliases[GenerationRole.UNFINISHED]: {},
                self._write_alias(info): {},
            }
            self._connection.patiently(request)

    def promote(self, info: IndexInfo, taking_from: str | None = None) -> None:
        def action(verb: str, of: IndexInfo, role: GenerationRole, **options: bool) -> Json:
            return {verb: {"index": self._index(of), "alias": self._aliases[role], **options}}

        def request() -> None:
            holders = {role: self._holders(role) for role in GenerationRole}
            if info in holders[GenerationRole.CURRENT]:
                return
            # An alias has one write index, so of two workspaces that race for a name, one is refused.
            actions = [action("add", info, GenerationRole.CURRENT, is_write_index=True)]
            actions += [action("remove", info, role) for role in GenerationRole if info in holders[role]]
            taken = [
                o for role in GenerationRole for o in holders[role] if info.owner != o.owner == taking_from
            ]
            ended = {*holders[GenerationRole.PREVIOUS], *taken} - {info}
            actions += [{"remove_index": {"index": self._index(other)}} for other in ended]
            for current in set(holders[GenerationRole.CURRENT]) - ended:
                if current.owner != info.owner:
                    raise self._connection.failure("belongs to another workspace. Choose another name.")
                actions += [
                    action("remove", current, GenerationRole.CURRENT),
                    action("add", current, GenerationRole.PREVIOUS),
                ]
            self._client.indices.update_aliases(body={"actions": actions})

        with self._connection.explaining_errors():
            self._connection.patiently(request)

    def drop(self, info: IndexInfo) -> None:
        with self._connection.explaining_errors():
            self._connection.patiently(
                lambda: self._client.indices.delete(index=self._index(info), ignore_unavailable=True)
            )

    def read(self, job: Callable[[Snapshot], Answer], *, is_brief: bool = False) -> Answer:
        """With no request of its own but for the point in time, while the generation stays the same.

        It reads whatever the alias names, and every search asks for notes of the expected generation.
        So a snapshot of another finds none, which is an error, and the job starts again.
        """
        while True:
            info = self._last_read or self.require_info()
            try:
                with self._searching(self._alias, Expected(self._index(info), self._empty())) as searcher:
                    if not is_brief:
                        searcher.hold()
                    answer = job(OpenSearchSnapshot(searcher, info))
                    searcher.confirm()
            except ChangedError:
                is_brief = False
            except ChartsiftError:
                self._last_read = None
                if self.info() == info:
                    raise
            else:
                self._last_read = info
                return answer

    @contextmanager
    def snapshot(self, info: IndexInfo) -> Iterator[Snapshot]:
        with self._searching(self._index(info)) as searcher:
            searcher.hold()
            yield OpenSearchSnapshot(searcher, info)

    @contextmanager
    def _searching(self, index: str, expected: Expected | None = None) -> Iterator[Searcher]:
        with self._connection.explaining_errors(), ExitStack() as held:
            yield Searcher(self._connection, lambda: held.enter_context(self._opened(index)), expected)

    @contextmanager
    def _opened(self, index: str) -> Iterator[str]:
        """A point in time. No answer waits for it to be closed."""

        def close() -> None:
            with suppress(exceptions.TransportError):  # it expires by itself
                self._client.delete_pit(body={"pit_id": [point_in_time]})
            self._closing.discard(thread)

        options = {"keep_alive": KEEP_ALIVE, "allow_partial_pit_creation": "false"}
        point_in_time = self._client.create_pit(index=index, params=options)["pit_id"]
        try:
            yield point_in_time
        finally:
            self._closing.add(thread := threading.Thread(target=close))
            thread.start()

    @contextmanager
    def writer(self, info: IndexInfo) -> Iterator[Writer]:
        with self._connection.explaining_errors():
            if info.format < INDEX_FORMAT:
                self._stamp(info)
            writer = OpenSearchWriter(self._connection, self._write_alias(info))
            writer.flush()  # a killed run may have left writes that no search shows yet
            before = writer.operations()
            yield writer
            writer.flush()
            writer.merge_after(writer.operations() - before)

    def leased(self, info: IndexInfo) -> AbstractContextManager[str]:
        """The name through which a cluster's workers may use a generation, until the block ends."""
        return leased(self._connection, self._index(info))

    def end_leases(self) -> None:
        with self._connection.explaining_errors():
            end_leases(self._connection)

    def close(self) -> None:
        for thread in list(self._closing):
            thread.join()
        self._client.close()

    def _stamp(self, info: IndexInfo) -> None:
        """An older index takes notes in today's format, so the release that made it must now refuse it."""
        meta = {"chartsift": asdict(info) | {"format": INDEX_FORMAT}, _FIRST_FORMAT: info.format}
        self._connection.patiently(
            lambda: self._client.indices.put_mapping(index=self._index(info), body={"_meta": meta})
        )

    def _index(self, info: IndexInfo) -> str:
        return f"{self._alias}.{info.generation}"

    def _write_alias(self, info: IndexInfo) -> str:
        """Writing to an index by its own name would make it anew, with no mapping, if it had been deleted."""
        return f"{self._index(info)}.writes"

    def _definition(self) -> Json:
        """Shards and replicas that are not set stay as the current generation has them."""
        definition: Json = json.loads(files("chartsift.mappings").joinpath("opensearch.json").read_bytes())
        layout, asked = definition["settings"], self._connection.settings
        reply = self._connection.patiently(
            lambda: self._client.indices.get_settings(index=self._alias, ignore_unavailable=True)
        )
        for current in (index["settings"]["index"] for index in reply.values()):
            layout |= {name: current[name] for name in ("number_of_shards", "auto_expand_replicas")}
        if asked.shards is not None:
            layout["number_of_shards"] = str(asked.shards)
        if asked.replicas is not None:
            layout["auto_expand_replicas"] = f"{asked.replicas}-{asked.replicas}"
        return definition

    def _current(self, records: dict[str, Json]) -> IndexInfo | None:
        if not records:
            return None
        (index, record), *others = records.items()
        if others or not record or not index.startswith(f"{self._alias}."):
            raise self._connection.failure("is not a chartsift index. Choose another name.")
        return IndexInfo.from_record(record, self.name)

    def _holders(self, role: GenerationRole) -> list[IndexInfo]:
        records = self._connection.patiently(lambda: self._records(role))
        return [IndexInfo.from_record(record, self.name) for record in records.values() if record]

    def _records(self, role: GenerationRole) -> dict[str, Json]:
        """What chartsift recorded in each index that has a role."""
        try:
            reply = self._client.indices.get_mapping(index=self._aliases[role])
        except exceptions.NotFoundError as error:
            if error.error != "index_not_found_exception":
                raise
            return {}
        if not isinstance(reply, dict) or not all(isinstance(index, dict) for index in reply.values()):
            raise exceptions.SerializationError
        return {name: _record(body.get("mappings", {}).get("_meta", {})) for name, body in reply.items()}


def _record(meta: Json) -> Json:
    """With the format that the index was made in, unless a later release has stamped it."""
    record: Json = meta.get("chartsift", {})
    is_readable = _FIRST_FORMAT in meta and record["format"] <= INDEX_FORMAT
    return record | {"format": meta[_FIRST_FORMAT]} if is_readable else record
