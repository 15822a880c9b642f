"""Hybrid search: its ranking, its latency, the embedder's speed, and the HTTP service under load."""

import itertools
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from sentence_transformers import SentenceTransformer

from benchmarks.harness import indexed, race, served
from benchmarks.report import Chart, table
from kbsearch import KnowledgeBase
from kbsearch.embedding.onnx import OnnxEmbedder
from kbsearch.evaluation.judged import load_judgements
from kbsearch.models.results import Mode

MODES: tuple[Mode, ...] = ("keyword", "vector", "hybrid")
CLIENTS = 32
LOAD_SECONDS = 60


class TimedEmbedder:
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


def run(data: Path, url: str) -> list[Chart]:
    rival = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    runs: list[tuple[str, str, Any]] = [
        ("anthropic-docs", "built in", OnnxEmbedder()),
        ("anthropic-docs", "sentence-transformers", rival.encode),
        ("scifact", "built in", OnnxEmbedder()),
    ]
    rows = ([f"{name}, {label}", *scores_on(data / name, url, TimedEmbedder(embed))] for name, label, embed in runs)
    table(["Set and embedder", *MODES, "Chunks embedded a second"], rows)
    with indexed(data / "opensearch-docs", url, "builtin") as kb:
        # The set has no queries of its own. Questions about other docs are the nearest in length and kind.
        queries = list(load_judgements(data / "aws-docs"))
        times = race({mode: partial(kb.search, mode=mode) for mode in MODES}, queries)
        table(["opensearch-docs", "Median / p95 ms"], times.items())
        serve_under_load(kb, url, queries)
    return []


def scores_on(folder: Path, url: str, embedder: TimedEmbedder) -> list[str]:
    with indexed(folder, url, embedder) as kb:
        speed = embedder.texts / embedder.seconds
        return [*(f"{kb.evaluate(folder, mode=mode).ndcg:.3f}" for mode in MODES), f"{speed:.0f}"]


def serve_under_load(kb: KnowledgeBase, url: str, queries: list[str]) -> None:
    with served(kb, url) as (get, pid), ThreadPoolExecutor(CLIENTS) as pool:
        deadline = time.monotonic() + LOAD_SECONDS

        def client(number: int) -> list[int]:
            in_time = itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.cycle(queries))
            return [get("search/embed" if number % 2 else "search", query) for query in in_time]

        answers = pool.map(client, range(CLIENTS))
        memory = []
        for _ in range(6):
            time.sleep(LOAD_SECONDS / 6)
            memory.append(psutil.Process(pid).memory_info().rss // 10**6)
        statuses = list(itertools.chain(*answers))
    errors = len(statuses) - statuses.count(200)
    print(f"\n{CLIENTS} clients: {len(statuses):,} requests, {errors} errors; server MB over time {memory}")
