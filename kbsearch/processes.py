"""Keep connections, threads, locks and loaded models within the process that made them.

Servers such as gunicorn and Celery fork after an app has started. Children that shared one socket
would read each other's answers, and a thread or a held lock does not survive the fork at all.
"""

import os
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class PerProcess(Generic[T]):
    """A value that each process makes for itself on first use. A pickled copy starts with none."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        # By process id, since some servers fork without running Python's hooks. A parent's value stays
        # here untouched: destroying it could wait for threads that the child does not have.
        self._values: dict[int, T] = {}

    def get(self) -> T:
        """This process's value."""
        try:
            return self._values[os.getpid()]
        except KeyError:
            return self._values.setdefault(os.getpid(), self._make())

    def discard(self) -> T | None:
        """Forget this process's value, and return it if there was one."""
        return self._values.pop(os.getpid(), None)

    def __reduce__(self) -> tuple[Any, ...]:
        return PerProcess, (self._make,)
