"""Each contestant's way from a folder to a searchable index, run in a process of its own.

A contestant imports only what it needs, and that is not timed.
"""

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


class Cost(NamedTuple):
    seconds: float
    # The client's, without the engine's.
    core_seconds: float
    megabytes: float


def kbsearch(folder: Path, url: str, name: str) -> Work:
    import kbsearch.indexing.ingest

    def work() -> None:
        if failed := kbsearch.KnowledgeBase(name, url).ingest(folder).failed:
            sys.exit(f"Not every page was indexed: {failed[0]}")

    return work


def langchain(folder: Path, url: str, name: str, *, by_headings: bool) -> Work:
    from langchain_core.documents import Document
    from langchain_text_splitters import MarkdownHeaderTextSplitter, RecursiveCharacterTextSplitter
    from opensearchpy import OpenSearch, helpers

    headings = MarkdownHeaderTextSplitter([("#" * level, f"h{level}") for level in range(1, 7)])

    def work() -> None:
        sections = []
        for path in folder.rglob("*.md"):
            text = path.read_text("utf-8", "replace")
            for section in headings.split_text(text) if by_headings else [Document(text)]:
                section.metadata["source"] = str(path.relative_to(folder))
                sections.append(section)
        chunks = RecursiveCharacterTextSplitter(chunk_size=1500).split_documents(sections)
        client = OpenSearch(url, timeout=900)
        helpers.bulk(client, ({"text": chunk.page_content, "metadata": chunk.metadata} for chunk in chunks), index=name)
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
    "LangChain, by headings": partial(langchain, by_headings=True),
    "LangChain, by size alone": partial(langchain, by_headings=False),
    "Haystack": partial(haystack, waits=True),
    "Haystack, refresh off": partial(haystack, waits=False),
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
    work = INGESTERS[contestant](Path(folder), url, name)
    started, used = time.perf_counter(), _core_seconds()
    work()
    print(time.perf_counter() - started, _core_seconds() - used)


if __name__ == "__main__":
    main(*sys.argv[1:])
