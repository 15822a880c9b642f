"""One sync at a time for each source, and none during a rebuild, across machines.

A holder shows that it lives by a heartbeat, which runs beside its work. No clocks are compared: a waiter
takes over a lock that it has itself seen stand still, and the old holder's next request is refused.
"""

import logging
import os
import socket
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from kbsearch.engine.steps import Cancel, Flow, Json, Pause, Request, Spawn, Step, T, relay
from kbsearch.errors import ConflictError, EngineError, KbsearchError, NotFoundError
from kbsearch.indexing.state import State
from kbsearch.progress import OnProgress, no_progress

logger = logging.getLogger(__name__)

RENEW_SECONDS = 3.0
ABANDONED_SECONDS = 30.0
WAIT_SECONDS = 120.0

_RUNNING_HERE: set[str] = set()


class Lock:
    def __init__(self, state: State, source: str | None, progress: OnProgress = no_progress) -> None:
        """With no source, it locks the whole knowledge base."""
        self._state = state
        self._source = source
        self._progress = progress
        self._id = uuid.uuid4().hex
        self._renewed_at = 0.0
        self._first_seen: dict[tuple[str, int], float] = {}

    def around(self, flow: Flow[T], *, waits: bool = True) -> Flow[T]:
        """Run the flow with the lock held. The flow need not know of it."""
        _RUNNING_HERE.add(self._id)
        try:
            yield from self._acquire(WAIT_SECONDS if waits else 0)
            heartbeat = yield Spawn(self._heartbeat())
            try:
                return (yield from relay(flow, self._while_held))
            finally:
                yield Cancel(heartbeat)
        finally:
            _RUNNING_HERE.discard(self._id)
            with suppress(KbsearchError):  # A lock that is left behind is taken over in time.
                yield from self._state.update("locks", lambda holders: holders.pop(self._id, None), patient=False)

    def _heartbeat(self) -> Flow[None]:
        with suppress(ConflictError, NotFoundError):  # The work meets the same error at its next request.
            while True:
                yield Pause(RENEW_SECONDS)
                with suppress(EngineError):
                    yield from self._renew()

    def _while_held(self, step: Step) -> Flow[Any]:
        """A process that was suspended wakes with its heartbeat overdue, and must not write before it knows."""
        if isinstance(step, Spawn):
            step = Spawn(relay(step.flow, self._while_held))
        elif isinstance(step, Request) and abs(time.time() - self._renewed_at) > ABANDONED_SECONDS / 3:
            yield from self._renew()
        return (yield step)

    def _renew(self) -> Flow[None]:
        # By the wall clock, since the monotonic one stops while a laptop sleeps.
        began = time.time()
        yield from self._state.update("locks", self._beat)
        self._renewed_at = began

    def _acquire(self, seconds: float) -> Flow[None]:
        deadline = time.monotonic() + seconds
        pause = 0.02
        while rival := (yield from self._state.update("locks", self._take)):
            holder = f"process {rival['pid']} on {rival['host']}"
            if time.monotonic() >= deadline:
                raise ConflictError(f"Another run ({holder}) is still writing here. Try again when it has ended.")
            self._progress(f"Waiting for another run ({holder})", 0, None)
            yield Pause(pause := min(pause * 1.5, 1))

    def _take(self, holders: Json) -> Json | None:
        """Returns the holder that is in the way, if there is one."""
        for holder_id, holder in list(holders.items()):
            overlaps = self._source is None or holder["source"] in (None, self._source)
            if holder_id != self._id and overlaps:
                if not self._is_abandoned(holder_id, holder):
                    return dict(holder)
                logger.info("Taking over the lock of process %s on %s", holder["pid"], holder["host"])
                del holders[holder_id]
        me = {"host": socket.gethostname(), "pid": os.getpid(), "pid_space": _pid_space()}
        holders[self._id] = {**me, "source": self._source, "beat": 0}
        self._renewed_at = time.time()
        return None

    def _beat(self, holders: Json) -> None:
        if self._id not in holders:
            raise ConflictError("This run stalled, and another took over its source. Run it again.")
        holders[self._id]["beat"] += 1

    def _is_abandoned(self, holder_id: str, holder: Json) -> bool:
        if holder["pid_space"] and holder["pid_space"] == _pid_space():
            ended = holder_id not in _RUNNING_HERE if holder["pid"] == os.getpid() else not _exists(holder["pid"])
            if ended:
                return True
        seen_at = self._first_seen.setdefault((holder_id, holder["beat"]), time.monotonic())
        return time.monotonic() - seen_at > ABANDONED_SECONDS


def _pid_space() -> str | None:
    """Equal for processes that can see each other's ids. Containers may share a host name, so not that."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip() + str(Path("/proc/self/ns/pid").readlink())
    except OSError:
        return None


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
