"""Knowledge bases and servers that last for one measurement, and the ways to time things."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import quote

import urllib3

from kbsearch import KnowledgeBase

# Something that is asked a query, only to time it.
Timed: TypeAlias = Callable[[str], object]


class Latency(NamedTuple):
    """In milliseconds."""

    median: float
    p95: float

    @classmethod
    def of(cls, milliseconds: Iterable[float]) -> "Latency":
        in_order = sorted(milliseconds)
        return cls(statistics.median(in_order), in_order[int(len(in_order) * 0.95)])

    def __str__(self) -> str:
        return f"{self.median:.1f} / {self.p95:.1f}"


def content_of(folder: Path) -> Path:
    return folder / "docs" if (folder / "docs").is_dir() else folder / "corpus.jsonl"


@contextmanager
def scratch(name: str, cluster: Any, embedder: Any = None) -> Iterator[KnowledgeBase]:
    kb = KnowledgeBase(f"benchmark-{name}", cluster, embedder=embedder)
    kb.create()
    kb.drop()  # With whatever a run that was cut short left in it.
    try:
        yield kb
    finally:
        kb.create()
        kb.drop()


@contextmanager
def indexed(folder: Path, url: str, embedder: Any = None) -> Iterator[KnowledgeBase]:
    with scratch(folder.name, url, embedder) as kb:
        ingest_whole(kb, content_of(folder))
        uncache(kb, url)
        yield kb


def uncache(kb: KnowledgeBase, url: str) -> None:
    """Or a repeated query's counts would come from the engine's request cache."""
    assert urllib3.request("PUT", f"{url}/{kb.name}/_settings", json={"requests.cache.enable": False}).status == 200


def ingest_whole(kb: KnowledgeBase, content: Any, **options: Any) -> None:
    if failed := kb.ingest(content, **options).failed:
        sys.exit(f"Not every page was indexed: {failed[0]}")


@contextmanager
def served(kb: KnowledgeBase, url: str) -> Iterator[tuple[Callable[[str, str], object], int]]:
    """A function that fills a query into a route and gets it, and the server's process id."""
    command = [sys.executable, "-m", "kbsearch", "serve", "--port", "0", "--url", url]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            base = f"{server.stderr.readline().split()[-1]}/api/kb/{kb.name}/"
            http = urllib3.PoolManager(maxsize=64, retries=False)

            def get(route: str, query: str) -> None:
                assert http.request("GET", base + route.format(quote(query, safe=""))).status == 200

            yield get, server.pid
        finally:
            server.terminate()


def seconds(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def race(
    contestants: Mapping[str, Timed], queries: Sequence[str], *, rounds: int = 3, warm_up: int = 2
) -> dict[str, Latency]:
    """They take turns at the whole list, so that drift in the machine's speed falls on all alike.

    A query's time is its median over the rounds that follow the warm-up.
    """
    times: dict[str, list[list[float]]] = {name: [] for name in contestants}
    for _ in range(warm_up + rounds):
        for name, ask in contestants.items():
            times[name].append([seconds(ask, query) * 1000 for query in queries])
    return {name: Latency.of(map(statistics.median, zip(*own[warm_up:], strict=True))) for name, own in times.items()}
