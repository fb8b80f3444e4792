"""The connection to OpenSearch. Its errors name the store, and never a password, a query or a note."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

from opensearchpy import OpenSearch, exceptions

from indexer.store.info import StoreError
from ranker.errors import ChartsiftError

_TIMEOUT_SECONDS = 300
_INDEX_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,99}")
_ERROR_TYPE = re.compile(r"[a-z_]+")

# The client logs request bodies at DEBUG and tracebacks at WARNING.
logging.getLogger("opensearch").setLevel(logging.ERROR)


class Connection:
    def __init__(self, address: str) -> None:
        try:
            parts = urlsplit(address)
            prefix, _, self.alias = parts.path.rstrip("/").rpartition("/")
            port = parts.port or {"http": 80, "https": 443}[parts.scheme]
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.fragment:
                raise ValueError
            if not _INDEX_NAME.fullmatch(self.alias):
                raise ValueError
        except (ValueError, KeyError):
            raise ChartsiftError(
                "The store must look like https://host:9200/name, where the name has only lower-case letters, "
                "digits, - and _. Leave it out to use SQLite."
            ) from None
        self.name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{prefix}/{self.alias}"
        self.client = OpenSearch(
            [{"host": parts.hostname, "port": port, "url_prefix": prefix}],
            use_ssl=parts.scheme == "https",
            verify_certs=True,
            http_auth=(unquote(parts.username), unquote(parts.password or "")) if parts.username else None,
            timeout=_TIMEOUT_SECONDS,
        )

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except exceptions.OpenSearchException as error:
            raise self.failure(_explain(error)) from None

    def failure(self, what_happened: str) -> StoreError:
        return StoreError(f"OpenSearch at {self.name} {what_happened}")


def _explain(error: exceptions.OpenSearchException) -> str:
    if isinstance(error, exceptions.SSLError):
        return "failed the TLS check. Check that it speaks https, and set SSL_CERT_FILE to your CA's file."
    if isinstance(error, exceptions.ConnectionError):
        return "cannot be reached. Check that it is running, and the scheme, host and port of the store."
    if isinstance(error, exceptions.AuthenticationException | exceptions.AuthorizationException):
        return "refused access. Check the user and password in the store's address, and that user's roles."
    if isinstance(error, exceptions.TransportError):
        kind = error.error if _ERROR_TYPE.fullmatch(str(error.error)) else "no error type"
        return f"answered {error.status_code} ({kind}). Check the cluster's health, disk space and log."
    return "gave an answer that is not OpenSearch's. Check the host and port of the store."
