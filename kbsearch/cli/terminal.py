"""Results go to stdout; notes and progress go to stderr."""

import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import typer

from kbsearch.progress import OnProgress

# Control characters, and those that reverse the direction of a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LOG_EVERY_SECONDS = 5


def safe(text: object) -> str:
    """Text from documents and users must not drive the terminal."""
    encoding = sys.stdout.encoding or "utf-8"
    return _UNSAFE.sub(" ", str(text)).encode(encoding, "replace").decode(encoding)


def show(text: object = "", **style: Any) -> None:
    typer.secho(safe(text), **style)


def note(text: str) -> None:
    typer.echo(safe(text), err=True)


def show_json(value: object) -> None:
    from pydantic_core import to_json

    typer.echo(to_json(value, indent=2))


def show_table(rows: Sequence[Sequence[object]], *, indent: int = 0) -> None:
    cells = [[safe(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        show(" " * indent + "  ".join(map(str.ljust, row, widths)).rstrip())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress() -> Iterator[OnProgress]:
    """A bar on a terminal, and a line now and then in a log."""
    with ExitStack() as cleanup:
        yield _Bar(cleanup).update if sys.stderr.isatty() else _Log().update


class _Pace:
    """Of one stage."""

    def __init__(self) -> None:
        self._began = time.monotonic()

    def time_left(self, done: int, total: int) -> str:
        """Empty until there is enough to go by."""
        elapsed = time.monotonic() - self._began
        if elapsed < _LOG_EVERY_SECONDS or not 0 < done < total:
            return ""
        seconds = elapsed * (total - done) / done
        left = counted(round(seconds / 60), "minute") if seconds > 90 else counted(round(seconds), "second")
        return f", about {left} left"


class _Bar:
    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._stage = ""

    def update(self, stage: str, done: int, total: int | None) -> None:
        if stage != self._stage:
            self._begin(stage)
        count = f"{done:,}/{total:,}{self._pace.time_left(done, total)}" if total else f"{done:,}" if done else ""
        self._bar.update(self._task, completed=done, total=total, count=count)

    def _begin(self, stage: str) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        self._cleanup.close()
        self._pace = _Pace()
        columns = (TextColumn("{task.description}", markup=False), BarColumn(), "{task.fields[count]}")
        self._bar = Progress(*columns, TimeElapsedColumn(), console=Console(stderr=True), transient=True)
        self._stage, self._task = stage, self._bar.add_task(safe(stage), total=None, count="")
        self._cleanup.enter_context(self._bar)


class _Log:
    def __init__(self) -> None:
        self._stage = ""
        self._logged_at = time.monotonic()

    def update(self, stage: str, done: int, total: int | None) -> None:
        if stage != self._stage:
            self._pace = _Pace()
        begins_a_wait = stage != self._stage and not done and total is None
        if begins_a_wait or (done and time.monotonic() - self._logged_at > _LOG_EVERY_SECONDS):
            note(
                f"{stage}: {done:,}" + (f" of {total:,}{self._pace.time_left(done, total)}" if total else "")
                if done
                else f"{stage}..."
            )
            self._logged_at = time.monotonic()
        self._stage = stage
