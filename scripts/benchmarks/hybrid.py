"""Hybrid search: its ranking, its latency, the embedder's speed, and the HTTP service under load.

    python scripts/benchmark_hybrid.py DATA

It needs sentence-transformers, the rival, installed beside kbsearch. docs/figures.md has the method.
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
import urllib3
from benchmark import content_of

from kbsearch import KnowledgeBase, local
from kbsearch.embedding.onnx import OnnxEmbedder
from kbsearch.evaluation.judged import load_judgements
from kbsearch.models.results import Mode

MODES: tuple[Mode, ...] = ("keyword", "vector", "hybrid")
CLIENTS = 32
LOAD_SECONDS = 60


class Timed:
    """An embedder that adds up its own time."""

    def __init__(self, embed: Callable[[list[str]], Any]) -> None:
        self._embed = embed
        self.texts = 0
        self.seconds = 0.0

    def __call__(self, texts: list[str]) -> Any:
        started = time.perf_counter()
        vectors = self._embed(texts)
        self.seconds += time.perf_counter() - started
        self.texts += len(texts)
        return vectors


@contextmanager
def indexed(folder: Path, url: str, embedder: Any) -> Iterator[KnowledgeBase]:
    kb = KnowledgeBase(f"benchmark-{folder.name}", url, embedder=embedder)
    try:
        if failed := kb.ingest(content_of(folder)).failed:
            sys.exit(f"Not every page was indexed: {failed[0]}")
        yield kb
    finally:
        kb.drop()


def compare_ranking(folder: Path, url: str, name: str, embed: Callable[[list[str]], Any]) -> None:
    with indexed(folder, url, timed := Timed(embed)) as kb:
        speed = timed.texts / timed.seconds
        scores = ", ".join(f"{mode} {kb.evaluate(folder, mode=mode).ndcg:.3f}" for mode in MODES)
        print(f"{folder.name}, {name}: {speed:.0f} chunks/s; nDCG@10 {scores}", flush=True)


def median_ms(search: Callable[[str], object], queries: list[str]) -> float:
    for _ in range(5):  # The earlier rounds warm the engine.
        times = []
        for query in queries:
            started = time.perf_counter()
            search(query)
            times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def serve_under_load(kb: KnowledgeBase, url: str, queries: list[str]) -> None:
    command = [sys.executable, "-m", "kbsearch", "serve", "--port", "0", "--url", url]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            base = f"{server.stderr.readline().split()[-1]}/api/kb/{kb.name}/"
            http = urllib3.PoolManager(maxsize=CLIENTS, retries=False)

            def get(route: str, query: str) -> int:
                return http.request("GET", base + route, fields={"q": query}).status

            print(f"keyword over HTTP: median {median_ms(lambda query: get('search', query), queries):.1f} ms")
            deadline = time.monotonic() + LOAD_SECONDS

            def client(number: int) -> list[int]:
                in_time = itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.cycle(queries))
                return [get("search/embed" if number % 2 else "search", query) for query in in_time]

            with ThreadPoolExecutor(CLIENTS) as pool:
                answers = pool.map(client, range(CLIENTS))
                memory = []
                for _ in range(6):
                    time.sleep(LOAD_SECONDS / 6)
                    memory.append(psutil.Process(server.pid).memory_info().rss // 10**6)
                statuses = list(itertools.chain(*answers))
            errors = len(statuses) - statuses.count(200)
            print(f"{CLIENTS} clients: {len(statuses):,} requests, {errors} errors; server MB over time {memory}")
        finally:
            server.terminate()


def main() -> None:
    from sentence_transformers import SentenceTransformer

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data, url = parser.parse_args().data, local.start().url
    rival = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    compare_ranking(data / "anthropic-docs", url, "sentence-transformers", rival.encode)
    for name in ("anthropic-docs", "scifact"):
        compare_ranking(data / name, url, "built in", OnnxEmbedder())
    with indexed(data / "opensearch-docs", url, "builtin") as kb:
        # The set has no queries of its own. Questions about other docs are the nearest in length and kind.
        queries = list(load_judgements(data / "aws-docs"))
        keyword = median_ms(lambda query: kb.search(query, mode="keyword"), queries)
        print(f"opensearch-docs: median keyword {keyword:.1f} ms, hybrid {median_ms(kb.search, queries):.1f} ms")
        serve_under_load(kb, url, queries)


if __name__ == "__main__":
    main()
