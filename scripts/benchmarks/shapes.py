"""The rivals' queries, over a copy of kbsearch's chunks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

from opensearchpy import OpenSearch, helpers

from kbsearch import KnowledgeBase, build_query

# From a query to the ids of the first ten pages, which it has fetched with their snippets.
Searcher: TypeAlias = Callable[[str], list[str]]

RIVAL_FIELDS = {
    "doc_id": {"type": "keyword"},
    "text": {"type": "text"},
    "title": {"type": "text", "fields": {"english": {"type": "text", "analyzer": "english"}}},
    "content": {"type": "text", "analyzer": "english"},
}


def haystack(text: str, **options: str) -> Any:
    return {"multi_match": {"query": text, "fields": ["text", "title"], "type": "most_fields", **options}}


def onyx(text: str) -> Any:
    should = [
        {"match": {"title.english": {"query": text, "boost": 0.1}}},
        {"match_phrase": {"title.english": {"query": text, "boost": 0.2, "slop": 1}}},
        {"match": {"content": text}},
        {"match_phrase": {"content": {"query": text, "boost": 1.5, "slop": 1}}},
    ]
    return {"bool": {"should": should}}


RIVALS: dict[str, Callable[[str], Any]] = {
    "LangChain": lambda text: {"match": {"text": text}},
    "Haystack": haystack,
    "Haystack, fuzzy": partial(haystack, fuzziness="AUTO"),
    "Onyx": onyx,
}

# An app's own index, with a stock analyzer.
_APP_FIELDS = ["title.english", "content"]
ON_AN_APPS_INDEX: dict[str, Callable[[str], Any]] = {
    "`build_query`": partial(build_query, fields=_APP_FIELDS),
    '`build_query`, `require="any"`': partial(build_query, fields=_APP_FIELDS, require="any"),
    "`multi_match`": lambda text: {"multi_match": {"query": text, "fields": _APP_FIELDS}},
}


def rival_record(chunk: dict[str, Any]) -> dict[str, str]:
    """The rivals have no field for headings, so a chunk's text keeps its own."""
    text = f"{chunk['section_heading']}\n{chunk['text']}"
    return {"doc_id": chunk["doc_id"], "title": chunk["title"], "text": text, "content": f"{chunk['title']}\n{text}"}


@contextmanager
def searchers_beside(
    kb: KnowledgeBase, url: str, shapes: dict[str, Callable[[str], Any]] = RIVALS
) -> Iterator[dict[str, Searcher]]:
    client, index = OpenSearch(url, timeout=900), f"{kb.name}-rivals"

    def ask(shape: Callable[[str], Any], text: str) -> list[str]:
        body = {"query": shape(text), "collapse": {"field": "doc_id"}, "highlight": {"fields": {"text": {}}}}
        return [hit["_source"]["doc_id"] for hit in client.search(index=index, body=body)["hits"]["hits"]]

    client.indices.delete(index=index, ignore_unavailable=True)
    try:
        client.indices.create(index=index, body={"mappings": {"dynamic": False, "properties": RIVAL_FIELDS}})
        chunks = (hit["_source"] for hit in helpers.scan(client, index=kb.name))
        helpers.bulk(client, map(rival_record, chunks), index=index)
        client.indices.refresh(index=index)
        yield {
            "kbsearch": lambda text: [hit.doc_id for hit in kb.search(text).hits],
            **{name: partial(ask, shape) for name, shape in shapes.items()},
        }
    finally:
        client.indices.delete(index=index, ignore_unavailable=True)
