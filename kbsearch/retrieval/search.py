"""A search from text to results: understand it, rank the chunks, load one page of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from kbsearch.catalog import Index
from kbsearch.engine.steps import Flow, Json
from kbsearch.errors import InputError, UnavailableError
from kbsearch.models.results import Hit, ScorePart, SearchResults
from kbsearch.query.builder import template_clauses
from kbsearch.query.dsl import Query, all_of, any_of, constant, filtered, preferring
from kbsearch.query.explanation import score_parts
from kbsearch.query.scoring import Plan, plan
from kbsearch.query.snippets import Highlighter
from kbsearch.retrieval import counting
from kbsearch.retrieval.ranking import Ranked, Ranking, documents_with_all, rank
from kbsearch.retrieval.scope import Scope
from kbsearch.retrieval.understanding import understand
from kbsearch.schema.records import digest

MAX_DEPTH = 10_000
_ATTEMPTS = 5
_SHOWN = ["doc_id", "source", "title", "section_heading", "text", "url", "metadata"]


@dataclass(frozen=True)
class Search:
    text: str
    size: int = 10
    offset: int = 0
    strict: bool = False
    per: Literal["document", "chunk"] = "document"
    facets: Sequence[str] = ()
    explain: bool = False

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise InputError("The query is empty. Give the words to search for.")
        if self.size < 0 or self.offset < 0 or self.size + self.offset > MAX_DEPTH:
            raise InputError(
                f"size and offset must not be negative, nor add up to over {MAX_DEPTH:,}. "
                "To reach deeper hits, narrow the query or add a filter."
            )
        if self.per not in ("document", "chunk"):
            raise InputError(f"Unknown per={self.per!r}. Use 'document' or 'chunk'.")
        if isinstance(self.facets, str) or len(self.facets) > counting.MAX_FACETS:
            raise InputError(f"facets must be a list of at most {counting.MAX_FACETS} metadata keys.")


@dataclass(frozen=True)
class _Matches:
    plan: Plan
    ranking: Ranking
    all_partial: bool = False


def search(index: Index, filters: Sequence[Query], request: Search) -> Flow[SearchResults]:
    scope = Scope(index.name, filters, preference=digest(request.text, size=4))
    for _ in range(_ATTEMPTS):
        if (results := (yield from _attempt(index, scope, request))) is not None:
            return results
    raise UnavailableError("The hits kept changing while they were being loaded. Try again.")


def _attempt(index: Index, scope: Scope, request: Search) -> Flow[SearchResults | None]:
    """None if a hit was replaced between ranking and loading."""
    clauses = template_clauses(index.settings)
    query = yield from understand(request.text, scope, index.vocabulary, clauses)
    results = SearchResults(
        corrections=query.corrections, missing_terms=query.missing, facets={key: {} for key in request.facets}
    )
    if not query.terms:
        return results
    matches = yield from _find(plan(query.terms, query.decisive, clauses, strict=request.strict), scope, request)
    if not matches.ranking.order and len(query.terms) == 2 and not (request.strict or query.missing):
        each = [clauses.matching(term) for term in query.terms]
        keys = yield from documents_with_all(each, scope)
        spread = filtered(any_of(each), [{"terms": {"doc_key": keys}}])
        matches = replace((yield from _find(Plan(spread, spread, None, None), scope, request)), all_partial=True)
    if not matches.ranking.order:
        return results
    return (yield from _load(matches, scope, request, Highlighter(query.terms, index.settings.language), results))


def _find(plan: Plan, scope: Scope, request: Search) -> Flow[_Matches]:
    depth = request.offset + request.size
    return _Matches(plan, (yield from rank(plan, scope, depth=depth, per_document=request.per == "document")))


def _load(
    matches: _Matches, scope: Scope, request: Search, highlighter: Highlighter, results: SearchResults
) -> Flow[SearchResults | None]:
    plan, ranking = matches.plan, matches.ranking
    page = ranking.order[request.offset : request.offset + request.size]
    # The score of this search is 1 for a full hit and 0 for a partial one.
    loading = preferring(all_of([_ids(page)]), [constant(plan.rule, 1)] if plan.rule else [])
    bodies: list[Json] = [{"query": loading, "size": len(page), "_source": _SHOWN}]
    if request.facets or not ranking.complete:
        bodies.append(counting.count_body(plan.matches, request.facets))
    loaded, *counted = yield from scope.search(*bodies)
    records = {hit["_id"]: hit for hit in loaded["hits"]["hits"]}
    if len(records) < len(page):
        return None
    explanations = (yield from _explain(plan, page, scope)) if request.explain else {}
    for ranked in page:
        record = records[ranked.record_id]
        snippet, highlights = highlighter.snippet(record["_source"]["text"])
        hit = Hit(
            **{"metadata": {}, **record["_source"]},
            score=ranked.score,
            partial=matches.all_partial or (plan.rule is not None and not record["_score"]),
            snippet=snippet,
            highlights=highlights,
            explanation=explanations.get(ranked.record_id),
        )
        results.hits.append(hit)
    results.total = len(ranking.order)
    results.approximate = not ranking.complete
    if results.approximate:
        results.total = max(results.total, counting.total_in(counted[0], per_document=request.per == "document"))
    if request.facets:
        results.facets = counting.facets_in(counted[0], request.facets)
    return results


def _explain(plan: Plan, page: list[Ranked], scope: Scope) -> Flow[dict[str, list[ScorePart]]]:
    pairs = [filtered(plan.pairs, [_ids([hit for hit in page if hit.in_head])])] if plan.pairs else []
    query = filtered(preferring(plan.scored, pairs), [_ids(page)])
    (response,) = yield from scope.search({"query": query, "size": len(page), "_source": False, "explain": True})
    return {hit["_id"]: score_parts(hit["_explanation"]) for hit in response["hits"]["hits"]}


def _ids(page: list[Ranked]) -> Query:
    return {"ids": {"values": [ranked.record_id for ranked in page]}}
