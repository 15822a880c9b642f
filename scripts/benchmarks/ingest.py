"""A first ingest beside the rivals and the engine's floor, and the syncs that follow it."""

import shutil
import statistics
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import urllib3
from opensearchpy import OpenSearch, Transport

from benchmarks.harness import ingest_whole, scratch, seconds
from benchmarks.ingesters import DRY_RUNS, INGESTERS, Cost, cost_of
from benchmarks.report import Chart, table
from kbsearch import index_template
from kbsearch.indexing.bulk import IN_FLIGHT
from kbsearch.models.settings import DEFAULT_BOOSTS

ROUNDS = 3
# A contestant that takes longer runs only once.
SLOW_SECONDS = 120
PLAIN_INDEX = "benchmark-plain"

_OURS = index_template()["template"]
_STOCK = {field: {"type": "text", "analyzer": "english"} for field in DEFAULT_BOOSTS}
FLOORS = {
    "Floor: kbsearch's bulk bodies, ready made": _OURS,
    "The same into four stock `english` fields": {**_OURS, "mappings": {"dynamic": False, "properties": _STOCK}},
}


def run(data: Path, url: str) -> list[Chart]:
    folder = data / "aws-docs/docs"
    OpenSearch(url).indices.delete(index=PLAIN_INDEX, ignore_unavailable=True)
    bodies = bulk_bodies(folder, url)  # This also warms the engine.
    costs: dict[str, list[Cost]] = defaultdict(list)
    others: dict[str, list[float]] = defaultdict(list)
    for _ in range(ROUNDS):
        for name in INGESTERS:
            if not any(cost.seconds > SLOW_SECONDS for cost in costs[name]):
                costs[name].append(first_ingest(name, folder, url))
        for name, index in FLOORS.items():
            others[name].append(floor(index, bodies, url))
    costs |= {name: [first_ingest(name, folder, url)] for name in DRY_RUNS}
    others |= syncs(folder, url)
    medians = {name: Cost(*map(statistics.median, zip(*runs, strict=True))) for name, runs in costs.items()}
    rows = [[name, f"{c.seconds:.1f}", f"{c.core_seconds:.1f}", f"{c.megabytes:.0f}"] for name, c in medians.items()]
    rows += [[name, f"{statistics.median(runs):.1f}", "", ""] for name, runs in others.items()]
    table(["aws-docs", "Seconds", "Client's core-seconds", "Peak MB"], rows)
    return [
        Chart("First ingest, seconds (less is better)", {name: medians[name].seconds for name in INGESTERS}),
        Chart("Its peak memory, MB", {name: medians[name].megabytes for name in INGESTERS}, "{:.0f}"),
    ]


def first_ingest(contestant: str, folder: Path, url: str) -> Cost:
    if contestant.startswith("kbsearch"):
        with scratch("ingest", url) as kb:
            return cost_of(contestant, folder, url, kb.name)
    try:
        return cost_of(contestant, folder, url, PLAIN_INDEX)
    finally:
        OpenSearch(url).indices.delete(index=PLAIN_INDEX, ignore_unavailable=True)


def bulk_bodies(folder: Path, url: str) -> list[bytes]:
    bodies = []

    class Recording(Transport):
        def perform_request(self, method: str, path: str, *arguments: Any, **options: Any) -> Any:  # type: ignore[override]
            if path.endswith("/_bulk"):
                bodies.append(options["body"])
            return super().perform_request(method, path, *arguments, **options)

    with scratch("ingest", OpenSearch(url, transport_class=Recording)) as kb:
        ingest_whole(kb, folder)
    return bodies


def floor(index: dict[str, Any], bodies: list[bytes], url: str) -> float:
    client = OpenSearch(url, timeout=900)
    http = urllib3.PoolManager(maxsize=IN_FLIGHT, headers={"content-type": "application/x-ndjson"})

    def send(body: bytes) -> None:
        assert not http.request("POST", f"{url}/{PLAIN_INDEX}/_bulk?filter_path=errors", body).json()["errors"]

    def send_all() -> None:
        with ThreadPoolExecutor(IN_FLIGHT) as pool:
            list(pool.map(send, bodies))
        client.indices.refresh(index=PLAIN_INDEX)

    client.indices.create(index=PLAIN_INDEX, body=index)
    try:
        return seconds(send_all)
    finally:
        client.indices.delete(index=PLAIN_INDEX)


def syncs(folder: Path, url: str) -> dict[str, list[float]]:
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as parent, scratch("ingest", url) as kb:
        ingest_whole(kb, copy := shutil.copytree(folder, Path(parent, "docs")))
        for page in sorted(copy.rglob("*.md"))[:ROUNDS]:
            times["kbsearch, nothing changed"].append(seconds(ingest_whole, kb, copy, prune=True))
            page.write_bytes(page.read_bytes() + b"\nEdited.")
            times["kbsearch, one file changed"].append(seconds(ingest_whole, kb, copy, prune=True))
    return times
