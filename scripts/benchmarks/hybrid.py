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

from benchmarks import known_items
from benchmarks.context import misses
from benchmarks.harness import indexed, race, served
from benchmarks.report import Chart, table
from benchmarks.short import mrr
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
        self.query_prefix, self.passage_prefix = (getattr(embed, f"{of}_prefix", "") for of in ("query", "passage"))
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
        ("anthropic-docs", "e5-small-v2", _e5()),
        *((name, "built in", OnnxEmbedder()) for name in ("scifact", "aws-docs", "python-docs")),
    ]
    rows, contexts, half_typed = [], [], []
    for name, label, embed in runs:
        with indexed(folder := data / name, url, embedder := TimedEmbedder(embed)) as kb:
            speed = f"{embedder.texts / embedder.seconds:.0f}"
            rows.append([f"{name}, {label}", *(f"{kb.evaluate(folder, mode=mode).ndcg:.3f}" for mode in MODES), speed])
            if label == "built in" and name in ("anthropic-docs", "scifact"):
                contexts.append([name, *misses(kb, folder, url)])
            if name == "python-docs":
                half_typed.append([name, *(f"{half_typed_mrr(kb, folder, mode):.3f}" for mode in MODES[::2])])
    table(["Set and embedder", *MODES, "Chunks embedded a second"], rows)
    table(["Misses in a context", "Questions", "kbsearch", "LangChain"], contexts)
    table(["MRR@10, half-typed", "Keyword", "Hybrid"], half_typed)
    with indexed(data / "opensearch-docs", url, "builtin") as kb:
        # The set has no queries of its own. Questions about other docs are the nearest in length and kind.
        queries = list(load_judgements(data / "aws-docs"))
        times = race({mode: partial(kb.search, mode=mode) for mode in MODES}, queries)
        table(["opensearch-docs", "Median / p95 ms"], times.items())
        serve_under_load(kb, url, queries)
    return []


def _e5() -> Any:
    embed: Any = partial(SentenceTransformer("intfloat/e5-small-v2").encode)
    embed.query_prefix, embed.passage_prefix = "query: ", "passage: "
    return embed


def half_typed_mrr(kb: KnowledgeBase, folder: Path, mode: Mode) -> float:
    judged = load_judgements(folder)
    results = (kb.search(known_items.half_typed(query), prefix=True, mode=mode) for query in judged)
    return mrr(judged, [[hit.doc_id for hit in found.hits] for found in results])


def serve_under_load(kb: KnowledgeBase, url: str, queries: list[str]) -> None:
    with served(kb, url) as (get, pid), ThreadPoolExecutor(CLIENTS) as pool:
        deadline = time.monotonic() + LOAD_SECONDS

        def client(number: int) -> int:
            in_time = itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.cycle(queries))
            return len([get("search/embed?q={}" if number % 2 else "search?q={}", query) for query in in_time])

        answers = pool.map(client, range(CLIENTS))
        memory = []
        for _ in range(6):
            time.sleep(LOAD_SECONDS / 6)
            memory.append(psutil.Process(pid).memory_info().rss // 10**6)
        print(f"\n{CLIENTS} clients: {sum(answers):,} requests, with no error; server MB over time {memory}")
