"""Approximate nearest neighbours, which the two engines spell differently."""

from collections.abc import Sequence

from kbsearch.engine.steps import Json

FIELD = "vector"


def field_mapping(is_elasticsearch: bool, dimensions: int) -> Json:
    if is_elasticsearch:
        return {"type": "dense_vector", "dims": dimensions, "index": True, "similarity": "cosine"}
    # Lucene's HNSW needs no native library, and filters while it searches.
    method = {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"}
    return {"type": "knn_vector", "dimension": dimensions, "method": method}


def index_settings(is_elasticsearch: bool) -> Json:
    return {} if is_elasticsearch else {"knn": True}


def search_body(is_elasticsearch: bool, vector: Sequence[float], k: int, filters: Sequence[Json]) -> Json:
    """The filters go inside: applied afterwards, they would lose hits."""
    inside = {"filter": {"bool": {"filter": list(filters)}}} if filters else {}
    if is_elasticsearch:
        return {"knn": {"field": FIELD, "query_vector": vector, "k": k, "num_candidates": 2 * k, **inside}, "size": k}
    return {"query": {"knn": {FIELD: {"vector": vector, "k": k, **inside}}}, "size": k}
