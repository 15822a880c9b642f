"""List documents with no query, a page at a time and to any depth."""

import base64
from typing import Any

from kbsearch.catalog import Index
from kbsearch.engine.steps import Flow, decode, encode
from kbsearch.errors import InputError
from kbsearch.models.results import Hit, SearchResults
from kbsearch.query.dsl import all_of
from kbsearch.query.snippets import Highlighter
from kbsearch.retrieval.counting import Counts, check_facets
from kbsearch.retrieval.loading import hit_fields
from kbsearch.retrieval.ordering import sort_clauses
from kbsearch.retrieval.ranked import FIELDS_OF_A_HIT
from kbsearch.retrieval.request import BrowseRequest
from kbsearch.retrieval.scope import SearchScope
from kbsearch.schema.records import digest

_FIRST_CHUNKS = all_of([{"term": {"position": 0}}])


def browse(index: Index, scope: SearchScope, request: BrowseRequest) -> Flow[SearchResults]:
    check_facets(request.facets, index)
    # These two tell documents apart, and are the same for two revisions of one.
    sort = [*sort_clauses(request.sort, index.settings), {"source": "asc"}, {"doc_id": "asc"}]
    mark = digest(encode({"sort": sort}), size=4)
    page = {"query": _FIRST_CHUNKS, "sort": sort, "size": request.size + 1, "_source": FIELDS_OF_A_HIT}
    if request.cursor is not None:
        page["search_after"] = _place_in(request.cursor, mark, len(sort))
    counts = Counts(_FIRST_CHUNKS, request.facets, per_document=False)
    listed, *counted = yield from scope.search(page | {"track_total_hits": False}, *counts.asks())
    found = listed["hits"]["hits"]
    records = {(hit["_source"]["source"], hit["_source"]["doc_id"]): hit["_source"] for hit in found[: request.size]}
    plain = Highlighter([], index.settings.language)
    has_more = 0 < request.size < len(found)
    return SearchResults(
        hits=[Hit(**hit_fields(record, plain), score=0, partial=False) for record in records.values()],
        total=counts.total(counted)[0],
        facets=(yield from counts.facets(counted, scope)),
        cursor=_cursor(mark, found[request.size - 1]["sort"]) if has_more else None,
    )


def _cursor(mark: str, place: list[Any]) -> str:
    return base64.urlsafe_b64encode(encode({mark: place})).decode().rstrip("=")


def _place_in(cursor: str, mark: str, length: int) -> list[Any]:
    """A cursor holds only a place in the order, so a forged one can show nothing that the filters hide."""
    try:
        place = decode(base64.urlsafe_b64decode(f"{cursor}==="))[mark]
    except (ValueError, TypeError, KeyError):
        place = None
    if not (isinstance(place, list) and len(place) == length and all(isinstance(part, str | None) for part in place)):
        raise InputError("The cursor is damaged, or is from another sort. Give the last page's cursor, or start anew.")
    return place
