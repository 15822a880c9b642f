"""Start, find and stop the engine that belongs to a folder.

There is no pid file to go stale: the process is known by its user and its command line.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import urllib3
from filelock import FileLock
from pydantic import BaseModel

from kbsearch.errors import KbsearchError
from kbsearch.local import account
from kbsearch.local.launch import launch, log_file, marker, ports_file
from kbsearch.local.software import ensure_installed
from kbsearch.progress import OnProgress, no_progress

DEFAULT_VERSION = "3.5.0"
_START_SECONDS = 180
_STOP_SECONDS = 30


class LocalEngine(BaseModel):
    """An engine that is running and ready."""

    url: str
    pid: int
    folder: Path


def start(
    folder: Path | None = None, *, version: str = DEFAULT_VERSION, progress: OnProgress = no_progress
) -> LocalEngine:
    """Return the engine whose data is in `folder`, installing and starting it if need be.

    It outlives this process, until `stop`.
    """
    with _locked(folder) as folder:
        process = _find_process(folder)
        if process is None:
            _url_file(folder).unlink(missing_ok=True)
            child = launch(ensure_installed(version, progress), version, folder)
            child.returncode = 0  # Detached on purpose, so Popen must not warn that it still runs.
            process = psutil.Process(child.pid)
        if not _url_file(folder).exists():
            progress("Starting the local engine", 0, None)
            _url_file(folder).write_text(_wait_until_ready(process, folder))
        return _describe(process, folder)


def status(folder: Path | None = None) -> LocalEngine | None:
    """The running engine, or None."""
    with _locked(folder) as folder:
        running = _find_process(folder) is not None
    return start(folder) if running else None


def last_url() -> str | None:
    """Where the engine last started. Unlike `status`, this never waits for one that is starting."""
    with suppress(OSError):
        return _url_file(account.home()).read_text()
    return None


def stop(folder: Path | None = None) -> bool:
    """End the engine, keeping its data. Returns whether one was running."""
    with _locked(folder) as folder:
        process = _find_process(folder)
        if process is None:
            return False
        with suppress(psutil.NoSuchProcess):
            process.terminate()
            deadline = time.monotonic() + _STOP_SECONDS
            while _is_alive(process):
                if time.monotonic() > deadline:
                    process.kill()
                time.sleep(0.05)
        return True


@contextmanager
def _locked(folder: Path | None) -> Iterator[Path]:
    folder = folder.resolve() if folder else account.home()
    try:
        account.make_enterable(folder)
        with FileLock(folder / "engine.lock"):
            yield folder
    except OSError as error:
        raise KbsearchError(
            f"The local engine cannot use {error.filename or folder}: {error.strerror}. "
            "Fix that, or set KBSEARCH_HOME to another folder."
        ) from None


def _url_file(folder: Path) -> Path:
    return folder / "engine.url"


def _describe(process: psutil.Process, folder: Path) -> LocalEngine:
    return LocalEngine(url=_url_file(folder).read_text(), pid=process.pid, folder=folder)


def _find_process(folder: Path) -> psutil.Process | None:
    user, _ = account.engine_ids()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.name() == "java" and process.uids().real == user and marker(folder) in process.cmdline():
                return process
    return None


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _wait_until_ready(process: psutil.Process, folder: Path) -> str:
    deadline = time.monotonic() + _START_SECONDS
    while _is_alive(process) and time.monotonic() < deadline:
        with suppress(FileNotFoundError, IndexError, urllib3.exceptions.HTTPError):
            url = "http://" + ports_file(folder).read_text().split()[0]
            health = f"{url}/_cluster/health?wait_for_status=yellow&timeout=60s"
            with urllib3.PoolManager(retries=False, timeout=70) as http:
                # 408 is a node that is up with a damaged index; the others should still be usable.
                if http.request("GET", health).status in (200, 408):
                    return url
        time.sleep(0.1)
    outcome = f"is not ready after {_START_SECONDS} s" if _is_alive(process) else "stopped while starting"
    raise KbsearchError(f"The local engine {outcome}. The cause is in {log_file(folder)}")
