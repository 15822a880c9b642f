"""Each kind of call through each interface, on a small knowledge base and on a large one."""

import asyncio
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from opensearchpy import AsyncOpenSearch

from benchmarks.harness import Timed, indexed, race, seconds, served
from benchmarks.known_items import half_typed
from benchmarks.report import Chart, table
from kbsearch import AsyncKnowledgeBase, Document, Hit, KnowledgeBase

PAGES = 40
COMMAND_RUNS = 5
_KBSEARCH = [sys.executable, "-m", "kbsearch"]
_ARTICLE = "# {}\n" + "## A step\nOpen the settings, and choose what to do with old records.\n" * 10


class Call(NamedTuple):
    """The same work in each interface's own words. `{}` stands for what it is asked."""

    asked: Callable[[Hit], str]
    library: Callable[[Any, str], Any]
    route: str | None = None
    command: str | None = None
    tool: tuple[str, str] | None = None


def _title(page: Hit) -> str:
    return " ".join(page.title.split()[:3])


def _id(page: Hit) -> str:
    return page.doc_id


CALLS = {
    "`search`": Call(_title, lambda kb, text: kb.search(text), "search?q={}", "search {}"),
    "Half-typed, with sections": Call(
        lambda page: half_typed(_title(page)),
        lambda kb, text: kb.search(text, prefix=True, sections=3),
        "search?q={}&prefix=true&sections=3",
        "search {} --prefix --sections 3",
        ("search", "query"),
    ),
    "`suggest`": Call(lambda page: _title(page)[:6], lambda kb, text: kb.suggest(text), "suggest?q={}", "suggest {}"),
    "`context`": Call(_title, lambda kb, text: kb.context(text), "context?q={}", "context {}"),
    "`get`": Call(_id, lambda kb, page: kb.get(page), "document?doc_id={}", "get {}", ("read", "id")),
    "`browse`, with a facet": Call(
        lambda page: "",
        lambda kb, _: kb.browse(facets=["$path"]),
        "browse?facet=$path",
        "browse --facet $path",
        ("list_pages", "folder"),
    ),
    "`save`": Call(
        _title, lambda kb, text: kb.save(Document(id=text, text=_ARTICLE.format(time.time())), source="app")
    ),
    "`update`": Call(
        _id, lambda kb, page: kb.update(page, metadata={"at": time.time()}), command='update {} --metadata {"a":1}'
    ),
}


def run(data: Path, url: str) -> list[Chart]:
    for name in ("astro-en", "aws-docs"):
        with indexed(data / name, url) as kb:
            table([f"{name}, median ms", "Library", "Async", "HTTP", "MCP", "CLI"], timed_calls(kb, url))
    start = statistics.median(seconds(_command, "--help") for _ in range(COMMAND_RUNS))
    print(f"\n`kbsearch --help`: {start * 1000:.0f} ms")
    return []


def timed_calls(kb: KnowledgeBase, url: str) -> Iterator[list[str]]:
    listed = kb.browse(size=1000).hits
    pages = listed[:: len(listed) // PAGES][:PAGES]
    with served(kb, url) as (get, _), _async_calls(kb.name, url) as call_async, _tools(kb.name, url) as call_tool:
        for name, call in CALLS.items():
            ways: dict[str, Timed] = {"library": partial(call.library, kb), "async": partial(call_async, call.library)}
            ways |= {"http": partial(get, call.route)} if call.route else {}
            ways |= {"mcp": partial(call_tool, *call.tool)} if call.tool else {}
            asked = [*map(call.asked, pages)]
            times = {way: f"{found.median:.1f}" for way, found in race(ways, asked).items()}
            if call.command:
                verb, *rest = (asked[0] if word == "{}" else word for word in call.command.split())
                runs = (seconds(_command, verb, kb.name, *rest, "--url", url) for _ in range(COMMAND_RUNS))
                times["cli"] = f"{statistics.median(runs) * 1000:.0f}"
            yield [name, *(times.get(way, "") for way in ("library", "async", "http", "mcp", "cli"))]


@contextmanager
def _async_calls(name: str, url: str) -> Iterator[Callable[..., object]]:
    loop, client = asyncio.new_event_loop(), AsyncOpenSearch(url)
    kb = AsyncKnowledgeBase(name, client)
    try:
        yield lambda call, asked: loop.run_until_complete(call(kb, asked))
    finally:
        loop.run_until_complete(client.close())


@contextmanager
def _tools(name: str, url: str) -> Iterator[Callable[..., None]]:
    server = StdioServerParameters(command=sys.executable, args=[*_KBSEARCH[1:], "mcp", name, "--url", url])
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:

        def call(tool: str, parameter: str, asked: str) -> None:
            assert not portal.call(client.call_tool, tool, {parameter: asked}).is_error

        yield call


def _command(*arguments: str) -> None:
    subprocess.run([*_KBSEARCH, *arguments], check=True, capture_output=True)
