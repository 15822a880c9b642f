"""The search routes."""

import inspect
import logging
from collections.abc import Callable, Coroutine, Iterator
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from fastapi.security import APIKeyQuery
from pydantic import BaseModel, Field
from pydantic_core import to_json

from kbsearch import (
    ConflictError,
    InputError,
    KbsearchError,
    NotFoundError,
    SearchResults,
    Suggestion,
    UnavailableError,
)
from kbsearch.errors import ForeignIndexError
from kbsearch.query.conditions import parse_conditions

logger = logging.getLogger(__name__)

_IN_THE_LIBRARY = {"q": "text", "filter": "filters", "facet": "facets"}


class Filtered(BaseModel):
    filter: list[str] = Field(default=[], description="`key=value`, `key!=value`, `key>=n`, or any filter as JSON.")


class Listed(Filtered):
    size: int = Field(default=10, le=100)
    sort: list[str] = Field(default=[], description="Sortable keys to order by. A leading dash means descending.")
    facet: list[str] = Field(default=[], description="Metadata keys, `$source` or `$path` to count by.")


class Typed(Filtered):
    q: str = Field(max_length=20_000, description="What was typed.")


class BrowseParameters(Listed):
    cursor: str | None = Field(default=None, description="The `cursor` of the page before.")


class SuggestParameters(Typed):
    size: int = 8


class SearchParameters(Typed, Listed):
    offset: int = 0
    prefix: bool = Field(default=False, description="The last word may be unfinished.")
    sections: int = Field(default=0, description="How many of its best sections each hit lists.")
    strict: bool = False
    per: Literal["document", "chunk"] = "document"
    explain: bool = False


class TranslatingRoute(APIRoute):
    """A mounted router cannot add exception handlers, so each route turns our errors into statuses."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def translating(request: Request) -> Response:
            try:
                return await handle(request)
            except (NotFoundError, ForeignIndexError):  # Alike, so that other indices cannot be discovered.
                raise HTTPException(404, "There is no such knowledge base.") from None
            except (InputError, ConflictError) as error:
                raise HTTPException(400 if isinstance(error, InputError) else 409, str(error)) from None
            except KbsearchError as error:  # These name hosts and users, which is not for callers to see.
                logger.warning("%s", error)
                status = 503 if isinstance(error, UnavailableError) else 502
                raise HTTPException(status, "The search backend failed. The server's log has the cause.") from None

        return translating


class _SearchRoute(TranslatingRoute):
    """A misspelt `filter` must not pass for an unfiltered search, so a parameter that nothing reads is refused."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, known = super().get_route_handler(), set(_query_parameters(self.dependant))

        async def checking(request: Request) -> Response:
            if unknown := request.query_params.keys() - known:
                raise HTTPException(400, f"Unknown parameter {min(unknown)!r}. Use {', '.join(sorted(known))}.")
            return await handle(request)

        return checking


def _query_parameters(dependant: Dependant) -> Iterator[str]:
    """Those of a route and its dependencies, the app's own among them."""
    for field in dependant.query_params:
        grouped = getattr(field.field_info.annotation, "model_fields", None)
        yield from (info.alias or name for name, info in grouped.items()) if grouped else [field.alias]
    if isinstance(dependant.call, APIKeyQuery):
        yield dependant.call.model.name
    for dependency in dependant.dependencies:
        yield from _query_parameters(dependency)


def search_router(get_view: Callable[..., Any]) -> APIRouter:
    """Routes under `/api/kb/{id}`.

    `get_view` is a FastAPI dependency. It takes `id`, and returns the knowledge base or scoped view,
    sync or async, that this request may read.
    """
    router = APIRouter(prefix="/api/kb/{id}", route_class=_SearchRoute)
    view = Depends(get_view)

    @router.get("/search", response_model=SearchResults)
    async def keyword_search(parameters: Annotated[SearchParameters, Query()], kb: Any = view) -> Response:
        """Search by keyword alone."""
        return await _answer(kb.search, parameters, mode="keyword")

    @router.get("/search/embed", response_model=SearchResults)
    async def hybrid_search(parameters: Annotated[SearchParameters, Query()], kb: Any = view) -> Response:
        """Search by keyword and by meaning, fused."""
        return await _answer(kb.search, parameters, mode="hybrid")

    @router.get("/suggest", response_model=list[Suggestion])
    async def suggest(parameters: Annotated[SuggestParameters, Query()], kb: Any = view) -> Response:
        """Titles and headings that complete the text."""
        return await _answer(kb.suggest, parameters)

    @router.get("/browse", response_model=SearchResults)
    async def browse(parameters: Annotated[BrowseParameters, Query()], kb: Any = view) -> Response:
        """List documents with no query."""
        return await _answer(kb.browse, parameters)

    return router


async def _answer(operation: Callable[..., Any], parameters: Filtered, **options: Any) -> Response:
    options |= {_IN_THE_LIBRARY.get(name, name): value for name, value in parameters}
    options["filters"] = parse_conditions(parameters.filter)
    if inspect.iscoroutinefunction(operation):
        result = await operation(**options)
    else:
        result = await run_in_threadpool(operation, **options)
    return Response(to_json(result), media_type="application/json")
