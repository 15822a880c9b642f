"""The routes that read a knowledge base, and the script of the search box."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic_core import to_json

from kbsearch import Chunk, Context, SearchResults, Suggestion
from kbsearch.models.results import unless_it_runs_code
from kbsearch.server import assets
from kbsearch.server.parameters import (
    BrowseParameters,
    ContextParameters,
    DocumentParameters,
    Parameters,
    SearchParameters,
    SuggestParameters,
)
from kbsearch.server.routes import StrictRoute, described

Name = Annotated[str, Path(description="The knowledge base's name.")]


def search_router(get_view: Callable[..., Any]) -> APIRouter:
    """Routes under `/api/kb/{id}`, and the search box at `/kb-search.js`.

    `get_view` is a FastAPI dependency. It takes `id`, and returns the knowledge base or scoped view,
    sync or async, that this request may read.
    """
    router = APIRouter()
    router.include_router(reading_routes(get_view))
    router.include_router(box_route())
    return router


def box_route() -> APIRouter:
    router = APIRouter()
    router.get("/kb-search.js", include_in_schema=False)(
        assets.serving(assets.box_script, "javascript", assets.BOX_HEADERS)
    )
    return router


def reading_routes(get_view: Callable[..., Any]) -> APIRouter:
    router = APIRouter(prefix="/api/kb/{id}", route_class=StrictRoute, responses=described(400, 404, 409, 502, 503))
    view = Depends(get_view)

    @router.get("/search", response_model=SearchResults, response_description="One page of hits.")
    async def keyword_search(parameters: Annotated[SearchParameters, Query()], kb: Any = view) -> Response:
        """Search by keyword alone."""
        return _json(await _called(kb.search, parameters, mode="keyword"))

    @router.get("/search/embed", response_model=SearchResults, response_description="One page of hits.")
    async def hybrid_search(parameters: Annotated[SearchParameters, Query()], kb: Any = view) -> Response:
        """Search by keyword and by meaning, fused. The knowledge base must have vectors."""
        return _json(await _called(kb.search, parameters, mode="hybrid"))

    @router.get("/context", response_model=Context, response_description="The passages, and their Markdown.")
    async def context(parameters: Annotated[ContextParameters, Query()], kb: Any = view) -> Response:
        """The best passages for a question, within a budget."""
        return _json(await _called(kb.context, parameters))

    @router.get("/suggest", response_model=list[Suggestion], response_description="The best first.")
    async def suggest(parameters: Annotated[SuggestParameters, Query()], kb: Any = view) -> Response:
        """Titles and headings that complete the text."""
        return _json(await _called(kb.suggest, parameters))

    @router.get("/browse", response_model=SearchResults, response_description="The first chunk of each document.")
    async def browse(parameters: Annotated[BrowseParameters, Query()], kb: Any = view) -> Response:
        """List documents with no query."""
        return _json(await _called(kb.browse, parameters))

    @router.get("/document", response_model=list[Chunk], response_description="Its chunks, in order.")
    async def document(parameters: Annotated[DocumentParameters, Query()], kb: Any = view) -> Response:
        """Read one document."""
        if not (chunks := await _called(kb.get, parameters)):
            raise HTTPException(404, "There is no such document.")
        return _json([chunk.model_copy(update={"url": unless_it_runs_code(chunk.url)}) for chunk in chunks])

    return router


async def _called(operation: Callable[..., Any], parameters: Parameters, **options: Any) -> Any:
    if inspect.iscoroutinefunction(operation):
        return await operation(**parameters.arguments(), **options)
    return await run_in_threadpool(operation, **parameters.arguments(), **options)


def _json(result: Any) -> Response:
    return Response(to_json(result), media_type="application/json")
