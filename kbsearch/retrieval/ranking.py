"""Put the matching chunks in order, without loading them."""

from dataclasses import dataclass, replace
from typing import TypeAlias

from kbsearch.engine.steps import Flow, Json
from kbsearch.query.dsl import Query, all_of
from kbsearch.query.scoring import Plan
from kbsearch.retrieval.fusion import FUSED_DOCUMENTS, Ranked
from kbsearch.retrieval.scope import Nearest, Scope
from kbsearch.schema.records import doc_key_in, record_id

# The first four fields of Ranked.
_Found: TypeAlias = tuple[str, str, float, bool]

# This many chunks are scored again on word pairs, or fused. It never depends on the page, so paging is stable.
HEAD = 100
_USUAL_DOCUMENTS_IN_HEAD = 50
_MAX_SHARED_DOCUMENTS = 10_000
# Doc values are much cheaper to read than stored fields, the id among them.
_IDS_ONLY = {"stored_fields": "_none_", "docvalue_fields": ["revision", "position"], "track_total_hits": False}


@dataclass(frozen=True)
class Ranking:
    keyword: list[Ranked]
    vector: list[Ranked]
    # True if `keyword` holds every match.
    complete: bool


def rank(plan: Plan, nearest: Nearest | None, scope: Scope, *, depth: int, per_document: bool) -> Flow[Ranking]:
    """At least the first `depth` chunks or, with `per_document`, documents by their best chunk."""
    vector_leg = [replace(nearest, count=HEAD, options=_IDS_ONLY)] if nearest else []
    depth = max(depth, FUSED_DOCUMENTS) if nearest else depth
    # The engines refuse to collapse and rescore at once, so what the head lacks comes from a second search.
    tail: Json = {"query": plan.scored, "size": depth, **_IDS_ONLY}
    if per_document:
        tail["collapse"] = {"field": "doc_key"}
    if depth > (_USUAL_DOCUMENTS_IN_HEAD if per_document else HEAD):
        scope.expect(tail)
    response, *by_meaning = yield from scope.search(head_body(plan), *vector_leg)
    found = _ranked(response, per_document, in_head=True)
    complete = len(response["hits"]["hits"]) < HEAD
    if not complete and len(_distinct(found)) < depth:
        (response,) = yield from scope.search(tail)
        found += _ranked(response, per_document, in_head=False)
        complete = len(response["hits"]["hits"]) < depth
    near = (yield from _nearest(vector_leg[0], by_meaning[0], scope, per_document)) if nearest else []
    return Ranking(
        [Ranked(*hit, keyword_rank=place) for place, hit in enumerate(_distinct(found), 1)],
        [Ranked(*hit, vector_rank=place) for place, hit in enumerate(near, 1)],
        complete,
    )


def head_body(plan: Plan) -> Json:
    head: Json = {"query": plan.scored, "size": HEAD, **_IDS_ONLY}
    if plan.pairs:
        head["rescore"] = {"window_size": HEAD, "query": {"rescore_query": plan.pairs}}
    return head


def documents_with_all(queries: list[Query], scope: Scope) -> Flow[list[str]]:
    """The keys of documents that match each query somewhere, though no one chunk need."""
    counts = yield from scope.count([(query, _MAX_SHARED_DOCUMENTS) for query in queries])
    keys: list[str] = []
    for _, query in sorted(zip(counts, queries, strict=True), key=lambda pair: pair[0]):
        by_document = {"terms": {"field": "doc_key", "size": _MAX_SHARED_DOCUMENTS}}
        (response,) = yield from scope.search({"query": all_of([query]), "size": 0, "aggs": {"keys": by_document}})
        keys = [bucket["key"] for bucket in response["aggregations"]["keys"]["buckets"]]
        scope = scope.narrowed({"terms": {"doc_key": keys}})
    return keys


def _nearest(leg: Nearest, response: Json, scope: Scope, per_document: bool) -> Flow[list[_Found]]:
    """A vector search cannot collapse, so it is asked again without the documents that it has given."""
    near = _distinct(_ranked(response, per_document, in_head=True))
    while len(near) < FUSED_DOCUMENTS and len(response["hits"]["hits"]) == HEAD:
        others = {"bool": {"must_not": [{"terms": {"doc_key": [hit[1] for hit in near]}}]}}
        (response,) = yield from scope.search(replace(leg, filters=[*leg.filters, others]))
        if not (more := _distinct(_ranked(response, per_document, in_head=True))):
            break
        near += more
    return near


def _ranked(response: Json, per_document: bool, *, in_head: bool) -> list[_Found]:
    found = []
    for hit in response["hits"]["hits"]:
        if fields := hit.get("fields"):  # A record that kbsearch did not write has none.
            (revision,), (position,) = fields["revision"], fields["position"]
            chunk = record_id(revision, position)
            found.append((chunk, doc_key_in(revision) if per_document else chunk, hit["_score"], in_head))
    return found


def _distinct(found: list[_Found]) -> list[_Found]:
    first: dict[str, _Found] = {}
    for hit in found:
        first.setdefault(hit[1], hit)
    return list(first.values())
