"""Ranking of kbsearch beside the rivals' query shapes, on the same chunks and engine, in one run.

    python scripts/benchmark.py DATA [--url URL]

docs/figures.md describes the data folder and the method.
"""

import argparse
import random
import re
import statistics
import string
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from opensearchpy import OpenSearch, helpers

from kbsearch import KnowledgeBase, local
from kbsearch.evaluation.evaluate import Answer, measure
from kbsearch.evaluation.judged import Judgements, load_judgements

Searcher: TypeAlias = Callable[[str], list[str]]

JUDGED_SETS = ("aws-docs", "anthropic-docs", "scifact")
IDENTIFIER_SET = "opensearch-docs"
IDENTIFIER_KINDS = {
    "settings": (r"`([a-z][a-z0-9]*(?:[._][a-z0-9]+)+)`", 400),
    "versions": (r"(?<![\w./-])(v?\d+\.\d+\.\d+)(?![\w-]|\.\w)", 50),
    "error names": (r"\b([A-Z][A-Za-z]+(?:Exception|Error)|[a-z]+(?:_[a-z]+)*_(?:exception|error))\b", 50),
}

RIVAL_FIELDS = {
    "doc_id": {"type": "keyword"},
    "text": {"type": "text"},
    "title": {"type": "text", "fields": {"english": {"type": "text", "analyzer": "english"}}},
    "content": {"type": "text", "analyzer": "english"},
}


def haystack(text: str, **options: str) -> Any:
    return {"multi_match": {"query": text, "fields": ["text", "title"], "type": "most_fields", **options}}


def onyx(text: str) -> Any:
    should = [
        {"match": {"title.english": {"query": text, "boost": 0.1}}},
        {"match_phrase": {"title.english": {"query": text, "boost": 0.2, "slop": 1}}},
        {"match": {"content": text}},
        {"match_phrase": {"content": {"query": text, "boost": 1.5, "slop": 1}}},
    ]
    return {"bool": {"should": should}}


RIVALS: dict[str, Callable[[str], Any]] = {
    "LangChain": lambda text: {"match": {"text": text}},
    "Haystack": haystack,
    "Haystack, fuzzy": partial(haystack, fuzziness="AUTO"),
    "Onyx": onyx,
}


def content_of(folder: Path) -> Path:
    return folder / "docs" if (folder / "docs").is_dir() else folder / "corpus.jsonl"


def rival_record(chunk: dict[str, Any]) -> dict[str, str]:
    """The rivals have no field for headings, so a chunk's text keeps its own."""
    text = f"{chunk['section_heading']}\n{chunk['text']}"
    return {"doc_id": chunk["doc_id"], "title": chunk["title"], "text": text, "content": f"{chunk['title']}\n{text}"}


@contextmanager
def searchers_for(folder: Path, url: str) -> Iterator[dict[str, Searcher]]:
    client = OpenSearch(url, timeout=900)
    kb = KnowledgeBase(f"benchmark-{folder.name}", url)
    rival_index = f"{kb.name}-rivals"
    report = kb.ingest(content_of(folder))
    try:
        if report.failed:
            raise SystemExit(f"Not every page was indexed: {report.failed[0]}")
        client.indices.create(index=rival_index, body={"mappings": {"dynamic": False, "properties": RIVAL_FIELDS}})
        chunks = (hit["_source"] for hit in helpers.scan(client, index=kb.name))
        helpers.bulk(client, map(rival_record, chunks), index=rival_index)
        client.indices.refresh(index=rival_index)
        # Repeated queries would otherwise be answered from this cache.
        client.indices.put_settings(index=kb.name, body={"requests.cache.enable": False})

        def ask(index: str, shape: Callable[[str], Any], text: str) -> list[str]:
            body = {"query": shape(text), "collapse": {"field": "doc_id"}, "highlight": {"fields": {"text": {}}}}
            return [hit["_source"]["doc_id"] for hit in client.search(index=index, body=body)["hits"]["hits"]]

        yield {
            "kbsearch": lambda text: [hit.doc_id for hit in kb.search(text).hits],
            **{name: partial(ask, rival_index, shape) for name, shape in RIVALS.items()},
        }
    finally:
        kb.drop()
        client.indices.delete(index=rival_index, ignore_unavailable=True)


def score(searcher: Searcher, judgements: Judgements, typed: dict[str, str]) -> tuple[float, float]:
    """Mean nDCG@10, and median milliseconds."""
    answers = {}
    for query in judgements:
        started = time.perf_counter()
        answers[query] = Answer(searcher(typed[query]), (time.perf_counter() - started) * 1000)
    ndcg = statistics.fmean(found.ndcg for found in measure(judgements, answers).values())
    return ndcg, statistics.median(found.milliseconds for found in answers.values())


def with_two_typos(query: str, misspellings: dict[str, list[str]], rng: random.Random) -> str:
    """One word gets a real misspelling where one is known. The rest are random slips, anywhere in a word."""
    words = list(re.finditer(r"(?<![\w./-])[A-Za-z]{5,}(?![\w/-]|\.\w)", query))
    rng.shuffle(words)
    known = [word for word in words if word[0].lower() in misspellings][:1]
    chosen = [*known, *(word for word in words if word not in known)][:2]
    for word in sorted(chosen, key=lambda word: -word.start()):
        typo = rng.choice(misspellings[word[0].lower()]) if word in known else slip(word[0], rng)
        query = query[: word.start()] + typo + query[word.end() :]
    return query


def slip(word: str, rng: random.Random) -> str:
    at, letter = rng.randrange(len(word) - 1), rng.choice(string.ascii_lowercase)
    head, here, following, tail = word[:at], word[at], word[at + 1], word[at + 2 :]
    edits = (following + here, following, letter + following, here + letter + following)
    return rng.choice([typo for edit in edits if (typo := head + edit + tail).lower() != word.lower()])


def read_misspellings(path: Path) -> dict[str, list[str]]:
    misspellings: dict[str, list[str]] = {}
    for line in path.read_text("utf-8").splitlines()[1:]:
        typed, meant = line.split("\t")
        misspellings.setdefault(meant.lower(), []).append(typed)
    return misspellings


def compare_ranking(folder: Path, url: str, misspellings: dict[str, list[str]]) -> None:
    judgements = load_judgements(folder)
    rng = random.Random(0)
    clean = {query: query for query in judgements}
    mistyped = {query: with_two_typos(query, misspellings, rng) for query in judgements}
    print(f"\n{folder.name}: {len(judgements)} queries")
    print(f"{'':16} {'nDCG@10':>8} {'ms':>6} {'typos':>8} {'kept':>7} {'ms':>6}")
    with searchers_for(folder, url) as searchers:
        for name, searcher in searchers.items():
            for warm_up in (clean, mistyped) * 2:
                score(searcher, judgements, warm_up)
            (ndcg, ms), (typo_ndcg, typo_ms) = (score(searcher, judgements, typed) for typed in (clean, mistyped))
            print(f"{name:16} {ndcg:8.3f} {ms:6.1f} {typo_ndcg:8.3f} {typo_ndcg / ndcg:7.1%} {typo_ms:6.1f}")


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


def compare_identifiers(folder: Path, url: str) -> None:
    docs = folder / "docs"
    pages = {path.relative_to(docs).as_posix(): path.read_text("utf-8") for path in sorted(docs.rglob("*.md"))}
    identifiers = sample_identifiers(pages)
    print(f"\n{folder.name}: {len(identifiers)} identifiers; how often the first hit holds it")
    with searchers_for(folder, url) as searchers:
        for name, searcher in searchers.items():
            missed = [text for text in identifiers if not any(holds(pages[hit], text) for hit in searcher(text)[:1])]
            print(f"{name:16} {1 - len(missed) / len(identifiers):8.1%}   {' '.join(missed[:4])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--url", help="an OpenSearch cluster; the local engine by default")
    arguments = parser.parse_args()
    url = arguments.url or local.start().url
    misspellings = read_misspellings(arguments.data / "misspellings.tsv")
    for name in JUDGED_SETS:
        compare_ranking(arguments.data / name, url, misspellings)
    compare_identifiers(arguments.data / IDENTIFIER_SET, url)


if __name__ == "__main__":
    main()
