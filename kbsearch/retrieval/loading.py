"""Load one page of ranked chunks, with the counts and explanations that go with it."""

from collections.abc import Sequence
from dataclasses import dataclass

from kbsearch.engine.steps import Flow, Json
from kbsearch.models.results import Hit, ScorePart, SearchResults
from kbsearch.query.dsl import Query, all_of, constant, filtered, preferring
from kbsearch.query.explanation import score_parts
from kbsearch.query.scoring import Plan
from kbsearch.query.snippets import Highlighter
from kbsearch.retrieval import counting
from kbsearch.retrieval.fusion import Fusion, Ranked
from kbsearch.retrieval.scope import Scope

_SHOWN = ["doc_id", "source", "title", "section_heading", "text", "url", "metadata"]


@dataclass(frozen=True)
class Matches:
    plan: Plan
    order: list[Ranked]
    # True if `order` holds every match.
    complete: bool
    per_document: bool
    fusion: Fusion | None = None


def load_page(
    matches: Matches,
    page: list[Ranked],
    scope: Scope,
    highlighter: Highlighter,
    facets: Sequence[str],
    *,
    explain: bool,
) -> Flow[SearchResults | None]:
    """None if one of the chunks has been replaced since it was ranked."""
    plan = matches.plan
    results = SearchResults(
        total=len(matches.order), approximate=not matches.complete, facets={key: {} for key in facets}
    )
    if not matches.order:
        return results
    # Where hits can be partial, this search scores the others 1.
    is_full = [] if plan.rule is plan.matches else [constant(plan.rule, 1)]
    bodies: list[Json] = [
        {"query": preferring(all_of([with_ids(page)]), is_full), "size": len(page), "_source": _SHOWN}
    ]
    if facets or results.approximate:
        bodies.append(counting.count_body(plan.matches, facets, per_document=matches.per_document))
    loaded, *counted = yield from scope.search(*bodies)
    records = {hit["_id"]: hit for hit in loaded["hits"]["hits"]}
    if len(records) < len(page):
        return None
    explanations = (yield from _explain(matches, page, scope)) if explain else {}
    for ranked in page:
        record = records[ranked.record_id]
        snippet, highlights = highlighter.snippet(record["_source"]["text"])
        hit = Hit(
            **{"metadata": {}, **record["_source"]},
            score=ranked.score,
            partial=bool(is_full) and not record["_score"],
            snippet=snippet,
            highlights=highlights,
            keyword_rank=ranked.keyword_rank,
            vector_rank=ranked.vector_rank,
            explanation=explanations.get(ranked.record_id),
        )
        results.hits.append(hit)
    if results.approximate:
        results.total = max(results.total, counting.total_in(counted[0], per_document=matches.per_document))
    if facets:
        results.facets = yield from counting.facets_in(counted[0], facets, plan.matches, scope)
    return results


def with_ids(chunks: Sequence[Ranked]) -> Query:
    return {"ids": {"values": [ranked.record_id for ranked in chunks]}}


def _explain(matches: Matches, page: list[Ranked], scope: Scope) -> Flow[dict[str, list[ScorePart]]]:
    plan = matches.plan
    pairs = [filtered(plan.pairs, [with_ids([hit for hit in page if hit.in_head])])] if plan.pairs else []
    query = filtered(preferring(plan.scored, pairs), [with_ids(page)])
    (response,) = yield from scope.search({"query": query, "size": len(page), "_source": False, "explain": True})
    parts = {hit["_id"]: score_parts(hit["_explanation"]) for hit in response["hits"]["hits"]}
    if fusion := matches.fusion:
        return {hit.record_id: fusion.explain(hit, parts.get(hit.record_id, [])) for hit in page}
    return parts
