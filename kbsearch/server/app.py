"""The app behind `kbsearch serve`: the routes, a page, and the guards around them."""

import secrets
from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from kbsearch import KnowledgeBase, list_knowledge_bases
from kbsearch.models.cluster import ClusterLike
from kbsearch.server.router import TranslatingRoute, search_router

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")

_PAGE_FILES = {"/": ("index.html", "html"), "/page.js": ("page.js", "javascript"), "/page.css": ("page.css", "css")}
_PAGE_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
}


def create_app(
    cluster: ClusterLike,
    *,
    embedder: Any = None,
    token: str | None = None,
    origins: Sequence[str] = (),
    hosts: Sequence[str] = LOOPBACK_HOSTS,
) -> FastAPI:
    """`origins` may call it from a browser. `hosts` are the names that it answers to, or "*"."""
    app = FastAPI(title="kbsearch", redoc_url=None)
    knowledge_base = lru_cache(maxsize=256)(lambda name: KnowledgeBase(name, cluster, embedder=embedder))

    async def get_view(id: str) -> KnowledgeBase:
        return knowledge_base(id)

    guarded, public = APIRouter(route_class=TranslatingRoute), APIRouter(route_class=TranslatingRoute)

    @guarded.get("/api/kb")
    def list_names() -> list[str]:
        """The knowledge bases."""
        return list_knowledge_bases(cluster)

    @public.get("/health")
    def health() -> dict[str, str]:
        """503 if the cluster does not answer."""
        list_knowledge_bases(cluster)
        return {"status": "ok"}

    for router in (search_router(get_view), guarded):
        app.include_router(router, dependencies=[_requiring(token)] if token else [])
    app.include_router(public)
    for path, (name, kind) in _PAGE_FILES.items():
        app.add_route(path, _serving(name, kind), include_in_schema=False)
    if origins:
        app.add_middleware(CORSMiddleware, allow_origins=origins, allow_headers=["authorization"])
    # Or a web page could reach a loopback server by pointing its own name at 127.0.0.1.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    return app


def _requiring(token: str) -> Any:
    async def check(
        given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    ) -> None:
        if not (given and secrets.compare_digest(given.credentials.encode(), token.encode())):
            raise HTTPException(401, "Send the header `Authorization: Bearer TOKEN`.", {"www-authenticate": "Bearer"})

    return Depends(check)


def _serving(name: str, kind: str) -> Any:
    content = (files("kbsearch.server") / "page" / name).read_bytes()

    async def serve(request: Request) -> Response:
        return Response(content, media_type=f"text/{kind}", headers=_PAGE_HEADERS)

    return serve
