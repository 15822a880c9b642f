"""Parse in this process at first, and in several once parsing is what an ingest waits for."""

import logging
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Generic, TypeVar

from kbsearch.indexing.process_pool import ProcessPool, usable_cores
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
        # A frozen app's executable is not Python, nor is that of a server with Python inside, such as uWSGI.
        self._may_start = Path(sys.executable or "").name.lower().startswith("python")
        self._pool: ProcessPool | None = None
        self._ready: Future[Any] = Future()

    def map(self, entries: Sequence[Entry]) -> Iterator[T]:
        self._began = self._began or (time.monotonic(), time.thread_time())
        for at, entry in enumerate(entries):
            if self._pool and self._ready.done():
                yield from self._in_pool(self._pool, entries[at:])
                return
            started = time.thread_time()
            parsed = self._parse(entry)
            self._parsing_seconds += time.thread_time() - started
            if self._may_start and self._parsing_seconds > START_AFTER_SECONDS and self._is_bottleneck(*self._began):
                self._start()
            yield parsed

    def close(self) -> None:
        self._may_start = False
        if pool := self._pool:
            self._pool = None
            pool.close()

    def _is_bottleneck(self, clock_at_start: float, busy_at_start: float) -> bool:
        elapsed, busy = time.monotonic() - clock_at_start, time.thread_time() - busy_at_start
        return busy > MIN_BUSY_SHARE * elapsed and self._parsing_seconds > MIN_PARSING_SHARE * busy

    def _start(self) -> None:
        self._may_start = False
        try:
            if (count := min(usable_cores(), MAX_WORKERS)) > 1:
                self._pool = ProcessPool(count)
                self._ready = self._pool.submit(self._parse, [])
        except OSError as error:  # A sandbox may allow no child processes.
            self._give_up(error)

    def _in_pool(self, pool: ProcessPool, entries: Sequence[Entry]) -> Iterator[T]:
        done = 0
        try:
            tasks = [pool.submit(self._parse, group) for group in _groups(entries)][::-1]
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
