"""Parse in this process at first, and in several once parsing is what an ingest waits for."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

from kbsearch.reading.entries import Entry

logger = logging.getLogger(__name__)

T = TypeVar("T")

# With more, they would only wait for the process that feeds them.
MAX_WORKERS = 4
# Workers take half a second to start, and help only while this thread is busy parsing and waits for nothing.
START_AFTER_SECONDS = 2.0
MIN_BUSY_SHARE = 0.9
MIN_PARSING_SHARE = 0.5
_TASK_BYTES = 64 * 2**10


class Workers(Generic[T]):
    """They only add speed: whatever they cannot do is done here. `parse` must not raise."""

    def __init__(self, parse: Callable[[Entry], T]) -> None:
        self._parse = parse
        self._began: tuple[float, float] | None = None
        self._parsing_seconds = 0.0
        # A frozen app's executable is not Python.
        self._may_start = not getattr(sys, "frozen", False)
        self._pool: Any = None
        self._ready: Future[Any] = Future()

    def map(self, entries: Sequence[Entry]) -> Iterator[T]:
        self._began = self._began or (time.monotonic(), time.thread_time())
        for at, entry in enumerate(entries):
            if self._ready.done():
                yield from self._in_pool(entries[at:])
                return
            started = time.thread_time()
            parsed = self._parse(entry)
            self._parsing_seconds += time.thread_time() - started
            if self._may_start and self._parsing_seconds > START_AFTER_SECONDS and self._is_bottleneck(*self._began):
                self._start()
            yield parsed

    def close(self) -> None:
        self._may_start, self._ready = False, Future()
        if pool := self._pool:
            self._pool = None
            pool.shutdown(kill_workers=True)

    def _is_bottleneck(self, clock_at_start: float, busy_at_start: float) -> bool:
        elapsed, busy = time.monotonic() - clock_at_start, time.thread_time() - busy_at_start
        return busy > MIN_BUSY_SHARE * elapsed and self._parsing_seconds > MIN_PARSING_SHARE * busy

    def _start(self) -> None:
        import loky  # Unlike multiprocessing, it never runs the caller's script again.

        self._may_start = False
        try:
            if (count := min(loky.cpu_count(), MAX_WORKERS)) > 1:
                self._pool = loky.ProcessPoolExecutor(count, initializer=_set_up, initargs=(os.getpid(),))
                self._ready = self._pool.submit(_parse_all, self._parse, [])
        except Exception as error:  # A sandbox may have no semaphores, and a daemon may have no children.
            self._give_up(error)

    def _in_pool(self, entries: Sequence[Entry]) -> Iterator[T]:
        done = 0
        try:
            tasks = [self._pool.submit(_parse_all, self._parse, group) for group in _groups(entries)][::-1]
            while tasks:
                parsed = tasks.pop().result()
                done += len(parsed)
                yield from parsed
        except Exception as error:
            self._give_up(error)
        yield from map(self._parse, entries[done:])

    def _give_up(self, error: Exception) -> None:
        logger.info("Parsing goes on in one process, since the others failed: %s", type(error).__name__)
        self.close()


def _groups(entries: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
    start = size = 0
    for end, entry in enumerate(entries, 1):
        size += entry.size
        if size >= _TASK_BYTES or end == len(entries):
            yield entries[start:end]
            start, size = end, 0


def _parse_all(parse: Callable[[Entry], T], entries: Sequence[Entry]) -> list[T]:
    return [parse(entry) for entry in entries]


def _set_up(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
