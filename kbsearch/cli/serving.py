"""The commands that serve search: over HTTP, and to agents over MCP."""

import ipaddress
import socket
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kbsearch.cli.options import (
    Conditions,
    Embedder,
    Local,
    Url,
    cluster_for,
    embedder_for,
    given_filters,
    means_local,
    open_kb,
)
from kbsearch.cli.terminal import note
from kbsearch.errors import InputError, KbsearchError, needs_extra

if TYPE_CHECKING:
    from kbsearch import Cluster

app = typer.Typer()

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]
Host = Annotated[str, typer.Option(help="The address to listen on.")]
Token = Annotated[str | None, typer.Option(envvar="KBSEARCH_SERVE_TOKEN", help="Callers must send this.")]
Public = Annotated[bool, typer.Option("--public", help="Serve beyond loopback with no token.")]
Origins = Annotated[list[str] | None, typer.Option("--allow-origin", help="A site whose pages may call.")]


@app.command()
def serve(
    names: Annotated[list[str] | None, typer.Option("--kb", metavar="NAME", help="Serve only these.")] = None,
    port: Port = 8000,
    host: Host = "127.0.0.1",
    token: Token = None,
    public: Public = False,
    origins: Origins = None,
    embedder: Embedder = None,
    url: Url = None,
    local: Local = False,
) -> None:
    """Serve the HTTP API, the search box and a search page."""
    from kbsearch.server import create_app

    hosts = _host_names(host, is_allowed=bool(token or public))
    if not (names or _is_loopback(host)):
        raise InputError(f"On {host}, name each knowledge base to serve with --kb, so that no other is exposed.")
    cluster = cluster_for(url, local)
    served = create_app(
        _following_the_local_engine(cluster) if means_local(url, local) else cluster,
        names=names or None,
        embedder=embedder_for(embedder),
        token=token,
        origins=origins or (),
        hosts=hosts,
    )
    _listen(served, host, port)


@app.command()
def mcp(
    names: Annotated[list[str], typer.Argument(metavar="KB...", help="The knowledge bases to serve.")],
    conditions: Conditions = None,
    http: Annotated[bool, typer.Option("--http", help="Serve streamable HTTP, and not stdio.")] = False,
    port: Port = 8000,
    host: Host = "127.0.0.1",
    token: Token = None,
    public: Public = False,
    origins: Origins = None,
    embedder: Embedder = None,
    url: Url = None,
    local: Local = False,
) -> None:
    """Let agents search and read over MCP. A --filter holds for all that they do."""
    from kbsearch.agents import http_app, mcp_server

    hosts, filters = _host_names(host, is_allowed=bool(token or public)), given_filters(conditions, None)
    knowledge_bases = [open_kb(name, url, local, embedder) for name in names]
    for kb in knowledge_bases:  # A wrong name is better told now, to a person.
        kb.browse(size=0)
    server = mcp_server(*(kb.scoped(filters) if filters else kb for kb in knowledge_bases))
    if http:
        _listen(http_app(server, token=token, origins=origins or (), hosts=hosts), host, port, "/mcp")
    else:
        server.run("stdio")


def _host_names(host: str, *, is_allowed: bool) -> Sequence[str]:
    """Those that a server on this address answers to. `is_allowed` tells whether it may go beyond loopback."""
    from kbsearch.server.guards import LOOPBACK_HOSTS

    if _is_loopback(host):
        return (*LOOPBACK_HOSTS, _in_a_url(host))
    if not is_allowed:
        raise InputError(f"On {host}, anyone could read what is served. Set a --token, or say --public.")
    return ["*"]


def _listen(served: Any, host: str, port: int, path: str = "") -> None:
    with needs_extra("serve", "The HTTP service"):
        import uvicorn
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise KbsearchError(
            f"Cannot listen on {_in_a_url(host)}:{port}: {error.strerror}. Choose another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    note(f"Serving on http://{_in_a_url(host)}:{listener.getsockname()[1]}{path}")
    uvicorn.Server(uvicorn.Config(served, log_level="warning")).run([listener])


def _following_the_local_engine(cluster: "Cluster") -> "Callable[[], Cluster]":
    """It takes the first free port, which may be another after a restart."""
    from kbsearch.local.node import last_url

    return lambda: replace(cluster, url=last_url() or cluster.url)


def _in_a_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
