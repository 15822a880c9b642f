"""What the index holds, read from the records themselves. There is no other state to fall out of step."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container
from typing import NamedTuple, TypeAlias

from kbsearch.engine.calls import search
from kbsearch.engine.steps import Flow, Json
from kbsearch.query.dsl import Query, all_of
from kbsearch.schema.records import Revision

# Some fields' values, and how many records have them.
_Rows: TypeAlias = list[tuple[list[str], int]]

_PAGE = 5000


class Stored(NamedTuple):
    doc_id: str
    source: str
    file: str | None
    revision: Revision


def revisions(index: str, query: Query) -> Flow[dict[Revision, int]]:
    """How many records each revision has. It is whole if that is its `chunk_count`."""
    rows: _Rows = []
    yield from _scan(index, query, ["revision"], rows.extend)
    return {Revision.parse(revision): count for (revision,), count in rows}


def revisions_by_document(index: str, keys: Collection[str]) -> Flow[dict[str, dict[Revision, int]]]:
    found: dict[str, dict[Revision, int]] = defaultdict(dict)
    for revision, count in (yield from revisions(index, {"terms": {"doc_key": list(keys)}})).items():
        found[revision.doc_key][revision] = count
    return found


def keys_besides(index: str, source: str, known: Container[str]) -> Flow[tuple[int, list[str]]]:
    """How many documents the source has, and the keys of those that are not known."""
    total = 0
    others: list[str] = []

    def take(rows: _Rows) -> None:
        nonlocal total
        total += len(rows)
        others.extend(key for (key,), _ in rows if key not in known)

    yield from _scan(index, all_of([{"term": {"source": source}}]), ["doc_key"], take)
    return total, others


def documents(index: str, field: str, values: Collection[str]) -> Flow[list[Stored]]:
    """One row for each revision whose `field` has one of the values."""
    rows: _Rows = []
    values = list(values)
    for start in range(0, len(values), _PAGE):
        query = {"terms": {field: values[start : start + _PAGE]}}
        yield from _scan(index, query, ["doc_id", "source", "file", "revision"], rows.extend)
    return [Stored(key[0], key[1], key[2], Revision.parse(key[3])) for key, _ in rows]


def _scan(index: str, query: Query, fields: list[str], take: Callable[[_Rows], None]) -> Flow[None]:
    """Hands over a page at a time."""
    sources = [{field: {"terms": {"field": field, "missing_bucket": field == "file"}}} for field in fields]
    composite: Json = {"size": _PAGE, "sources": sources}
    body = {"size": 0, "track_total_hits": False, "query": query, "aggs": {"scan": {"composite": composite}}}
    while True:
        page = (yield from search(index, body))["aggregations"]["scan"]
        take([([bucket["key"][field] for field in fields], bucket["doc_count"]) for bucket in page["buckets"]])
        if len(page["buckets"]) < _PAGE:
            return
        composite["after"] = page["after_key"]
