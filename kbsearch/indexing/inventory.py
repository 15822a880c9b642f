"""What the index holds, read from the records themselves. There is no other state to fall out of step."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from kbsearch.engine.calls import search
from kbsearch.engine.steps import Flow, Json
from kbsearch.query.dsl import Query
from kbsearch.schema.records import Revision

_PAGE = 5000


class Stored(NamedTuple):
    doc_id: str
    source: str
    file: str | None
    revision: Revision


def revisions(index: str, query: Query) -> Flow[dict[Revision, int]]:
    """How many records each revision has. It is whole if that is its `chunk_count`."""
    buckets = yield from _scan(index, query, ["revision"])
    return {Revision.parse(key[0]): count for key, count in buckets}


def revisions_by_document(index: str, keys: Collection[str]) -> Flow[dict[str, dict[Revision, int]]]:
    found: dict[str, dict[Revision, int]] = defaultdict(dict)
    for revision, count in (yield from revisions(index, {"terms": {"doc_key": list(keys)}})).items():
        found[revision.doc_key][revision] = count
    return found


def documents(index: str, field: str, values: Collection[str]) -> Flow[list[Stored]]:
    """One row for each revision whose `field` has one of the values."""
    rows = []
    values = list(values)
    for start in range(0, len(values), _PAGE):
        query = {"terms": {field: values[start : start + _PAGE]}}
        for key, _ in (yield from _scan(index, query, ["doc_id", "source", "file", "revision"])):
            rows.append(Stored(key[0], key[1], key[2], Revision.parse(key[3])))
    return rows


def _scan(index: str, query: Query, fields: list[str]) -> Flow[list[tuple[list[str], int]]]:
    sources = [{field: {"terms": {"field": field, "missing_bucket": field == "file"}}} for field in fields]
    composite: Json = {"size": _PAGE, "sources": sources}
    body = {"size": 0, "track_total_hits": False, "query": query, "aggs": {"scan": {"composite": composite}}}
    rows = []
    while True:
        page = (yield from search(index, body))["aggregations"]["scan"]
        rows += [([bucket["key"][field] for field in fields], bucket["doc_count"]) for bucket in page["buckets"]]
        if len(page["buckets"]) < _PAGE:
            return rows
        composite["after"] = page["after_key"]
