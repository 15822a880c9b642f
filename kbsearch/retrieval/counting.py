"""Totals and facets. Both count documents, though the engine holds chunks."""

from collections.abc import Sequence

from kbsearch.engine.steps import Json
from kbsearch.query.dsl import Query, all_of
from kbsearch.schema.metadata import equal_prefix

MAX_FACETS = 20
FACET_VALUES = 100
# Like the engines' own totals, a count with no facets stops here.
_CHUNKS_COUNTED = 10_000
_DOCUMENTS = {"documents": {"cardinality": {"field": "doc_key", "precision_threshold": 3000}}}


def count_body(matches: Query, facets: Sequence[str]) -> Json:
    body: Json = {"query": all_of([matches]), "size": 0, "aggs": dict(_DOCUMENTS)}
    for at, key in enumerate(facets):
        values = {"field": "metadata_terms", "include": _literal(equal_prefix(key)) + ".*", "size": FACET_VALUES}
        body["aggs"][str(at)] = {"terms": values, "aggs": _DOCUMENTS}
    if not facets:
        body["terminate_after"] = _CHUNKS_COUNTED
    return body


def total_in(response: Json, *, per_document: bool) -> int:
    return int(response["aggregations"]["documents"]["value"] if per_document else response["hits"]["total"]["value"])


def facets_in(response: Json, facets: Sequence[str]) -> dict[str, dict[str, int]]:
    counts = {}
    for at, key in enumerate(facets):
        buckets = response["aggregations"][str(at)]["buckets"]
        values = [(b["key"].removeprefix(equal_prefix(key)), b["documents"]["value"]) for b in buckets]
        counts[key] = dict(sorted(values, key=lambda pair: (-pair[1], pair[0])))
    return counts


def _literal(text: str) -> str:
    """In the engines' regular expressions, a backslash makes any symbol plain."""
    return "".join(character if character.isalnum() else f"\\{character}" for character in text)
