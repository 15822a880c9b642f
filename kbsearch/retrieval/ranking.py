"""Put the matching chunks in order, without loading them."""

from dataclasses import dataclass
from typing import NamedTuple

from kbsearch.engine.steps import Flow, Json
from kbsearch.query.dsl import Query, all_of
from kbsearch.query.scoring import Plan
from kbsearch.retrieval.scope import Scope
from kbsearch.schema.records import Revision, record_id

# This many chunks are scored again on word pairs. It never depends on the page, so paging is stable.
HEAD = 100
_MAX_SHARED_DOCUMENTS = 10_000
# Doc values are much cheaper to read than stored fields, the id among them.
_IDS_ONLY = {"stored_fields": "_none_", "docvalue_fields": ["revision", "position"], "track_total_hits": False}


class Ranked(NamedTuple):
    record_id: str
    doc_key: str
    score: float
    in_head: bool


@dataclass(frozen=True)
class Ranking:
    order: list[Ranked]
    # True if `order` holds every match.
    complete: bool


def rank(plan: Plan, scope: Scope, *, depth: int, per_document: bool) -> Flow[Ranking]:
    """At least the first `depth` chunks or, with `per_document`, documents by their best chunk."""
    head: Json = {"query": plan.scored, "size": HEAD, **_IDS_ONLY}
    if plan.pairs:
        head["rescore"] = {"window_size": HEAD, "query": {"rescore_query": plan.pairs}}
    (response,) = yield from scope.search(head)
    found = _ranked(response, in_head=True)
    complete = len(response["hits"]["hits"]) < HEAD
    if not complete and len(_distinct(found, per_document)) < depth:
        # The engines refuse to collapse and rescore at once, so the rest comes from a second search.
        tail: Json = {"query": plan.scored, "size": depth, **_IDS_ONLY}
        if per_document:
            tail["collapse"] = {"field": "doc_key"}
        (response,) = yield from scope.search(tail)
        found += _ranked(response, in_head=False)
        complete = len(response["hits"]["hits"]) < depth
    return Ranking(_distinct(found, per_document), complete)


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


def _ranked(response: Json, *, in_head: bool) -> list[Ranked]:
    found = []
    for hit in response["hits"]["hits"]:
        if fields := hit.get("fields"):  # A record that kbsearch did not write has none.
            (revision,), (position,) = fields["revision"], fields["position"]
            found.append(
                Ranked(record_id(revision, position), Revision.parse(revision).doc_key, hit["_score"], in_head)
            )
    return found


def _distinct(found: list[Ranked], per_document: bool) -> list[Ranked]:
    first: dict[str, Ranked] = {}
    for ranked in found:
        first.setdefault(ranked.doc_key if per_document else ranked.record_id, ranked)
    return list(first.values())
