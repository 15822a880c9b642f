"""Hold writers back for the last moments of a rebuild, and let them wait for its end.

The fence is the engine's own write block, so it costs a writer nothing until it is up. The state index says that
the block is ours, and so may be lifted if its rebuild has died.
"""

import time
from collections.abc import Callable
from contextlib import suppress

from kbsearch import catalog
from kbsearch.catalog import IndexTracker, Target
from kbsearch.engine.calls import SLOW_WORK_SECONDS, call
from kbsearch.engine.steps import Flow, Pause, Request, T
from kbsearch.errors import ConflictError, MovedError, WriteBlockError
from kbsearch.indexing import lock
from kbsearch.indexing.state import State, state_of

_RECORD = "fence"
# No source can have this name, so the lock waits for a rebuild but not for an ingest.
_LOCK_NAME = "\0fence"
_ATTEMPTS = 10
# A write with `wait=False` trusts settings up to this old. It still learns of a rebuild or a drop at once,
# so only `chunk_size` can lag.
_HURRIED_SECONDS = 600


def put_up(name: str, concrete: str) -> Flow[None]:
    """Once this returns, no write to the index is under way."""
    yield from state_of(name).update(_RECORD, lambda record: record.update(around=concrete))
    yield from call(Request("PUT", f"/{concrete}/_block/write", timeout=SLOW_WORK_SECONDS))


def take_down(name: str) -> Flow[None]:
    """The caller holds a lock, so no rebuild is running. A retired index stays blocked, for writes that come late."""
    if around := (yield from state_of(name).read(_RECORD)).get("around"):
        if around == (yield from catalog.require(name)).concrete:
            yield from unblock(around)
        yield from catalog.dismiss_writers(name)
        yield from state_of(name).update(_RECORD, dict.clear)


def unblock(concrete: str) -> Flow[None]:
    yield from call(Request("PUT", f"/{concrete}/_settings", {"index.blocks.write": None}))


def across_rebuilds(
    tracker: IndexTracker, write: Callable[[Target], Flow[T]], *, creates: bool = False, is_hurried: bool = False
) -> Flow[T]:
    """Run a write that holds no lock, and run it again if a rebuild came between."""
    unexplained, max_age = 0, _HURRIED_SECONDS if is_hurried else 0
    for _ in range(_ATTEMPTS):
        try:
            return (yield from write((yield from tracker.target(creates=creates, max_age=max_age))))
        except (MovedError, WriteBlockError) as error:
            tracker.forget()
            waited = yield from _wait_until_down(tracker.name, state_of(tracker.name))
            # An operator may have set the block, or a rebuild may have just ended. One more try tells which.
            if (unexplained := unexplained + (isinstance(error, WriteBlockError) and not waited)) > 2:
                raise
    raise MovedError(tracker.name)


def _wait_until_down(name: str, state: State) -> Flow[bool]:
    """Returns whether it was up."""
    deadline, pause, was_up = time.monotonic() + lock.WAIT_SECONDS, 0.02, False
    once_rebuild_is_gone = lock.Lock(state, _LOCK_NAME)
    while (yield from state.read(_RECORD)):
        if time.monotonic() > deadline:
            raise ConflictError(f"A rebuild of {name!r} is still making its last changes. Try again soon.")
        was_up = True
        yield Pause(pause := min(pause * 1.5, 0.5))
        with suppress(ConflictError):
            yield from once_rebuild_is_gone.around(take_down(name), waits=False)
    return was_up
