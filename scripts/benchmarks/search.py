"""The time of a search beside the rivals, on loopback and across a network."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from opensearchpy import OpenSearch

from benchmarks.harness import Latency, Timed, indexed, race, seconds
from benchmarks.instant_rivals import meilisearch
from benchmarks.known_items import half_typed
from benchmarks.network import ROUND_TRIP_MS, delayed
from benchmarks.queries import mistyped, shortened
from benchmarks.report import Chart, table
from benchmarks.shapes import RivalIndex, haystack, plain_match, rival_index
from benchmarks.short import chunks_of
from kbsearch import KnowledgeBase, local
from kbsearch.evaluation.judged import load_judgements

HALF_TYPED = "1 to 3 words, half-typed"
MIXED = "Questions, half with typos"
# Folders are the guides of aws-docs, of which there are some two hundred.
FACET = "$path"


def run(data: Path, url: str) -> list[Chart]:
    kinds = query_kinds(data)
    with indexed(data / "aws-docs", url) as kb, rival_index(kb, url) as rivals:
        table(["Searches that take", "1 request", "2", "3", "More"], request_counts(kb, kinds))
        with meilisearch(chunks_of(kb, url)) as by_meilisearch:
            racers = {kind: contestants(kb, rivals, kind) for kind in kinds}
            for own in racers.values():
                own["Meilisearch"] = lambda query: by_meilisearch([query])
            race(racers[MIXED], kinds[MIXED], rounds=2)  # The engine has just been indexing, and compiles anew.
            near = {kind: race(racers[kind], queries) for kind, queries in kinds.items()}
            show("On loopback", near)
            with delayed():
                far = {kind: race(racers[kind], queries, rounds=2, warm_up=0) for kind, queries in kinds.items()}
            show(f"With {ROUND_TRIP_MS} ms a round trip", far)
        facets: dict[str, Timed] = {"Plain": kb.search, "With a facet": partial(kb.search, facets=[FACET])}
        table(["kbsearch", *facets], ([kind, *race(facets, kinds[kind]).values()] for kind in kinds if "," not in kind))
        show("On a freshly started engine", {MIXED: freshly_started(contestants(kb, rivals, MIXED), kinds[MIXED])})
    return [
        Chart(f"{title}: ms, {ROUND_TRIP_MS} ms away", {name: ms.median for name, ms in far[kind].items()})
        for title, kind in (("Questions", "Questions"), ("Half-typed", HALF_TYPED))
    ]


def query_kinds(data: Path) -> dict[str, list[str]]:
    questions = list(load_judgements(data / "aws-docs"))
    short, with_typos = shortened(questions), mistyped(questions, data)
    return {
        "1 to 3 words": short,
        HALF_TYPED: [*map(half_typed, short)],
        "1 to 3 words, with typos": [typed for meant, typed in mistyped(short, data).items() if typed != meant],
        "Questions": questions,
        MIXED: [with_typos[question] if at % 2 else question for at, question in enumerate(questions)],
    }


def contestants(kb: KnowledgeBase, rivals: RivalIndex, kind: str) -> dict[str, Timed]:
    is_unfinished = kind == HALF_TYPED
    fuzzy = partial(haystack, fuzziness="AUTO", type="bool_prefix" if is_unfinished else "most_fields")
    return {
        "kbsearch": partial(kb.search, prefix=is_unfinished),
        "Fuzzy": partial(rivals.search, fuzzy),
        "Fuzzy, no collapse": partial(rivals.search, fuzzy, collapse=False),
        "Plain": partial(rivals.search, partial(plain_match, is_unfinished=is_unfinished)),
    }


def request_counts(kb: KnowledgeBase, kinds: Mapping[str, Sequence[str]]) -> Iterator[list[str]]:
    """The check of the settings, once a second, is not counted. It runs beside a search, and nothing waits for it."""
    for kind, queries in kinds.items():
        counts: Counter[int] = Counter()
        for query in queries:
            with delayed(0) as paths:
                kb.search(query, prefix=kind == HALF_TYPED)
            counts[min(sum("_msearch" in path for path in paths), 4)] += 1
        yield [kind, *(f"{counts[requests] / len(queries):.0%}" for requests in (1, 2, 3, 4))]


def freshly_started(racers: Mapping[str, Timed], queries: Sequence[str]) -> dict[str, Latency]:
    """One pass with no warming. They take turns at each query, since the engine gets faster as it goes."""
    local.stop()
    OpenSearch(local.start().url).cluster.health(params={"wait_for_status": "yellow", "timeout": 60})
    times = [[seconds(ask, query) * 1000 for ask in racers.values()] for query in queries]
    return dict(zip(racers, map(Latency.of, zip(*times, strict=True)), strict=True))


def show(title: str, times: Mapping[str, Mapping[str, Latency]]) -> None:
    names = next(iter(times.values()))
    table([title, *names], ([kind, *found.values()] for kind, found in times.items()))
