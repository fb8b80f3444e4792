"""Context-aware search over clinical notes."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chartsift.tagging import Context, tag
    from chartsift.workspace import Workspace
    from indexer.readers.options import SqlQuery
    from indexer.store.info import StoreError
    from query_api.evidence.record import UnknownPatientError
    from query_api.language.errors import QueryError
    from ranker.errors import ChartsiftError

__all__ = [
    "ChartsiftError",
    "Context",
    "QueryError",
    "SqlQuery",
    "StoreError",
    "UnknownPatientError",
    "Workspace",
    "tag",
]

# Imported on first use, so that `chartsift --help` loads no model code.
_HOMES = {
    "ChartsiftError": "ranker.errors",
    "Context": "chartsift.tagging",
    "QueryError": "query_api.language.errors",
    "SqlQuery": "indexer.readers.options",
    "StoreError": "indexer.store.info",
    "UnknownPatientError": "query_api.evidence.record",
    "Workspace": "chartsift.workspace",
    "tag": "chartsift.tagging",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'chartsift' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
