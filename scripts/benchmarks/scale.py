"""The corpus once and ten times over."""

import shutil
import statistics
import tempfile
from pathlib import Path

from opensearchpy import OpenSearch

from benchmarks.harness import race, scratch, seconds, uncache
from benchmarks.ingesters import cost_of
from benchmarks.report import Chart, table
from kbsearch.evaluation.judged import load_judgements


def run(data: Path, url: str) -> list[Chart]:
    header = ["aws-docs", "Ingest seconds", "Peak MB", "Index MB", "Sync seconds", "Search ms, median / p95"]
    table(header, ([f"{copies}×", *measured(data / "aws-docs", copies, url)] for copies in (1, 10)))
    return []


def measured(folder: Path, copies: int, url: str) -> list[str]:
    # In memory, or the larger corpus alone might outgrow the file cache, and the disk would be measured.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as corpus, scratch("scale", url) as kb:
        for number in range(copies):
            shutil.copytree(folder / "docs", Path(corpus, str(number)))
        cost = cost_of("kbsearch", Path(corpus), url, kb.name)
        sync = statistics.median(seconds(kb.ingest, corpus, prune=True) for _ in range(3))
        uncache(kb, url)
        (search,) = race({"kbsearch": kb.search}, list(load_judgements(folder))).values()
        # Segment sizes, since the store's also counts files that are waiting to be deleted.
        segments = OpenSearch(url).cat.segments(index=kb.name, format="json", bytes="b")
        size = sum(int(segment["size"]) for segment in segments if segment["searchable"] == "true")
        return [f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}", f"{size / 10**6:.0f}", f"{sync:.1f}", str(search)]
