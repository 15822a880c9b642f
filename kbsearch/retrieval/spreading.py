"""For two terms that no chunk has together, find the pages that have them apart."""

from kbsearch.engine.steps import Flow
from kbsearch.query.dsl import Query, all_of, any_of, filtered
from kbsearch.query.scoring import Plan
from kbsearch.retrieval.scope import Count, SearchScope

_MAX_SHARED_DOCUMENTS = 10_000


def spread_over_chunks(plan: Plan, scope: SearchScope) -> Flow[Plan]:
    """Every hit of the new plan is partial."""
    terms = [*plan.named_terms]
    spread = filtered(any_of(terms), [{"terms": {"doc_key": (yield from _documents_with_all(terms, scope))}}])
    return Plan(spread, plan.rule, spread, terms)


def _documents_with_all(queries: list[Query], scope: SearchScope) -> Flow[list[str]]:
    """The keys of documents that match each query somewhere, though no one chunk need."""
    counts = yield from scope.count([Count(query, _MAX_SHARED_DOCUMENTS) for query in queries])
    keys: list[str] = []
    for _, query in sorted(zip(counts, queries, strict=True), key=lambda pair: pair[0]):
        by_document = {"terms": {"field": "doc_key", "size": _MAX_SHARED_DOCUMENTS}}
        (response,) = yield from scope.search({"query": all_of([query]), "size": 0, "aggs": {"keys": by_document}})
        keys = [bucket["key"] for bucket in response["aggregations"]["keys"]["buckets"]]
        scope = scope.narrowed({"terms": {"doc_key": keys}})
    return keys
