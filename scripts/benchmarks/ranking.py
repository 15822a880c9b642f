"""Ranking beside the rivals' query shapes, on the same chunks."""

import random
import re
import statistics
from pathlib import Path

from benchmarks.harness import indexed
from benchmarks.queries import mistyped
from benchmarks.report import Chart, table
from benchmarks.shapes import ON_AN_APPS_INDEX, RIVALS, Searcher, searchers_beside
from kbsearch.evaluation.evaluate import Answer, measure
from kbsearch.evaluation.judged import Judgements, load_judgements

JUDGED_SETS = ("aws-docs", "anthropic-docs", "scifact")
IDENTIFIER_SET = "opensearch-docs"
IDENTIFIER_KINDS = {
    "settings": (r"`([a-z][a-z0-9]*(?:[._][a-z0-9]+)+)`", 400),
    "versions": (r"(?<![\w./-])(v?\d+\.\d+\.\d+)(?![\w-]|\.\w)", 50),
    "error names": (r"\b([A-Z][A-Za-z]+(?:Exception|Error)|[a-z]+(?:_[a-z]+)*_(?:exception|error))\b", 50),
}


def run(data: Path, url: str) -> list[Chart]:
    by_set = [scores_on(data / name, url) for name in JUDGED_SETS]

    def row(name: str) -> list[str]:
        return [name, *(f"{found[name][0]:.3f} ({found[name][1] / found[name][0]:.1%})" for found in by_set)]

    held = identifiers_held(data / IDENTIFIER_SET, url)
    table(["nDCG@10 (kept with typos)", *JUDGED_SETS, "Identifiers"], ([*row(n), f"{held[n]:.1%}"] for n in held))
    table(["On an app's own index", *JUDGED_SETS], map(row, ON_AN_APPS_INDEX))
    return [
        Chart(title, {name: statistics.fmean(found[name][at] for found in by_set) for name in held}, "{:.3f}")
        for at, title in enumerate(("Mean nDCG@10 (more is better)", "The same, with two typos"))
    ]


def scores_on(folder: Path, url: str) -> dict[str, tuple[float, float]]:
    """As asked, and with typos."""
    judgements = load_judgements(folder)
    clean, with_typos = {query: query for query in judgements}, mistyped(judgements, folder.parent)
    with indexed(folder, url) as kb, searchers_beside(kb, url, RIVALS | ON_AN_APPS_INDEX) as searchers:
        return {
            name: (ndcg(searcher, judgements, clean), ndcg(searcher, judgements, with_typos))
            for name, searcher in searchers.items()
        }


def ndcg(searcher: Searcher, judgements: Judgements, typed: dict[str, str]) -> float:
    answers = {query: Answer(searcher(typed[query]), 0) for query in judgements}
    return statistics.fmean(found.ndcg for found in measure(judgements, answers).values())


def identifiers_held(folder: Path, url: str) -> dict[str, float]:
    """How often the first hit holds the identifier that was asked for."""
    docs = folder / "docs"
    pages = {path.relative_to(docs).as_posix(): path.read_text("utf-8") for path in sorted(docs.rglob("*.md"))}
    identifiers = sample_identifiers(pages)
    with indexed(folder, url) as kb, searchers_beside(kb, url) as searchers:
        return {
            name: statistics.fmean(any(holds(pages[hit], text) for hit in searcher(text)[:1]) for text in identifiers)
            for name, searcher in searchers.items()
        }


def sample_identifiers(pages: dict[str, str]) -> list[str]:
    rng = random.Random(0)
    # Front matter and link targets are not text that a reader sees.
    visible = "\n".join(re.sub(r"(?s)\A---.*?\n---|\]\([^)\n]*\)|<!--.*?-->", " ", text) for text in pages.values())
    sample: list[str] = []
    for pattern, count in IDENTIFIER_KINDS.values():
        sample += rng.sample(sorted(set(re.findall(pattern, visible)) - set(sample)), count)
    return sample


def holds(page: str, identifier: str) -> bool:
    """Whole: not the start of a longer name, though it may follow a dot, as in `index.refresh_interval`."""
    return bool(re.search(rf"(?<!\w)v?{re.escape(identifier)}(?!\w|\.\w)", page.replace("\\_", "_"), re.IGNORECASE))
