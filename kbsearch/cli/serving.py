"""The command that serves search over HTTP."""

import ipaddress
import socket
from typing import Annotated

import typer

from kbsearch.cli.options import Embedder, Local, Url, cluster_for, embedder_for
from kbsearch.cli.terminal import note
from kbsearch.errors import InputError, KbsearchError, needs_extra

app = typer.Typer()


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    token: Annotated[str | None, typer.Option(envvar="KBSEARCH_SERVE_TOKEN", help="Callers must send this.")] = None,
    public: Annotated[bool, typer.Option("--public", help="Serve beyond loopback with no token.")] = False,
    origins: Annotated[list[str] | None, typer.Option("--allow-origin", help="A site whose pages may call.")] = None,
    embedder: Embedder = None,
    url: Url = None,
    local: Local = False,
) -> None:
    """Serve the HTTP API and a search page."""
    with needs_extra("serve", "The HTTP service"):
        import uvicorn
    from kbsearch.server.app import LOOPBACK_HOSTS, create_app

    on_loopback = _is_loopback(host)
    if not (on_loopback or token or public):
        raise InputError(f"On {host}, anyone could read every knowledge base. Set a --token, or say --public.")
    name = f"[{host}]" if ":" in host else host
    served = create_app(
        cluster_for(url, local),
        embedder=embedder_for(embedder),
        token=token,
        origins=origins or (),
        hosts=(*LOOPBACK_HOSTS, name) if on_loopback else ["*"],
    )
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise KbsearchError(f"Cannot listen on {name}:{port}: {error.strerror}. Choose another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    note(f"Serving on http://{name}:{listener.getsockname()[1]}")
    uvicorn.Server(uvicorn.Config(served, log_level="warning")).run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
