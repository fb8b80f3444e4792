"""serve."""

import os
import secrets
from typing import Annotated

import typer

import chartsift
from chartsift.cli.options import DEFAULT_WORKSPACE, Format, FormatOption, StoreOption, WorkspaceOption, emit
from ranker.errors import ChartsiftError

app = typer.Typer()


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Serve the HTTP API on this machine only. CHARTSIFT_TOKEN sets the token; otherwise one is made."""
    from waitress.server import create_server

    from query_api.api import LOOPBACK, MAX_REQUEST_BYTES, create_app

    given = os.environ.get("CHARTSIFT_TOKEN", "").strip()
    token = given or secrets.token_urlsafe(32)
    with chartsift.Workspace(workspace, store) as opened:
        try:
            server = create_server(
                create_app(opened, token),
                host=LOOPBACK,
                port=port,
                max_request_body_size=2 * MAX_REQUEST_BYTES,
            )
        except OSError as error:
            raise ChartsiftError(
                f"Port {port} cannot be used: {error.strerror}. Choose another --port."
            ) from None
        listening = {"url": f"http://{LOOPBACK}:{getattr(server, 'effective_port', port)}"}
        listening |= {} if given else {"token": token}
        emit(listening, output, lambda facts: typer.echo("\n".join(f"{k}: {v}" for k, v in facts.items())))
        server.run()
