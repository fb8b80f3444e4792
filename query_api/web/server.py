"""The application on a port, under uvicorn."""

import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import uvicorn

from chartsift.core.errors import ChartsiftError
from chartsift.query_api.queries import Queries
from chartsift.query_api.web.app import ROUTES, create_app
from chartsift.query_api.web.connections import ImpatientProtocol, WholeRequests
from chartsift.query_api.web.drafts import remove_drafts
from chartsift.query_api.web.settings import LOOPBACK, ServerSettings
from chartsift.query_api.web.workers.pools import MOST_IN_POOL, Pools, RequestKind

THREADS = MOST_IN_POOL * (len(RequestKind) + 1)
"""Most only wait for a worker process. With every pool full, some are left for the server's own routes."""
_OPEN_FILES = 65_536
_HEADER_BYTES = 65_536
_KEEP_ALIVE_SECONDS = 25
_STOP_SECONDS = 2


@contextmanager
def serving(queries: Queries, settings: ServerSettings) -> Iterator[str]:
    """Serve from other threads for the length of the block, which is given the server's URL."""
    index = queries.user_scope.index
    context = _tls_context(settings.tls_certificate, settings.tls_key) if settings.tls_certificate else None
    with ExitStack() as running:
        listener = running.enter_context(_listen(settings.host, settings.port))
        remove_drafts(index.folder)
        if not index.is_remote:
            # An older file is upgraded here, where no time limit stops it. /ready reports any fault.
            with suppress(ChartsiftError):
                index.store.read(lambda _: None)
        _allow_many_connections()
        pools = running.enter_context(closing(Pools(index, settings, ROUTES))) if settings.workers else None
        app = running.enter_context(closing(WholeRequests(create_app(queries, settings, pools), THREADS)))
        url = _url(settings, listener.getsockname()[1])
        running.enter_context(_uvicorn(app, listener, context))
        yield url


@contextmanager
def _uvicorn(app: WholeRequests, listener: socket.socket, context: ssl.SSLContext | None) -> Iterator[None]:
    config = uvicorn.Config(
        app,
        interface="asgi3",
        loop="asyncio",
        http=ImpatientProtocol,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,  # a mistaken client may have put an id in its URL
        proxy_headers=False,  # the authenticator decides whose forwarding headers to believe
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_STOP_SECONDS,
        h11_max_incomplete_event_size=_HEADER_BYTES,
    )
    config.load()
    config.ssl = context
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    while thread.is_alive() and not server.started:
        thread.join(0.005)
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


def _tls_context(certificate: Path, key: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError:
        raise ChartsiftError(
            "--tls-cert and --tls-key must be readable PEM files that belong together, and the key must have "
            "no passphrase."
        ) from None
    return context


def _allow_many_connections() -> None:
    """Under the usual limit of 1,024 open files, idle connections could leave none for the index."""
    with suppress(ImportError, ValueError):  # Windows has no such limit
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, most), hard))


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ChartsiftError(
            f"Port {port} of {host} cannot be used: {str(error.strerror).partition(' (')[0]}. "
            "Choose another --port."
        ) from None


def _url(settings: ServerSettings, port: int) -> str:
    if settings.proxies and settings.public_names[0] not in ("localhost", LOOPBACK):
        return f"https://{settings.public_names[0]}"
    name = settings.public_names[0] if settings.public_names else settings.host
    return (
        f"{'https' if settings.tls_certificate else 'http'}://{f'[{name}]' if ':' in name else name}:{port}"
    )
