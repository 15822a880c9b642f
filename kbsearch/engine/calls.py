"""Single requests as flows. Each is sent again after a passing fault, so each must be safe to repeat."""

import logging
import random
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from kbsearch.engine.refusals import NO_REFRESH, error_for, error_type
from kbsearch.engine.steps import Flow, Json, Pause, Reply, Request, T, ndjson
from kbsearch.errors import EngineError, TimedOutError, UnavailableError

logger = logging.getLogger(__name__)

SLOW_WORK_SECONDS = 120
_BACKOFF_SECONDS = (0.1, 0.3, 1, 2, 4, 8, 15)
# A fault that took longer than this to show is a timeout, and a caller in a hurry has waited enough.
_QUICK_FAULT_SECONDS = 3


def call(request: Request, *, allow: Collection[int] = (), patient: bool = True) -> Flow[Reply]:
    """Send a request, and raise unless it succeeded or its status is allowed.

    A patient call waits out a busy or restarting cluster. Any other is tried once more, at once.
    """
    return _repeating(lambda: _once(request, allow), patient=patient)


def backoff() -> Iterator[Pause]:
    return (Pause(seconds * random.uniform(0.75, 1.25)) for seconds in _BACKOFF_SECONDS)


def search(index: str, body: Json, params: Mapping[str, str] = {}) -> Flow[Json]:
    """For work that would rather wait out a fault than fail."""

    def attempt() -> Flow[Json]:
        return _complete((yield from _once(Request("POST", f"/{index}/_search", body, params))).body)

    return _repeating(attempt, patient=True)


def search_lines(body: Json, *, preference: str) -> bytes:
    """One search for `search_many`. The same `preference` picks the same replicas."""
    # This makes all shards score by the same word counts. The engines skip the extra phase on a single shard.
    ranked = {"search_type": "dfs_query_then_fetch"} if body.get("size") else {}
    return ndjson({"preference": preference, **ranked}, body)


def search_many(index: str, searches: Iterable[bytes]) -> Flow[list[Json]]:
    """Run searches side by side, in one round trip."""
    request = Request("POST", f"/{index}/_msearch", b"".join(searches))

    def attempt() -> Flow[list[Json]]:
        return [_complete(response) for response in (yield from _once(request)).body["responses"]]

    return _repeating(attempt, patient=False)


def refresh(index: str) -> Flow[None]:
    """Make every acknowledged write visible, at least on the primary shards."""

    def attempt() -> Flow[None]:
        reply = yield from _once(Request("POST", f"/{index}/_refresh", timeout=SLOW_WORK_SECONDS), allow=[404])
        if reply.status == 404:
            raise error_for(reply) if error_type(reply.body) == "index_not_found_exception" else EngineError(NO_REFRESH)
        if reply.body["_shards"]["failed"]:
            raise UnavailableError("Some shards did not refresh. Check the cluster's health and try again.")

    return _repeating(attempt, patient=True)


def _once(request: Request, allow: Collection[int] = ()) -> Flow[Reply]:
    reply: Reply = yield request
    if reply.status not in allow and (reply.status >= 300 or not isinstance(reply.body, dict)):
        raise error_for(reply)
    return reply


def _repeating(attempt: Callable[[], Flow[T]], *, patient: bool) -> Flow[T]:
    began = time.monotonic()
    for pause in backoff() if patient else [Pause(0)]:
        try:
            return (yield from attempt())
        except UnavailableError as error:
            if isinstance(error, TimedOutError) or (not patient and time.monotonic() - began > _QUICK_FAULT_SECONDS):
                raise
            logger.info("Trying again in %.1f s. %s", pause.seconds, error)
        yield pause
    return (yield from attempt())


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
