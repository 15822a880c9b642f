"""How routes answer when something is wrong, and how OpenAPI describes that."""

import logging
from collections.abc import Callable, Coroutine, Iterator
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from fastapi.security import APIKeyQuery
from pydantic import BaseModel, Field

from kbsearch import ConflictError, InputError, KbsearchError, NotFoundError, UnavailableError
from kbsearch.errors import ForeignIndexError

logger = logging.getLogger(__name__)

_MEANINGS = {
    400: "A parameter is unknown, or its value cannot be used. The answer is plain text for an address of over 64 KB.",
    401: "The token is missing or wrong.",
    404: "There is no such knowledge base or document.",
    409: "The knowledge base was written by a newer release of kbsearch.",
    502: "The cluster or the embedder refused the request. The cause is in the server's log.",
    503: "The cluster cannot be reached, or is too busy. Try again later.",
}


class Problem(BaseModel):
    """Why a request failed."""

    detail: str = Field(description="The cause, and what to do.")


def described(*statuses: int) -> dict[int | str, dict[str, Any]]:
    also: dict[int, dict[str, Any]] = {400: {"content": {"text/plain": {}}}}
    return {status: {"model": Problem, "description": _MEANINGS[status], **also.get(status, {})} for status in statuses}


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


class StrictRoute(TranslatingRoute):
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
