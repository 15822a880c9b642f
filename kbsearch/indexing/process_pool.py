"""Child processes that map a function over lists.

multiprocessing would run the caller's script again, and loky's children write to the caller's
terminal if it dies as they start. These share only a pipe with their parent, and end when it closes.
"""

import math
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any


class ProcessPool:
    def __init__(self, count: int) -> None:
        self._children = [_start_child() for _ in range(count)]
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        for child in self._children:
            self._idle.put(child)
        self._threads = ThreadPoolExecutor(count, thread_name_prefix="kbsearch")

    def submit(self, function: Callable[[Any], Any], items: Sequence[Any]) -> Future[list[Any]]:
        """The function's result for each item. It fails if the child dies."""
        return self._threads.submit(self._run, function, items)

    def close(self) -> None:
        for child in self._children:
            child.kill()
        self._threads.shutdown(cancel_futures=True)
        for child in self._children:
            child.communicate()

    def _run(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        child = self._idle.get()
        assert child.stdin and child.stdout  # noqa: PT018
        try:
            child.stdin.write(pickle.dumps((function, items)))
            child.stdin.flush()
            return list(pickle.load(child.stdout))
        finally:
            self._idle.put(child)


def usable_cores() -> int:
    """A container may see every core of its host, and be allowed the time of only a few."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


def _start_child() -> "subprocess.Popen[bytes]":
    # It imports from where its parent does, and never from a working folder that its parent would not use.
    code = f"import sys; sys.path[:] = {list(map(str, sys.path))!a}; import {__name__} as pool; pool.serve()"
    return subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )


def serve() -> None:
    """The child's whole life. Reading fails once its parent is gone, and that ends it."""
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not land among the results.
    while True:
        function, items = pickle.load(sys.stdin.buffer)
        results.write(pickle.dumps([function(item) for item in items]))
        results.flush()
