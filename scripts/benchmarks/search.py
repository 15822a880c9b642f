"""The time of a search beside the rivals' query shapes, and through each interface."""

import asyncio
import statistics
import string
import subprocess
import sys
from functools import partial
from pathlib import Path

from opensearchpy import AsyncOpenSearch, OpenSearch

from benchmarks.harness import Timed, indexed, race, seconds, served
from benchmarks.known_items import half_typed
from benchmarks.queries import mistyped, shortened
from benchmarks.report import Chart, table
from benchmarks.shapes import searchers_beside
from kbsearch import AsyncKnowledgeBase, KnowledgeBase, build_query
from kbsearch.evaluation.judged import load_judgements

COMMAND_RUNS = 15


def run(data: Path, url: str) -> list[Chart]:
    questions = list(load_judgements(data / "aws-docs"))
    kinds = {}
    for name, queries in (("Questions", questions), ("1 to 3 words", shortened(questions))):
        kinds[name] = queries
        kinds[f"{name}, with typos"] = [typed for meant, typed in mistyped(queries, data).items() if typed != meant]
    with indexed(data / "aws-docs", url) as kb:
        with searchers_beside(kb, url) as searchers:
            race(searchers, questions)  # The engine has just been indexing, and compiles its search code anew.
            times = {kind: race(searchers, queries) for kind, queries in kinds.items()}
        table(["Median / p95 ms", *searchers], ([kind, *found.values()] for kind, found in times.items()))
        time_prefixes(kb, kinds["1 to 3 words"])
        compare_interfaces(kb, url, {kind: kinds[kind] for kind in ("Questions", "1 to 3 words")})
        compare_commands(kb, url, questions[0])
    ten_words = [" ".join(words[:10]) for question in questions if len(words := question.split()) >= 10]
    print(f"\nbuild_query, ten words: {race({'': build_query}, ten_words)[''].median:.2f} ms")
    return [
        Chart(f"{kind}: median ms", {name: latency.median for name, latency in times[kind].items()})
        for kind in ("Questions", "1 to 3 words, with typos")
    ]


def time_prefixes(kb: KnowledgeBase, short: list[str]) -> None:
    unfinished = {"Half-typed": [*map(half_typed, short)], "One letter": [*string.ascii_lowercase]}
    searchers: dict[str, Timed] = {
        "`prefix=True`": partial(kb.search, prefix=True),
        "With `sections=3`": partial(kb.search, prefix=True, sections=3),
        "`suggest`": kb.suggest,
    }
    table(
        ["Median / p95 ms", *searchers],
        ([kind, *race(searchers, typed).values()] for kind, typed in unfinished.items()),
    )


def compare_interfaces(kb: KnowledgeBase, url: str, kinds: dict[str, list[str]]) -> None:
    loop, async_client = asyncio.new_event_loop(), AsyncOpenSearch(url)
    async_kb = AsyncKnowledgeBase(kb.name, async_client)
    with served(kb, url) as (get, _):
        assert get("search", "instance") == 200
        interfaces: dict[str, Timed] = {
            "Library": kb.search,
            "With opensearch-py": KnowledgeBase(kb.name, OpenSearch(url)).search,
            "Async": lambda query: loop.run_until_complete(async_kb.search(query)),
            "HTTP": partial(get, "search"),
        }
        table(["Median / p95 ms", *interfaces], ([kind, *race(interfaces, kinds[kind]).values()] for kind in kinds))
    loop.run_until_complete(async_client.close())


def compare_commands(kb: KnowledgeBase, url: str, query: str) -> None:
    """Each beside a Python that only imports the libraries that it needs."""
    to_query = "typer, regex, Stemmer, pydantic.main, pydantic.fields"
    commands = {
        "--help": ("typer", ["--help"]),
        "query": (to_query, ["query", query]),
        "search --url": (f"{to_query}, urllib3", ["search", kb.name, query, "--url", url]),
        "search --local": (f"{to_query}, urllib3, psutil, filelock", ["search", kb.name, query, "--local"]),
    }
    rows = []
    for name, (libraries, arguments) in commands.items():
        pair = (["-m", "kbsearch", *arguments], ["-c", f"import {libraries}"])
        runs = [[seconds(_python, command) * 1000 for command in pair] for _ in range(COMMAND_RUNS)]
        whole, imports = map(statistics.median, zip(*runs, strict=True))
        rows.append([f"`kbsearch {name}`", f"{whole:.0f}", f"{imports:.0f}", f"{whole / imports:.2f}"])
    table(["Command", "ms", "Importing its libraries", "Ratio"], rows)


def _python(arguments: list[str]) -> None:
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
