"""The other paths: each format, odd sizes, iterables, the async API, and what follows an ingest."""

import asyncio
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import Timed, ingest_whole, race, scratch, seconds, uncache
from benchmarks.report import Chart, table
from benchmarks.samples import WRITERS, Page, write_markdown
from kbsearch import AsyncKnowledgeBase, Document, chunk_document
from kbsearch.evaluation.judged import load_judgements

SECTIONS_IN_A_FILE = 25
TABLE_ROWS = 100_000


@dataclass(frozen=True)
class Bench:
    url: str
    folder: Path

    def ingest(self, content: Any) -> str:
        with scratch("workload", self.url) as kb:
            return f"{seconds(ingest_whole, kb, content):.2f}"

    def file(self, suffix: str, content: Any) -> str:
        WRITERS[suffix](content, path := self.folder / f"large.{suffix}")
        return self.ingest(path)

    def files(self, suffix: str, sections: Page) -> str:
        (folder := self.folder / suffix).mkdir()
        for start in range(0, len(sections), SECTIONS_IN_A_FILE):
            WRITERS[suffix](sections[start : start + SECTIONS_IN_A_FILE], folder / f"{start}.{suffix}")
        return self.ingest(folder)


def run(data: Path, url: str) -> list[Chart]:
    rows = map(json.loads, (data / "scifact/corpus.jsonl").read_bytes().splitlines())
    sections = [(_plain(row["title"]), _plain(row["text"])) for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(url, Path(folder))
        bench.ingest(data / "opensearch-docs/docs")  # Warms the engine.
        table(["scifact as", *WRITERS], [["Seconds", *(bench.files(suffix, sections) for suffix in WRITERS)]])
        table(["Work", "Seconds"], other_ingests(bench, data, sections))
    after_an_ingest(data / "aws-docs", url)
    return []


def _plain(text: str) -> str:
    """What every format can hold."""
    return " ".join(text.encode("ascii", "ignore").decode().split())


def other_ingests(bench: Bench, data: Path, sections: Page) -> Iterator[tuple[str, str]]:
    documents = [Document(id=str(at), title=title, text=text) for at, (title, text) in enumerate(sections)]
    yield "scifact as `Document`s", bench.ingest(iter(documents))
    yield "scifact as `Chunk`s", bench.ingest([chunk for document in documents for chunk in chunk_document(document)])
    with scratch("workload", bench.url) as kb:
        ingesting = AsyncKnowledgeBase(kb.name, bench.url).ingest(documents)
        yield "scifact as `Document`s, async", f"{seconds(asyncio.run, ingesting):.2f}"
    (ten := bench.folder / "ten").mkdir()
    for number, page in enumerate(sorted(data.glob("astro-en/docs/**/*.mdx"))[:10]):
        shutil.copy(page, ten / f"{number}.mdx")
    yield "Ten MDX pages, creating the knowledge base", bench.ingest(ten)
    write_markdown([*sections] * 6, large := bench.folder / "large.md")
    yield f"One Markdown page of {large.stat().st_size / 10**6:.0f} MB", bench.ingest(large)
    rows = [(f"SKU-{row}", sections[row % len(sections)][0], row % 97, f"v1.{row % 40}.0") for row in range(TABLE_ROWS)]
    for suffix in ("csv", "xlsx"):
        yield f"{TABLE_ROWS:,} rows of {suffix.upper()}", bench.file(suffix, [("Id", "Name", "Stock", "Since"), *rows])


def after_an_ingest(folder: Path, url: str) -> None:
    docs = folder / "docs"
    paths = {path.relative_to(docs).as_posix(): path for path in sorted(docs.rglob("*.md"))}
    pages = (
        Document(id=name, text=path.read_text("utf-8", "replace"), metadata={"guide": name.partition("/")[0]})
        for name, path in paths.items()
    )
    with scratch("workload", url) as kb:
        work: dict[str, Callable[[], object]] = {
            "Ingest as `Document`s": partial(ingest_whole, kb, pages),
            "`rebuild`": kb.rebuild,
            "`evaluate`, 100 questions": partial(kb.evaluate, folder),
        }
        table(["aws-docs", "Seconds"], ([name, f"{seconds(job):.1f}"] for name, job in work.items()))
        uncache(kb, url)
        reads: dict[str, Timed] = {
            "Plain": kb.search,
            "Filtered": partial(kb.search, filters={"guide": "amazon-ec2-user-guide"}),
            "Explained": partial(kb.search, explain=True),
            "Tenth page": partial(kb.search, offset=90),
        }
        table(["Questions", *reads], [["Median / p95 ms", *race(reads, list(load_judgements(folder))).values()]])
