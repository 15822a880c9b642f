"""Totals and facets. Both count documents, though the engine holds chunks."""

from collections.abc import Sequence

from kbsearch.catalog import Index
from kbsearch.engine.steps import Flow, Json
from kbsearch.errors import InputError
from kbsearch.query.dsl import Query, all_of
from kbsearch.query.filters import PATH, SOURCE
from kbsearch.retrieval.scope import Scope
from kbsearch.schema.metadata import equal_prefix

MAX_FACETS = 20
FACET_VALUES = 100
_FIELDS = {SOURCE: "source", PATH: "folders"}
_DOCUMENTS = {"documents": {"cardinality": {"field": "doc_key", "precision_threshold": 3000}}}
# Kept for every value of a key, so it must be small. It only picks which values are counted well.
_ROUGH_DOCUMENTS = {"roughly": {"cardinality": {"field": "doc_key", "precision_threshold": 20}}}


def check_facets(facets: Sequence[str], index: Index) -> None:
    if unknown := [key for key in facets if key.startswith("$") and key not in _FIELDS]:
        raise InputError(f"There is no facet {unknown[0]!r}. The keys that start with $ are {SOURCE} and {PATH}.")
    if PATH in facets and index.format < 2:
        raise InputError(f"This index is too old to count by {PATH}. Run `kbsearch rebuild {index.name}`.")


def count_body(matches: Query, facets: Sequence[str], *, per_document: bool) -> Json:
    aggs: Json = {str(at): {"terms": _values_of(key), "aggs": _DOCUMENTS} for at, key in enumerate(facets)}
    aggs |= _DOCUMENTS if per_document else {}
    return {"query": all_of([matches]), "size": 0, "track_total_hits": not per_document, "aggs": aggs}


def total_in(response: Json, *, per_document: bool) -> int:
    return int(response["aggregations"]["documents"]["value"] if per_document else response["hits"]["total"]["value"])


def facets_in(response: Json, facets: Sequence[str], matches: Query, scope: Scope) -> Flow[dict[str, dict[str, int]]]:
    """The engine first picks the values with the most chunks. If that leaves some out, it picks again by documents."""
    found = {str(at): response["aggregations"][str(at)] for at in range(len(facets))}
    by_documents = {"size": 3 * FACET_VALUES, "order": {"roughly": "desc"}, "collect_mode": "breadth_first"}
    if again := {
        at: {"terms": _values_of(facets[int(at)]) | by_documents, "aggs": _DOCUMENTS | _ROUGH_DOCUMENTS}
        for at, values in found.items()
        if values["sum_other_doc_count"]
    }:
        (response,) = yield from scope.search({"query": all_of([matches]), "size": 0, "aggs": again})
        found |= response["aggregations"]
    counts = {}
    for at, key in enumerate(facets):
        start = 0 if key in _FIELDS else len(equal_prefix(key))
        values = [(bucket["key"][start:], bucket["documents"]["value"]) for bucket in found[str(at)]["buckets"]]
        counts[key] = dict(sorted(values, key=lambda pair: (-pair[1], pair[0]))[:FACET_VALUES])
    return counts


def _values_of(key: str) -> Json:
    if key in _FIELDS:
        return {"field": _FIELDS[key], "size": FACET_VALUES}
    return {"field": "metadata_terms", "include": _literal(equal_prefix(key)) + ".*", "size": FACET_VALUES}


def _literal(text: str) -> str:
    """In the engines' regular expressions, a backslash makes any symbol plain."""
    return "".join(character if character.isalnum() else f"\\{character}" for character in text)
