"""Who may call: the checks that the search service and the MCP server share."""

import secrets
from collections.abc import Sequence

from fastapi import HTTPException
from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")


def token_refusal(given: str | None, token: str) -> HTTPException | None:
    if given and secrets.compare_digest(given.encode(), token.encode()):
        return None
    detail = "The token is wrong." if given else "Send the header `Authorization: Bearer TOKEN`."
    return HTTPException(401, detail, {"www-authenticate": "Bearer"})


def guard_origins(app: Starlette, origins: Sequence[str], *, methods: Sequence[str], headers: Sequence[str]) -> None:
    if origins:
        allowed = [origin.rstrip("/") for origin in origins]  # A browser sends no slash.
        app.add_middleware(CORSMiddleware, allow_origins=allowed, allow_methods=methods, allow_headers=headers)


def guard_hosts(app: Starlette, hosts: Sequence[str]) -> None:
    """Refuse other hosts, since a web page could reach a loopback server by pointing its own name at 127.0.0.1."""
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
