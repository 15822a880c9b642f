"""Totals and facets. Both count documents, though the engine holds chunks."""

from collections.abc import Sequence

from kbsearch.catalog import Index
from kbsearch.engine.steps import Flow, Json
from kbsearch.errors import InputError
from kbsearch.query.dsl import Query, all_of
from kbsearch.query.filters import PATH, SOURCE
from kbsearch.retrieval.scope import Ask, FacetCount, SearchScope
from kbsearch.schema.metadata import equal_prefix

MAX_FACETS = 20
FACET_VALUES = 100
# The engine's count of distinct documents is an estimate. Among fewer chunks than this it can be taken as exact.
_COUNTED_EXACTLY = 100
_VALUES_COUNTED = 3 * FACET_VALUES
_FIELDS = {SOURCE: "source", PATH: "folders"}
_DOCUMENTS = {"documents": {"cardinality": {"field": "doc_key", "precision_threshold": 3000}}}
# Kept for every value of a key, so it must be small. It only picks which values are counted well.
_ROUGH_DOCUMENTS = {"roughly": {"cardinality": {"field": "doc_key", "precision_threshold": 20}}}


def check_facets(facets: Sequence[str], index: Index) -> None:
    if unknown := [key for key in facets if key.startswith("$") and key not in _FIELDS]:
        raise InputError(f"There is no facet {unknown[0]!r}. The keys that start with $ are {SOURCE} and {PATH}.")
    if PATH in facets and index.format < 2:
        raise InputError(f"This index is too old to count by {PATH}. Run `kbsearch rebuild {index.name}`.")


class Counts:
    """What to ask for the total and the facets of a query, and how to read the responses."""

    def __init__(self, matches: Query, facets: Sequence[str], *, per_document: bool) -> None:
        self._query, self._facets, self._per_document = all_of([matches]), facets, per_document

    def asks(self) -> list[Ask]:
        """A search for each, so that the engine runs them side by side."""
        total = {"track_total_hits": _COUNTED_EXACTLY, "aggs": _DOCUMENTS} if self._per_document else {}
        return [{"query": self._query, "size": 0, "track_total_hits": True, **total}, *map(self._facet, self._facets)]

    def total(self, responses: Sequence[Json]) -> tuple[int, bool]:
        """And whether the counts are estimates."""
        chunks = responses[0]["hits"]["total"]["value"]
        total = responses[0]["aggregations"]["documents"]["value"] if self._per_document else chunks
        return total, chunks >= _COUNTED_EXACTLY

    def facets(self, responses: Sequence[Json], scope: SearchScope) -> Flow[dict[str, dict[str, int]]]:
        """The engine picks the values with the most chunks. If that may have missed one, it picks by documents."""
        found = dict(zip(self._facets, responses[1:], strict=True))
        unsure = [key for key, response in found.items() if _may_lack_a_value(response["aggregations"]["values"])]
        found |= zip(unsure, (yield from scope.search(*(self._facet(key, again=True) for key in unsure))), strict=True)
        return {key: _commonest(key, response["aggregations"]["values"]) for key, response in found.items()}

    def _facet(self, key: str, *, again: bool = False) -> FacetCount:
        terms: Json = {"field": _FIELDS.get(key, "metadata_terms"), "size": _VALUES_COUNTED}
        if key not in _FIELDS:
            terms["include"] = _literal(equal_prefix(key)) + ".*"
        if again:
            terms |= {"order": {"roughly": "desc"}, "collect_mode": "breadth_first"}
        values = {"terms": terms, "aggs": _DOCUMENTS | _ROUGH_DOCUMENTS if again else _DOCUMENTS}
        return FacetCount(key, {"query": self._query, "size": 0, "track_total_hits": False, "aggs": {"values": values}})


def _may_lack_a_value(values: Json) -> bool:
    """A value that was left out has no more chunks, and so no more documents, than the last one given."""
    if not values["sum_other_doc_count"]:
        return False
    most_left_out = values["buckets"][-1]["doc_count"] + values["doc_count_error_upper_bound"]
    return sum(bucket["documents"]["value"] >= most_left_out for bucket in values["buckets"]) < FACET_VALUES


def _commonest(key: str, values: Json) -> dict[str, int]:
    start = 0 if key in _FIELDS else len(equal_prefix(key))
    counts = [(bucket["key"][start:], bucket["documents"]["value"]) for bucket in values["buckets"]]
    return dict(sorted(counts, key=lambda pair: (-pair[1], pair[0]))[:FACET_VALUES])


def _literal(text: str) -> str:
    """In the engines' regular expressions, a backslash makes any symbol plain."""
    return "".join(character if character.isalnum() else f"\\{character}" for character in text)
