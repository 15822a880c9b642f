"""Time each request of a flow: log it, and end it at the caller's timeout."""

import logging
import math
import time
from dataclasses import replace
from typing import Any

from kbsearch.engine.steps import Flow, Reply, Request, Spawn, Step, T, relay
from kbsearch.errors import InputError, TimedOutError, UnavailableError

logger = logging.getLogger(__name__)


def check_timeout(timeout: float | None) -> float | None:
    if timeout is not None and not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
        raise InputError(f"timeout is {timeout!r}. Give a number of seconds above 0.")
    return timeout


def watched(flow: Flow[T], timeout: float | None) -> Flow[T]:
    if timeout is None and not logger.isEnabledFor(logging.DEBUG):
        return flow

    def perform(step: Step) -> Flow[Any]:
        if isinstance(step, Request):
            return (yield from _timed(step, timeout))
        return (yield Spawn(relay(step.flow, perform)) if isinstance(step, Spawn) else step)

    return relay(flow, perform)


def _timed(request: Request, timeout: float | None) -> Flow[Reply]:
    began, status = time.monotonic(), "no answer"
    try:
        reply: Reply = yield replace(request, timeout=timeout or request.timeout)
        status = str(reply.status)
    except UnavailableError:
        # The clients' timers may end a moment before ours does.
        if timeout and time.monotonic() - began > 0.95 * timeout:
            raise TimedOutError(
                f"The cluster did not answer in {timeout:g} s. Try again, or raise the timeout."
            ) from None
        raise
    finally:
        # A path holds only the names of indices, never a login or anyone's text.
        logger.debug("%s %s: %s in %.1f ms", request.method, request.path, status, (time.monotonic() - began) * 1000)
    return reply
