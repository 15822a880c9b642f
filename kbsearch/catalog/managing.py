"""Describe, reconfigure and drop a knowledge base."""

from collections.abc import Mapping
from typing import Any

from kbsearch.catalog.creating import completed
from kbsearch.catalog.finding import mappings_of, own_indices, require
from kbsearch.engine.calls import SLOW_WORK_SECONDS, call, search
from kbsearch.engine.identity import identify
from kbsearch.engine.steps import Flow, Request
from kbsearch.errors import InputError
from kbsearch.models.reports import Info
from kbsearch.models.settings import LiveOptions, Settings

_MAX_SOURCES_LISTED = 1000


def describe(name: str) -> Flow[Info]:
    index = yield from require(name)
    by_source = {"terms": {"field": "source", "size": _MAX_SOURCES_LISTED}}
    first_chunks = {"filter": {"term": {"position": 0}}, "aggs": {"sources": by_source}}
    body = {"size": 0, "track_total_hits": True, "aggs": {"documents": first_chunks}}
    found = yield from search(name, body)
    documents = found["aggregations"]["documents"]
    return Info(
        name=name,
        index=index.concrete,
        format=index.format,
        engine=str((yield from identify(name))),
        settings=index.settings,
        documents=documents["doc_count"],
        chunks=found["hits"]["total"]["value"],
        sources={bucket["key"]: bucket["doc_count"] for bucket in documents["sources"]["buckets"]},
    )


def configure(name: str, options: Mapping[str, Any]) -> Flow[None]:
    index = yield from require(name)
    settings = index.settings.changed(options)
    if fixed := sorted(set(options) - LiveOptions.__optional_keys__):
        raise InputError(f"{fixed[0]} is built into the index. Change it with `rebuild`.")
    yield from store_settings(index.concrete, (yield from completed(name, settings)))


def store_settings(concrete: str, settings: Settings, **other_meta: str) -> Flow[None]:
    # The engines replace `_meta` whole, and an operator may have keys of their own in it.
    meta = (yield from mappings_of(concrete))[concrete]
    meta["kbsearch"]["settings"] = settings.given()
    yield from call(Request("PUT", f"/{concrete}/_mapping", {"_meta": meta | other_meta}))


def drop(name: str) -> Flow[None]:
    index = yield from require(name)
    others = (yield from own_indices(name)).keys() - {index.concrete}
    # The live index goes last, so that an interrupted drop can be run again.
    for concrete in (*others, index.concrete):
        yield from delete_index(concrete)


def delete_index(concrete: str) -> Flow[None]:
    yield from call(Request("DELETE", f"/{concrete}", timeout=SLOW_WORK_SECONDS), allow=[404])
