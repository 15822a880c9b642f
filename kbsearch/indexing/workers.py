"""Parse in this process, and in a large job on the machine's other cores too."""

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
# Workers take half a second to start, so a job that parses for less than this does without them.
START_AFTER_SECONDS = 2.0
_TASK_BYTES = 256 * 2**10


class Workers(Generic[T]):
    """They only add speed: whatever they cannot do is done here. `parse` must not raise."""

    def __init__(self, parse: Callable[[Entry], T]) -> None:
        self._parse = parse
        self._parsing_seconds = 0.0
        # A frozen app's executable is not Python, nor is that of a server with Python inside, such as uWSGI.
        self._may_start = Path(sys.executable or "").name.lower().startswith("python")
        self._pool: ProcessPool | None = None
        self._ready: Future[Any] = Future()

    def map(self, entries: Sequence[Entry]) -> Iterator[T]:
        for at, entry in enumerate(entries):
            if self._pool and self._ready.done():
                yield from self._shared_with(self._pool, entries[at:])
                return
            started = time.perf_counter()
            parsed = self._parse(entry)
            self._parsing_seconds += time.perf_counter() - started
            if self._may_start and self._parsing_seconds > START_AFTER_SECONDS:
                self._start()
            yield parsed

    def close(self) -> None:
        self._may_start = False
        if pool := self._pool:
            self._pool = None
            pool.close()

    def _start(self) -> None:
        self._may_start = False
        try:
            if count := min(usable_cores() - 1, MAX_WORKERS):
                self._pool = ProcessPool(count)
                self._ready = self._pool.submit(self._parse, [])
        except OSError as error:  # A sandbox may allow no child processes.
            self._give_up(error)

    def _shared_with(self, pool: ProcessPool, entries: Sequence[Entry]) -> Iterator[T]:
        """The workers take groups from the start. While this process would wait for them, it takes from the end."""
        groups, done = [*_groups(entries)], 0
        parsed_here: list[list[T]] = []
        try:
            tasks = [pool.submit(self._parse, group) for group in groups][::-1]
            while tasks:
                if len(tasks) > 1 and not tasks[-1].done() and tasks[0].cancel():
                    del tasks[0]
                    parsed_here.append([*map(self._parse, groups.pop())])
                else:
                    done += len(parsed := tasks.pop().result())
                    yield from parsed
        except Exception as error:
            self._give_up(error)
            yield from map(self._parse, entries[done:])
            return
        while parsed_here:
            yield from parsed_here.pop()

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
