"""The command that serves search over HTTP."""

import ipaddress
import socket
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from kbsearch.cli.options import Embedder, Local, Url, cluster_for, embedder_for, means_local
from kbsearch.cli.terminal import note
from kbsearch.errors import InputError, KbsearchError, needs_extra

if TYPE_CHECKING:
    from kbsearch import Cluster

app = typer.Typer()


@app.command()
def serve(
    names: Annotated[list[str] | None, typer.Option("--kb", metavar="NAME", help="Serve only these.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    token: Annotated[str | None, typer.Option(envvar="KBSEARCH_SERVE_TOKEN", help="Callers must send this.")] = None,
    public: Annotated[bool, typer.Option("--public", help="Serve beyond loopback with no token.")] = False,
    origins: Annotated[list[str] | None, typer.Option("--allow-origin", help="A site whose pages may call.")] = None,
    embedder: Embedder = None,
    url: Url = None,
    local: Local = False,
) -> None:
    """Serve the HTTP API, the search box and a search page."""
    with needs_extra("serve", "The HTTP service"):
        import uvicorn
    from kbsearch.server.app import LOOPBACK_HOSTS, create_app

    on_loopback = _is_loopback(host)
    if not (on_loopback or token or public):
        raise InputError(f"On {host}, anyone could read what is served. Set a --token, or say --public.")
    if not (on_loopback or names):
        raise InputError(f"On {host}, name each knowledge base to serve with --kb, so that no other is exposed.")
    name = f"[{host}]" if ":" in host else host
    cluster = cluster_for(url, local)
    served = create_app(
        _following_the_local_engine(cluster) if means_local(url, local) else cluster,
        names=names or None,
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


def _following_the_local_engine(cluster: "Cluster") -> "Callable[[], Cluster]":
    """It takes the first free port, which may be another after a restart."""
    from kbsearch.local.node import last_url

    return lambda: replace(cluster, url=last_url() or cluster.url)


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
