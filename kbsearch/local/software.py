"""Install OpenSearch and its Java runtime from conda-forge."""

import asyncio
import shutil
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from kbsearch.errors import KbsearchError
from kbsearch.local import account
from kbsearch.local.knn_plugin import ensure_knn_plugin
from kbsearch.progress import OnProgress


@dataclass(frozen=True)
class Software:
    prefix: Path

    @property
    def java(self) -> Path:
        return self.prefix / "lib/jvm/bin/java"

    @property
    def opensearch(self) -> Path:
        return self.prefix / "libexec/opensearch"


def ensure_installed(version: str, progress: OnProgress) -> Software:
    software = Software(account.home() / "software" / f"opensearch-{version}")
    # Written last, so an interrupted install is done again rather than trusted.
    complete = software.prefix / "install-complete"
    account.make_enterable(software.prefix.parent)
    with FileLock(f"{software.prefix}.lock"):
        if not complete.exists():
            _install(software, version, progress)
            complete.touch()
        ensure_knn_plugin(software.opensearch, version, progress)
    return software


def _install(software: Software, version: str, progress: OnProgress) -> None:
    downloads = Path(f"{software.prefix}.downloads")
    shutil.rmtree(software.prefix, ignore_errors=True)

    def report(done: int, total: int | None) -> None:
        progress(f"Installing OpenSearch {version} (MB)", done // 10**6, total and total // 10**6)

    report(0, None)
    try:
        _run_aside(_fetch(version, software.prefix, downloads, report))
    except Exception as error:  # rattler's errors share no narrower base
        cause = " ".join(str(error).split())
        raise KbsearchError(
            f"Could not install OpenSearch {version} from conda-forge: {cause}. "
            "Check the network and free disk space, then run the command again."
        ) from None
    shutil.rmtree(downloads)
    (software.opensearch / "plugins").mkdir(exist_ok=True)
    account.share(software.prefix)


def _run_aside(work: Coroutine[None, None, None]) -> None:
    """In a thread, as the caller may be inside an event loop. A daemon, so that Ctrl-C does not wait for it."""
    outcome: Future[None] = Future()

    def run() -> None:
        try:
            outcome.set_result(asyncio.run(work))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    outcome.result()


async def _fetch(version: str, prefix: Path, downloads: Path, report: Callable[[int, int | None], None]) -> None:
    import rattler  # Slow to import, and needed only once.

    packages = await rattler.solve(
        ["conda-forge"],
        [f"opensearch=={version}", "openjdk=21"],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    total = sum(package.size or 0 for package in packages)
    received: dict[int, int] = {}

    class Reporter(rattler.InstallerReporter):
        def on_populate_cache_start(self, operation: int, package_name: str) -> int:
            return operation

        def on_download_start(self, cache_entry: int) -> int:
            return cache_entry

        def on_download_progress(self, download_idx: int, progress: int, _total: int | None) -> None:
            received[download_idx] = progress
            report(sum(received.values()), total)

    await rattler.install(
        packages,
        prefix,
        cache_dir=downloads / "packages",
        execute_link_scripts=False,
        show_progress=False,
        reporter=Reporter(),  # type: ignore[abstract]  # The other callbacks default to doing nothing.
    )
