"""The app behind `kbsearch serve`: the routes, a page, and the guards around them."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from kbsearch import KnowledgeBase, NotFoundError, __version__, list_knowledge_bases
from kbsearch.listing import overview_of, ping
from kbsearch.models.cluster import ClusterLike
from kbsearch.models.reports import Overview
from kbsearch.schema.names import check_name
from kbsearch.schema.values import as_list
from kbsearch.server import assets
from kbsearch.server.guards import LOOPBACK_HOSTS, guard_hosts, guard_origins, token_refusal
from kbsearch.server.reference import reference_page
from kbsearch.server.router import Name, box_route, reading_routes
from kbsearch.server.routes import TranslatingRoute, described


def create_app(
    cluster: ClusterLike | Callable[[], ClusterLike],
    *,
    names: Sequence[str] | None = None,
    embedder: Any = None,
    token: str | None = None,
    origins: Sequence[str] = (),
    hosts: Sequence[str] = LOOPBACK_HOSTS,
) -> FastAPI:
    """Return the service as an ASGI app.

    Args:
        cluster: As for `KnowledgeBase`, or a quick function that tells where the cluster is now.
        names: The only knowledge bases to serve. The default is all that the cluster's login can read.
        embedder: For hybrid search, as for `KnowledgeBase`.
        token: What callers must send as a bearer token.
        origins: The sites whose pages may call it.
        hosts: The names that it answers to, or "*".
    """
    app = FastAPI(title="kbsearch", version=__version__, docs_url=None, redoc_url=None)
    where: Callable[[], Any] = cluster if callable(cluster) else lambda: cluster
    served = None if names is None else sorted({*map(check_name, as_list(names))})
    knowledge_base = lru_cache(maxsize=256)(lambda name, cluster: KnowledgeBase(name, cluster, embedder=embedder))

    async def get_view(id: Name) -> KnowledgeBase:
        if served is not None and id not in served:
            raise NotFoundError(id)
        return knowledge_base(id, where())

    guarded = APIRouter(route_class=TranslatingRoute, responses=described(502, 503))
    public = APIRouter(route_class=TranslatingRoute, responses=described(502, 503))

    @guarded.get("/api/kb", response_description="Their names.")
    def list_names() -> list[str]:
        """List the knowledge bases that are served."""
        return list_knowledge_bases(where()) if served is None else served

    @guarded.get("/api/kb/{id}/overview", responses=described(400, 404, 409), response_description="What it offers.")
    def overview(kb: Annotated[KnowledgeBase, Depends(get_view)]) -> Overview:
        """Tell whether a knowledge base has vectors, and which facets suit it."""
        return overview_of(kb.name, where())

    @public.get("/health", response_description="The cluster answers.")
    def health() -> dict[str, str]:
        """Check that the cluster can be reached. It needs no token, and reads no index."""
        ping(where())
        return {"status": "ok"}

    guard: dict[str, Any] = {"dependencies": [_requiring(token)], "responses": described(401)} if token else {}
    for router in (reading_routes(get_view), guarded):
        app.include_router(router, **guard)
    for router in (public, box_route()):
        app.include_router(router)
    _add_pages(app)
    app.add_middleware(GZipMiddleware, compresslevel=4)
    guard_origins(app, origins, methods=["GET"], headers=["authorization"])
    guard_hosts(app, hosts)
    return app


def _add_pages(app: FastAPI) -> None:
    pages = {
        "/": (assets.page, "html"),
        "/page.js": (assets.page_script, "javascript"),
        "/page.css": (assets.page_styles, "css"),
        "/docs": (lambda: reference_page(app.openapi()), "html"),
    }
    for path, (make, kind) in pages.items():
        app.add_route(path, assets.serving(make, kind, assets.PAGE_HEADERS), include_in_schema=False)


def _requiring(token: str) -> Any:
    async def check(
        given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    ) -> None:
        if refusal := token_refusal(given.credentials if given else None, token):
            raise refusal

    return Depends(check)
