"""What the index holds, read from the records themselves."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Container
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from kbsearch.engine.refusals import EXPENSIVE_QUERIES
from kbsearch.engine.replication import Primary
from kbsearch.engine.steps import Flow, Json
from kbsearch.errors import EngineError
from kbsearch.query.dsl import Query, all_of
from kbsearch.schema.records import Revision

# How many records each revision has. One is whole if that is its `chunk_count`.
Revisions: TypeAlias = dict[Revision, int]
# Some fields' values, and how many records have them.
_Rows: TypeAlias = list[tuple[list[str], int]]

_PAGE = 5000
_RECORDS_A_PAGE = 1000


class StoredDocument(NamedTuple):
    doc_id: str
    source: str
    file: str | None
    revision: Revision


def whole(held: Revisions) -> list[Revision]:
    return [revision for revision, count in held.items() if count == revision.chunk_count]


def revisions(index: Primary, query: Query) -> Flow[Revisions]:
    rows: _Rows = []
    yield from _scan(index, query, ["revision"], rows.extend)
    return {Revision.parse(revision): count for (revision,), count in rows}


def revisions_by_document(index: Primary, keys: Collection[str]) -> Flow[dict[str, Revisions]]:
    found: dict[str, Revisions] = defaultdict(dict)
    for revision, count in (yield from revisions(index, {"terms": {"doc_key": list(keys)}})).items():
        found[revision.doc_key][revision] = count
    return found


def keys_matching(index: Primary, query: Query, *, besides: Container[str] = ()) -> Flow[set[str]]:
    """The engine visits every match for each page of a scan. So after the first page, each asks for a range of keys."""
    keys: set[str] = set()

    def scan(*filters: Query, pages: int = sys.maxsize) -> Flow[Json | None]:
        def take(rows: _Rows) -> None:
            keys.update(key for (key,), _ in rows if key not in besides)

        return _scan(index, all_of([query, *filters]), ["doc_key"], take, pages)

    if last := (yield from scan(pages=1)):
        try:
            for keys_in_range in _ranges_after(last["doc_key"]):
                yield from scan(keys_in_range)
        except EngineError as error:
            if EXPENSIVE_QUERIES not in str(error):
                raise
            yield from scan()  # This cluster allows no range of keywords.
    return keys


def _ranges_after(first_page_end: str) -> list[Query]:
    """Keys are hashes and so evenly spread. Where the first page ended tells how wide a range one page holds."""
    reached = int(first_page_end[:8], 16)
    ends = [f"{end:08x}" for end in range(reached, 16**8, int(0.9 * reached) + 1)]
    return [{"range": {"doc_key": {"gte": start, "lt": end}}} for start, end in pairwise([*ends, "g"])]


def documents(index: Primary, field: str, values: Collection[str]) -> Flow[list[StoredDocument]]:
    """One row for each revision whose `field` has one of the values."""
    rows: _Rows = []
    values = list(values)
    for start in range(0, len(values), _PAGE):
        query = {"terms": {field: values[start : start + _PAGE]}}
        yield from _scan(index, query, ["doc_id", "source", "file", "revision"], rows.extend)
    return [StoredDocument(key[0], key[1], key[2], Revision.parse(key[3])) for key, _ in rows]


def read_records(
    index: Primary,
    wanted: Collection[Revision],
    take: Callable[[list[Json]], Flow[None]],
    fields: list[str] | bool = True,
) -> Flow[None]:
    """Hands over the revisions' records as hits, a page at a time."""
    body: Json = {
        "query": {"terms": {"revision": [str(revision) for revision in wanted]}},
        "size": _RECORDS_A_PAGE,
        "sort": ["revision", "position"],
        "track_total_hits": False,
        "_source": fields,
    }
    while hits := (yield from index.search(body))["hits"]["hits"]:
        yield from take(hits)
        if len(hits) < _RECORDS_A_PAGE:
            return
        body["search_after"] = hits[-1]["sort"]


def records_of(index: Primary, wanted: Collection[Revision]) -> Flow[list[Json]]:
    records: list[Json] = []

    def take(hits: list[Json]) -> Flow[None]:
        records.extend(hit["_source"] for hit in hits)
        yield from ()

    yield from read_records(index, wanted, take)
    return records


def metadata_terms(index: Primary, wanted: Collection[Revision]) -> Flow[dict[Revision, set[frozenset[str]]]]:
    """What filters see of each revision: the distinct sets of terms among its chunks."""
    found: dict[Revision, set[frozenset[str]]] = defaultdict(set)

    def take(hits: list[Json]) -> Flow[None]:
        for record in (hit["_source"] for hit in hits):
            found[Revision.parse(record["revision"])].add(frozenset(record.get("metadata_terms", ())))
        yield from ()

    if wanted:
        yield from read_records(index, wanted, take, ["revision", "metadata_terms"])
    return found


def _scan(
    index: Primary, query: Query, fields: list[str], take: Callable[[_Rows], None], pages: int = sys.maxsize
) -> Flow[Json | None]:
    """Hands over a page at a time. If it stops after so many `pages` with more to come, it returns the last row."""
    sources = [{field: {"terms": {"field": field, "missing_bucket": field == "file"}}} for field in fields]
    composite: Json = {"size": _PAGE, "sources": sources}
    body = {"size": 0, "track_total_hits": False, "query": query, "aggs": {"scan": {"composite": composite}}}
    for _ in range(pages):
        page = (yield from index.search(body))["aggregations"]["scan"]
        take([([bucket["key"][field] for field in fields], bucket["doc_count"]) for bucket in page["buckets"]])
        if len(page["buckets"]) < _PAGE:
            return None
        composite["after"] = page["after_key"]
    return dict(composite["after"])
