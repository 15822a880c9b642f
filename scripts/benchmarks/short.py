"""Short and half-typed queries, beside real Meilisearch and Pagefind."""

import statistics
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from opensearchpy import OpenSearch, helpers

from benchmarks import known_items
from benchmarks.harness import indexed
from benchmarks.instant_rivals import Answerer, meilisearch, pagefind
from benchmarks.report import Chart, table
from kbsearch import KnowledgeBase
from kbsearch.evaluation.evaluate import Answer, measure
from kbsearch.evaluation.judged import Judgements, load_judgements

API_SET = "python-docs"
MARKDOWN_SETS = ("opensearch-docs", "astro-en")
TITLES_TYPED = 100


def run(data: Path, url: str) -> list[Chart]:
    rows: list[list[str]] = []
    others = []
    for name in (API_SET, *MARKDOWN_SETS):
        docs = data / name / "docs"
        with indexed(data / name, url) as kb:
            chunks = chunks_of(kb, url)
            if name == API_SET:
                kinds = {"index entries": load_judgements(data / name)}
                others.append(
                    [f"{name}: the first hit links to a qualified name's definition", f"{defined(kb, docs):.1%}"]
                )
            else:
                kinds = {"titles": known_items.titles(chunks), "link texts": known_items.link_texts(docs)}
                failing = failing_stages(kb, [*kinds["titles"]][:TITLES_TYPED])
                others.append([f"{name}: stages of a title with no hit or a correction", f"{failing:.2%}"])
            with meilisearch(chunks) as by_meilisearch, pagefind(docs, chunks) as by_pagefind:
                for kind, judged in kinds.items():
                    rows += compared(f"{name}, {kind}", judged, kb, [by_meilisearch, by_pagefind])
    table(["MRR@10", "kbsearch", "Meilisearch", "Pagefind"], rows)
    table(["kbsearch alone", ""], others)
    return []


def chunks_of(kb: KnowledgeBase, url: str) -> list[dict[str, Any]]:
    chunks = (hit["_source"] for hit in helpers.scan(OpenSearch(url), index=kb.name))
    return sorted(chunks, key=lambda chunk: (chunk["doc_id"], chunk["position"]))


def answers(kb: KnowledgeBase, queries: Sequence[str], *, prefix: bool) -> list[list[str]]:
    return [[hit.doc_id for hit in kb.search(query, prefix=prefix).hits] for query in queries]


def compared(name: str, judged: Judgements, kb: KnowledgeBase, rivals: list[Answerer]) -> Iterator[list[str]]:
    """The rivals always take the last word for a prefix. kbsearch is told to when it is one."""
    for label, typed, prefix in (
        ("whole", [*judged], False),
        ("half-typed", [*map(known_items.half_typed, judged)], True),
    ):
        contestants: list[Answerer] = [partial(answers, kb, prefix=prefix), *rivals]
        yield [f"{name}, {label}", *(f"{mrr(judged, answer(typed)):.3f}" for answer in contestants)]


def mrr(judged: Judgements, found: list[list[str]]) -> float:
    by_query = {query: Answer(pages, 0) for query, pages in zip(judged, found, strict=True)}
    return statistics.fmean(scores.reciprocal_rank for scores in measure(judged, by_query).values())


def failing_stages(kb: KnowledgeBase, titles: Iterable[str]) -> float:
    """Each title is typed letter by letter, from the second. It is spelt right, so any correction is wrong."""
    results = (kb.search(title[:end], prefix=True, size=1) for title in titles for end in range(2, len(title) + 1))
    return statistics.fmean(not found.hits or bool(found.corrections) for found in results)


def defined(kb: KnowledgeBase, docs: Path) -> float:
    links = known_items.qualified_names(docs)
    return statistics.fmean([hit.url for hit in kb.search(name, size=1).hits] == [link] for name, link in links.items())
