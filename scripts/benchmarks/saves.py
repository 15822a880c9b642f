"""An app's workers saving articles to one source, beside raw `index` calls, and while a sync runs."""

import json
import random
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import urllib3
from opensearchpy import OpenSearch

from benchmarks.harness import ingest_whole, scratch, seconds
from benchmarks.report import Chart, table
from kbsearch import Document, KnowledgeBase, chunk_document
from kbsearch.catalog import index_body

PROCESSES = 8
SECONDS = 10
ROUNDS = 3
# Under a sync, each process saves this many articles a second. At full speed they would only wait for each other.
PACE = 5
SOURCE = "articles"


def run(data: Path, url: str) -> list[Chart]:
    corpus = data / "scifact/corpus.jsonl"
    with scratch("saves", url) as kb, ProcessPoolExecutor(PROCESSES + 1, get_context("spawn")) as pool:
        ingest_whole(kb, articles(corpus), source=SOURCE)

        def times(kind: str, *, wait: bool, pace: float | None = None) -> list[float]:
            work = partial(write_for_a_while, kind, kb.name, url, corpus, wait, pace, time.time() + 2)
            return [taken for own in pool.map(work, range(PROCESSES)) for taken in own]

        with raw_indices(kb, url):
            # They take turns. The first rounds only warm the engine, whose compiler gets little time on a busy machine.
            quick = [{kind: len(times(kind, wait=False)) for kind in WRITERS} for _ in range(2 * ROUNDS)][ROUNDS:]
            waiting = [{kind: len(times(kind, wait=True)) for kind in WRITERS} for _ in range(ROUNDS)]
            rows = (
                [kind, *(round(statistics.median(r[kind] for r in rounds) / SECONDS) for rounds in (quick, waiting))]
                for kind in WRITERS
            )
            table(["Articles a second", "Searchable within a second", "Searchable on return"], rows)

        def latency(edition: Callable[[], str] | None) -> str:
            syncing = edition and pool.submit(sync_for_a_while, kb.name, url, corpus, edition)
            ms = statistics.quantiles(
                [t for _ in range(ROUNDS) for t in times("kbsearch", wait=False, pace=PACE)], n=100
            )
            if syncing:
                syncing.result()
            return f"{ms[49] * 1000:.1f} / {ms[98] * 1000:.1f}"

        ingest_whole(kb, articles(corpus), source=SOURCE)
        beside = {"Idle": None, "A sync that finds few changes": str, "A sync that rewrites everything": time.ctime}
        table(["A save, median / p99 ms", *beside], [["kbsearch", *map(latency, beside.values())]])
    return []


def articles(corpus: Path, edition: str = "") -> list[Document]:
    rows = map(json.loads, corpus.read_bytes().splitlines())
    return [Document(id=r["_id"], title=r["title"], text=r["text"], metadata={"edition": edition}) for r in rows]


@contextmanager
def raw_indices(kb: KnowledgeBase, url: str) -> Iterator[None]:
    english = {"type": "text", "analyzer": "english"}
    bodies = {"whole": {"mappings": {"properties": {"title": english, "text": english}}}}
    try:
        for suffix, body in (bodies | {"chunks": index_body(kb.info().settings)}).items():
            urllib3.request("PUT", f"{url}/{kb.name}-{suffix}", json=body)
        yield
    finally:
        urllib3.request("DELETE", f"{url}/{kb.name}-whole,{kb.name}-chunks")


def _saving(name: str, url: str, wait: bool) -> Callable[[Document], object]:
    return partial(KnowledgeBase(name, url).save, source=SOURCE, wait=wait)


def _indexing_whole(name: str, url: str, wait: bool) -> Callable[[Document], object]:
    client = OpenSearch(url)
    return lambda article: client.index(index=f"{name}-whole", id=article.id, body=vars(article), refresh=wait)


def _indexing_chunks(name: str, url: str, wait: bool) -> Callable[[Document], object]:
    client = OpenSearch(url)

    def index(article: Document) -> None:
        for at, chunk in enumerate(chunks := chunk_document(article), 1):
            client.index(
                index=f"{name}-chunks", id=f"{article.id}-{at}", body=vars(chunk), refresh=wait and at == len(chunks)
            )

    return index


WRITERS = {
    "kbsearch": _saving,
    "One `index` call for each chunk, with kbsearch's mapping": _indexing_chunks,
    "One `index` call for the article, with the stock `english` analyzer": _indexing_whole,
}


def write_for_a_while(
    kind: str, name: str, url: str, corpus: Path, wait: bool, pace: float | None, start_at: float, process: int
) -> list[float]:
    """The seconds that each write took. Every one replaces an article."""
    write, rng = WRITERS[kind](name, url, wait), random.Random(process)
    edited = articles(corpus, edition=str(start_at))[process::PROCESSES]
    write(edited[0])
    time.sleep(max(start_at - time.time(), 0))
    taken = []
    while time.time() < start_at + SECONDS:
        taken.append(seconds(write, rng.choice(edited).model_copy(update={"url": str(rng.random())})))
        time.sleep(rng.uniform(0, 2 / pace) if pace else 0)
    return taken


def sync_for_a_while(name: str, url: str, corpus: Path, edition: Callable[[], str]) -> None:
    end = time.time() + ROUNDS * (2 + SECONDS)
    while time.time() < end:
        KnowledgeBase(name, url).ingest(articles(corpus, edition()), source=SOURCE, prune=True)
