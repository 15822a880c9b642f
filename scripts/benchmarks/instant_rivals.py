"""Real Meilisearch and Pagefind, with their default settings. Each answers a list of queries with ten pages each."""

import asyncio
import html
import json
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

import platformdirs
import urllib3

Answerer: TypeAlias = Callable[[Sequence[str]], list[list[str]]]

_PROGRAMS = ["meilisearch==1.5.1", "nodejs=20"]
_TEN_SNIPPETS = {
    "limit": 10,
    "attributesToCrop": ["text:30"],
    "attributesToHighlight": ["title", "section_heading", "text"],
}
_SEARCHED = ["title", "section_heading", "search_terms", "text"]


def program(name: str) -> Path:
    prefix = platformdirs.user_cache_path("kbsearch") / "benchmark-rivals"
    if not (prefix / "bin" / name).exists():
        import rattler

        async def install() -> None:
            packages = await rattler.solve(["conda-forge"], _PROGRAMS, virtual_packages=rattler.VirtualPackage.detect())
            await rattler.install(packages, prefix, show_progress=False)

        asyncio.run(install())
    return prefix / "bin" / name


@contextmanager
def meilisearch(chunks: Sequence[dict[str, Any]]) -> Iterator[Answerer]:
    """Over kbsearch's own chunks, with one hit a page, and a snippet and highlights for each."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    http = urllib3.PoolManager(retries=False, timeout=300)

    def send(method: str, path: str, body: object = None) -> Any:
        return http.request(method, f"http://{address}{path}", json=body).json()

    def wait_until(is_done: Callable[[], object]) -> None:
        for _ in range(9000):
            with suppress(urllib3.exceptions.HTTPError):
                if is_done():
                    return
            time.sleep(0.2)
        raise TimeoutError("Meilisearch did not get ready.")

    def answer(queries: Sequence[str]) -> list[list[str]]:
        found = (send("POST", "/indexes/docs/search", {"q": query, **_TEN_SNIPPETS})["hits"] for query in queries)
        return [[hit["doc_id"] for hit in hits] for hits in found]

    command = [str(program("meilisearch")), "--no-analytics", "--http-addr", address]
    command += ["--http-payload-size-limit", "2Gb"]  # All chunks go in one request, which it indexes fastest.
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as server,
    ):
        try:
            wait_until(lambda: send("GET", "/health"))
            send("PATCH", "/indexes/docs/settings", {"searchableAttributes": _SEARCHED, "distinctAttribute": "doc_id"})
            rows = [
                {"id": at, **{key: chunk[key] for key in ("doc_id", *_SEARCHED)}} for at, chunk in enumerate(chunks)
            ]
            began = time.monotonic()
            task = send("POST", "/indexes/docs/documents?primaryKey=id", rows)["taskUid"]
            wait_until(lambda: send("GET", f"/tasks/{task}")["finishedAt"])
            assert send("GET", "/indexes/docs/stats")["numberOfDocuments"] == len(rows)
            print(f"\nMeilisearch indexed {len(rows):,} ready chunks in {time.monotonic() - began:.0f} s.")
            yield answer
        finally:
            server.terminate()


@contextmanager
def pagefind(docs: Path, chunks: Sequence[dict[str, Any]]) -> Iterator[Answerer]:
    """Over a built site's own pages. It reads no Markdown, so those pages are made from kbsearch's chunks."""
    from pagefind.index import PagefindIndex

    pages: dict[str, str] = {}
    for chunk in chunks:
        page = pages.get(chunk["doc_id"]) or f'<html lang="en"><body><h1>{html.escape(chunk["title"])}</h1>'
        heading = f"<h2>{html.escape(chunk['section_heading'])}</h2>"
        is_new = chunk["section_heading"] not in ("", chunk["title"]) and heading not in page
        pages[chunk["doc_id"]] = f"{page}{heading * is_new}<p>{html.escape(chunk['text'])}</p>"

    async def build(folder: str) -> None:
        async with PagefindIndex(config={"output_path": folder}) as index:
            for doc_id, page in pages.items():
                content = (docs / doc_id).read_text("utf-8") if doc_id.endswith(".html") else page
                await index.add_html_file(content=content, url=f"/{doc_id}")

    def answer(queries: Sequence[str]) -> list[list[str]]:
        command = [str(program("node")), str(Path(__file__).with_name("pagefind_search.mjs")), folder]
        return list(
            json.loads(
                subprocess.run(command, input=json.dumps(queries).encode(), capture_output=True, check=True).stdout
            )
        )

    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(build(folder))
        yield answer
