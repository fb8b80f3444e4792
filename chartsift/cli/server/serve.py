"""serve."""

import logging
import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import chartsift
from chartsift.cli.options import DEFAULT_WORKSPACE, Format, FormatOption, StoreOption, WorkspaceOption, emit
from chartsift.core.errors import ChartsiftError

if TYPE_CHECKING:
    from chartsift import Workspace
    from chartsift.query_api.security.roles import Role
    from chartsift.query_api.web.settings import ServerSettings

app = typer.Typer()


def _option(name: str, help: str, **limits: Any) -> Any:
    variable = f"CHARTSIFT_{name.removeprefix('--').replace('-', '_').upper()}"
    return typer.Option(name, envvar=variable, help=help, **limits)


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, _option("--host", "The address to listen on. Beyond loopback, it needs TLS or a proxy.")
    ] = "127.0.0.1",
    public_name: Annotated[
        list[str] | None, _option("--public-name", "A name that users reach it by. Repeatable.")
    ] = None,
    tls_cert: Annotated[Path | None, _option("--tls-cert", "The certificate and its chain, as PEM.")] = None,
    tls_key: Annotated[Path | None, _option("--tls-key", "Its private key, as PEM.")] = None,
    proxy: Annotated[
        list[str] | None, _option("--proxy", "The address or range of the proxy that encrypts. Repeatable.")
    ] = None,
    sso_header: Annotated[
        str | None, _option("--sso-header", "The header in which the proxy names the user.")
    ] = None,
    groups_header: Annotated[
        str | None, _option("--groups-header", "The header in which it lists their groups, with commas.")
    ] = None,
    group: Annotated[
        list[str] | None, _option("--group", "GROUP=ROLE, for those who are not named users. Repeatable.")
    ] = None,
    idle_minutes: Annotated[
        int, _option("--idle-minutes", "When an idle browser is signed out.", min=1, max=720)
    ] = 15,
    rate_limit: Annotated[int, _option("--rate-limit", "Requests a minute for each user.", min=1)] = 120_000,
    workers: Annotated[
        int | None, _option("--workers", "Processes that one user's searches can keep busy.", min=1, max=256)
    ] = None,
    time_limit: Annotated[int, _option("--time-limit", "Seconds that a request may take.", min=1)] = 120,
    log_requests: Annotated[
        bool, typer.Option("--log-requests", help="Log each request's route, status and time.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Serve the pages and the HTTP API. CHARTSIFT_TOKEN sets the owner's token; if no one has a token, one is made."""
    from chartsift.query_api.web.settings import DEFAULT_WORKERS, ServerSettings

    settings = ServerSettings(
        token=os.environ.get("CHARTSIFT_TOKEN", "").strip() or None,
        host=host.replace("localhost", "127.0.0.1"),
        port=port,
        public_names=tuple(public_name or ()),
        tls_certificate=tls_cert,
        tls_key=tls_key,
        proxies=tuple(proxy or ()),
        proxy_secret=os.environ.get("CHARTSIFT_PROXY_SECRET", "").strip() or None,
        sso_header=sso_header,
        groups_header=groups_header,
        group_roles=tuple(map(_group_role, group or ())),
        idle_seconds=60 * idle_minutes,
        requests_per_minute=rate_limit,
        workers=workers or DEFAULT_WORKERS,
        time_limit_seconds=time_limit,
    )
    logging.getLogger("chartsift.requests").setLevel(logging.INFO if log_requests else logging.WARNING)
    with chartsift.Workspace(workspace, store) as opened:
        run_server(opened, settings, output)


def run_server(workspace: "Workspace", settings: "ServerSettings", output: Format) -> None:
    """Until interrupted. A token is printed only if it was made here."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), chartsift.serve(workspace, settings) as server:
        for notice in server.notices:
            typer.echo(notice, err=True)
        made = (
            {"token": server.token, "sign_in": f"{server.url}/#token={server.token}"} if server.token else {}
        )
        emit({"url": server.url, **made}, output, _show_listening)
        server.wait()


def _show_listening(facts: dict[str, str]) -> None:
    lines = [f"{name}: {facts[name]}" for name in ("url", "token") if name in facts]
    typer.echo("\n".join([*lines, f"Open {facts.get('sign_in', facts['url'])}", "Ctrl+C stops the server."]))


def _group_role(given: str) -> tuple[str, "Role"]:
    from chartsift.query_api.security.roles import Role

    group, _, role = given.rpartition("=")
    if not group.strip() or "," in group or role.strip().lower() not in list(Role):
        raise ChartsiftError(f"Write --group GROUP=ROLE, with no comma. The roles are {', '.join(Role)}.")
    return group.strip(), Role(role.strip().lower())
