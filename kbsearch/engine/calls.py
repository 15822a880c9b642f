"""Single requests as flows, with the cluster's refusals turned into kbsearch errors."""

import logging
import random
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from kbsearch.engine.steps import Flow, Json, Pause, Reply, Request, T, encode
from kbsearch.errors import AccessError, EngineError, KbsearchError, NotFoundError, UnavailableError

logger = logging.getLogger(__name__)

SLOW_WORK_SECONDS = 120
NO_REFRESH = (
    "The cluster has no refresh API, as on Amazon OpenSearch Serverless. Without it a document cannot be "
    "replaced safely. Use an Amazon OpenSearch Service domain instead."
)
_BACKOFF_SECONDS = (0.1, 0.3, 1, 2, 4, 8, 15)


def call(request: Request, *, allow: Collection[int] = ()) -> Flow[Reply]:
    """Send a request, and raise unless it succeeded or its status is allowed."""
    reply: Reply = yield request
    if reply.status not in allow and (reply.status >= 300 or not isinstance(reply.body, dict)):
        raise error_for(reply)
    return reply


def call_patiently(request: Request, *, allow: Collection[int] = ()) -> Flow[Reply]:
    """Like `call`, but wait out a busy or restarting cluster. The request must be safe to repeat."""
    return _patiently(lambda: call(request, allow=allow))


def _patiently(attempt: Callable[[], Flow[T]]) -> Flow[T]:
    for pause in backoff():
        try:
            return (yield from attempt())
        except UnavailableError as error:
            logger.info("Trying again in %.1f s. %s", pause.seconds, error)
            yield pause
    return (yield from attempt())


def backoff() -> Iterator[Pause]:
    return (Pause(seconds * random.uniform(0.75, 1.25)) for seconds in _BACKOFF_SECONDS)


def search(index: str, body: Json) -> Flow[Json]:
    """For work that would rather wait out a fault than fail."""

    def attempt() -> Flow[Json]:
        return _complete((yield from call(Request("POST", f"/{index}/_search", body))).body)

    return _patiently(attempt)


def search_many(index: str, bodies: Iterable[bytes], *, preference: str) -> Flow[list[Json]]:
    """Run encoded searches side by side, in one round trip. The same `preference` picks the same replicas."""
    header = encode({"preference": preference})
    lines = b"".join(b"%b\n%b\n" % (header, body) for body in bodies)
    reply = yield from call(Request("POST", f"/{index}/_msearch", lines))
    return [_complete(response) for response in reply.body["responses"]]


def refresh(index: str) -> Flow[None]:
    """Make every acknowledged write visible."""
    return _patiently(lambda: _refresh(index))


def _refresh(index: str) -> Flow[None]:
    reply = yield from call(Request("POST", f"/{index}/_refresh", timeout=SLOW_WORK_SECONDS), allow=[404])
    if reply.status == 404:
        raise error_for(reply) if error_type(reply.body) == "index_not_found_exception" else EngineError(NO_REFRESH)
    if reply.body["_shards"]["failed"]:
        raise UnavailableError("Some shards did not refresh. Check the cluster's health and try again.")


def _complete(response: Json) -> Json:
    if "error" in response:
        raise error_for(Reply(response["status"], response))
    shards = response["_shards"]
    if response["timed_out"] or shards["failed"] or shards["successful"] < shards["total"]:
        fault = "timed out" if response["timed_out"] else "failed on some shards"
        raise UnavailableError(
            f"The search {fault}, so its results would be incomplete. Check the cluster's health and try again."
        )
    return response


def error_type(body: Any) -> str:
    return str(_error(body).get("type", ""))


def error_reason(body: Any) -> str:
    error = _error(body)
    cause: Json = error.get("caused_by") or next(iter(error.get("root_cause", ())), {})
    reasons = dict.fromkeys(filter(None, (error.get("reason"), cause.get("reason"))))
    return " ".join(": ".join(reasons).split())[:400] or error_type(body)


def _error(body: Any) -> Json:
    error = body.get("error", {}) if isinstance(body, dict) else {}
    return error if isinstance(error, dict) else {"reason": str(error)}


def error_for(reply: Reply) -> KbsearchError:
    kind = error_type(reply.body)
    cause = ": ".join(filter(None, (f"HTTP {reply.status}", error_reason(reply.body))))
    if reply.status == 401:
        return AccessError("The cluster refused the login (HTTP 401). Check the password or key.")
    if kind == "cluster_block_exception" and reply.status != 503:
        return EngineError(f"The cluster blocks this request ({cause}). Free disk space or lift the block.")
    if reply.status == 403:
        return AccessError(f"The cluster denied access ({cause}). Grant this user the permission.")
    if kind == "index_not_found_exception":
        return NotFoundError(f"The knowledge base is gone ({cause}). Create it, or ingest into it.")
    if reply.status == 410:
        return EngineError(f"This serverless cluster lacks an API ({cause}). Run this on a full cluster.")
    if reply.status in (429, 502, 503, 504):
        return UnavailableError(f"The cluster is busy or unavailable ({cause}). Try again later.")
    if not _error(reply.body):
        return EngineError(f"The server's answer is not a search engine's ({cause}). Check the URL.")
    return EngineError(f"The cluster refused the request ({cause}). Its log may say more.")


def unreachable(error: BaseException, cluster: str = "the cluster") -> UnavailableError:
    # The innermost cause is the plain one ("Connection refused"), and holds no URL.
    while inner := error.__cause__ or error.__context__:
        error = inner
    cause = getattr(error, "strerror", None) or type(error).__name__
    return UnavailableError(f"Cannot reach {cluster}: {cause}. Check the URL and that it is running.")
