"""Each contestant's way from a folder to a searchable index, run in a process of its own.

A contestant imports only what it needs, and that is not timed.
"""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

Work: TypeAlias = Callable[[], object]

_MAPPING = Path(__file__).parents[2] / "mappings/chunks.json"


class Cost(NamedTuple):
    seconds: float
    # The client's, without the engine's.
    core_seconds: float
    megabytes: float


def kbsearch(folder: Path, url: str, name: str, *, dry_run: bool = False, cores: int | None = None) -> Work:
    import kbsearch.indexing.ingest

    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])

    def work() -> None:
        if failed := kbsearch.KnowledgeBase(name, url).ingest(folder, dry_run=dry_run).failed:
            sys.exit(f"Not every page was indexed: {failed[0]}")

    return work


def langchain(folder: Path, url: str, name: str, *, by_headings: bool, same_index: bool = False) -> Work:
    """With `same_index`, the engine does the work that it does for kbsearch."""
    from langchain_core.documents import Document
    from langchain_text_splitters import MarkdownHeaderTextSplitter, RecursiveCharacterTextSplitter
    from opensearchpy import OpenSearch, helpers

    headings = MarkdownHeaderTextSplitter([("#" * level, f"h{level}") for level in range(1, 7)])
    client = OpenSearch(url, timeout=900)
    if same_index:
        client.indices.create(index=name, body=json.loads(_MAPPING.read_bytes())["template"])

    def record(chunk: Document) -> dict[str, object]:
        trail = [heading for key, heading in chunk.metadata.items() if key != "source"] or [""]
        named = {"title": trail[0], "section_heading": trail[-1], "search_terms": trail} if same_index else {}
        return {"text": chunk.page_content, "metadata": chunk.metadata, **named}

    def work() -> None:
        sections = []
        for path in folder.rglob("*.md"):
            text = path.read_text("utf-8", "replace")
            for section in headings.split_text(text) if by_headings else [Document(text)]:
                section.metadata["source"] = str(path.relative_to(folder))
                sections.append(section)
        chunks = RecursiveCharacterTextSplitter(chunk_size=1500).split_documents(sections)
        helpers.bulk(client, map(record, chunks), index=name)
        client.indices.refresh(index=name)

    return work


def haystack(folder: Path, url: str, name: str, *, waits: bool) -> Work:
    from haystack.components.converters import TextFileToDocument
    from haystack.components.preprocessors import DocumentSplitter
    from haystack.document_stores.types import DuplicatePolicy
    from haystack_integrations.document_stores.opensearch import OpenSearchDocumentStore
    from opensearchpy import OpenSearch

    def work() -> None:
        pages = TextFileToDocument().run(sources=[*folder.rglob("*.md")])["documents"]
        chunks = DocumentSplitter().run(documents=pages)["documents"]
        store = OpenSearchDocumentStore(hosts=url, index=name, timeout=900)
        store.write_documents(chunks, DuplicatePolicy.OVERWRITE, refresh="wait_for" if waits else False)
        OpenSearch(url, timeout=900).indices.refresh(index=name)

    return work


INGESTERS: dict[str, Callable[[Path, str, str], Work]] = {
    "kbsearch": kbsearch,
    "LangChain, same index": partial(langchain, by_headings=True, same_index=True),
    "LangChain, by headings": partial(langchain, by_headings=True),
    "LangChain, by size alone": partial(langchain, by_headings=False),
    "Haystack": partial(haystack, waits=True),
    "Haystack, refresh off": partial(haystack, waits=False),
}
# They parse everything and send nothing, as if the engine were elsewhere and never made them wait.
DRY_RUNS: dict[str, Callable[[Path, str, str], Work]] = {
    "kbsearch, dry run": partial(kbsearch, dry_run=True),
    "kbsearch, dry run on one core": partial(kbsearch, dry_run=True, cores=1),
}


def cost_of(contestant: str, folder: Path, url: str, name: str) -> Cost:
    import psutil

    command = [sys.executable, "-m", __name__, contestant, str(folder), url, name]
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        while child.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [parent := psutil.Process(child.pid), *parent.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in family))
            time.sleep(0.1)
        output = child.communicate()[0]
    if child.returncode:
        sys.exit(f"{contestant} failed.")
    elapsed, core_seconds = map(float, output.split()[-2:])
    return Cost(elapsed, core_seconds, peak / 10**6)


def _core_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def main(contestant: str, folder: str, url: str, name: str) -> None:
    work = (INGESTERS | DRY_RUNS)[contestant](Path(folder), url, name)
    started, used = time.perf_counter(), _core_seconds()
    work()
    print(time.perf_counter() - started, _core_seconds() - used)


if __name__ == "__main__":
    main(*sys.argv[1:])
