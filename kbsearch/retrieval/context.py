"""The best passages for a question that fit a budget."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TypeAlias

from kbsearch.catalog import Index
from kbsearch.embedding.vectorizer import Vectorizer
from kbsearch.engine.steps import Flow, compute
from kbsearch.errors import InputError
from kbsearch.models.context import Context, Passage
from kbsearch.models.results import Hit, Mode
from kbsearch.query.dsl import all_of, any_of
from kbsearch.query.passages import cut, joined, trail_of
from kbsearch.query.snippets import Highlighter
from kbsearch.retrieval.loading import hit_fields
from kbsearch.retrieval.ranked import FIELDS_OF_A_HIT
from kbsearch.retrieval.request import SearchRequest
from kbsearch.retrieval.reranking import Reranker
from kbsearch.retrieval.scope import SearchScope
from kbsearch.retrieval.search import search
from kbsearch.schema.records import doc_key

MIN_CHARS, MAX_CHARS = 200, 200_000
# So many of the best chunks bring the chunks beside them.
_WITH_NEIGHBOURS = 5
# After this many hits, the rest of the best chunk's section is worth more than the next hit.
_BEFORE_ANY_NEIGHBOUR = 5
_SHORT_CHUNK = 100
_MOST_HITS = 500

_Place: TypeAlias = tuple[str, str, int]


def context(
    index: Index,
    scope: SearchScope,
    vectorizer: Vectorizer,
    text: str,
    max_chars: int,
    mode: Mode | None,
    rerank: Reranker | None,
) -> Flow[Context]:
    if not (isinstance(max_chars, int) and MIN_CHARS <= max_chars <= MAX_CHARS):
        raise InputError(f"max_chars must be a whole number from {MIN_CHARS} to {MAX_CHARS:,}.")
    request = SearchRequest(
        text, size=min(5 + max_chars // _SHORT_CHUNK, _MOST_HITS), per="chunk", mode=mode, rerank=rerank
    )
    hits = (yield from search(index, scope, request, vectorizer)).hits
    beside = yield from _neighbours(hits[:_WITH_NEIGHBOURS], index, scope)
    own_section = [
        chunk for chunk in beside[:2] if _are_neighbours(chunk, hits[0]) and chunk.headings == hits[0].headings
    ]
    order = [*hits[:_BEFORE_ANY_NEIGHBOUR], *own_section, *hits[_BEFORE_ANY_NEIGHBOUR:], *beside]
    return (yield from compute(lambda: _packed(order, {*map(_place_of, hits)}, max_chars)))


def _place_of(chunk: Hit) -> _Place:
    return chunk.source, chunk.doc_id, chunk.position


def _around(chunk: Hit) -> list[_Place]:
    return [(chunk.source, chunk.doc_id, chunk.position + step) for step in (1, -1)]


def _are_neighbours(one: Hit, other: Hit) -> bool:
    return _place_of(one) in _around(other)


def _neighbours(hits: list[Hit], index: Index, scope: SearchScope) -> Flow[list[Hit]]:
    """In the order of the hits. Filters apply, since a caller's own chunks may each have other readers."""
    wanted = [place for hit in hits for place in _around(hit)]
    if not wanted:
        return []
    places = (
        all_of([{"term": {"doc_key": doc_key(*place[:2])}}, {"term": {"position": place[2]}}]) for place in wanted
    )
    (response,) = yield from scope.search(
        {"query": any_of([*places]), "size": 2 * len(wanted), "_source": FIELDS_OF_A_HIT}
    )
    plain = Highlighter([], index.settings.language)
    chunks = (Hit(**hit_fields(found["_source"], plain), score=0, partial=True) for found in response["hits"]["hits"])
    return sorted(chunks, key=lambda chunk: wanted.index(_place_of(chunk)))


def _packed(order: list[Hit], found: set[_Place], max_chars: int) -> Context:
    """Takes each chunk that still fits. Only the very best is ever cut."""
    chosen: dict[_Place, Hit] = {}
    texts, packed, used = set(), Context(), 0
    for chunk in order:
        is_wanted = _place_of(chunk) in found or any(place in chosen for place in _around(chunk))
        is_new = _place_of(chunk) not in chosen and (text := chunk.text or chunk.title) not in texts
        if not (is_wanted and is_new) or (chosen and used + len(chunk.text) > max_chars):
            continue
        trial = Context(passages=[*_passages([*chosen.values(), chunk])])
        if (size := len(str(trial))) <= max_chars:
            chosen[_place_of(chunk)], packed, used = chunk, trial, size
            texts.add(text)
        elif not chosen and (room := max_chars - (size - len(chunk.text))) > 0:
            trial.passages[0].text = cut(chunk.text, room)
            return trial
    return packed


def _passages(chunks: Iterable[Hit]) -> Iterator[Passage]:
    """The chunks come best first, and so do the passages."""
    by_document: dict[tuple[str, str], list[tuple[int, Hit]]] = defaultdict(list)
    for rank, chunk in enumerate(chunks):
        by_document[chunk.source, chunk.doc_id].append((rank, chunk))
    runs = []
    for own in by_document.values():
        in_order = enumerate(sorted(own, key=lambda ranked: ranked[1].position))
        runs += [[ranked for _, ranked in run] for _, run in groupby(in_order, lambda at: at[1][1].position - at[0])]
    for run in sorted(runs, key=lambda run: min(rank for rank, _ in run)):
        parts, (_, best) = [chunk for _, chunk in run], min(run, key=lambda ranked: ranked[0])
        yield Passage(
            doc_id=best.doc_id,
            source=best.source,
            title=best.title,
            headings=parts[0].headings,
            url=best.url,
            text=joined(parts, below=trail_of(parts[0])),
            positions=[part.position for part in parts],
        )
