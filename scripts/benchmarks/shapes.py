"""The rivals' queries, over a copy of kbsearch's chunks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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


def plain_match(text: str, *, is_unfinished: bool = False) -> Any:
    return {"match_bool_prefix" if is_unfinished else "match": {"text": text}}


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
    "LangChain": plain_match,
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


@dataclass(frozen=True)
class RivalIndex:
    client: OpenSearch
    name: str

    def search(self, shape: Callable[[str], Any], text: str, *, collapse: bool = True) -> list[str]:
        """Without `collapse`, a page may take several of the ten places."""
        body = {"query": shape(text), "highlight": {"fields": {"text": {}}}}
        body |= {"collapse": {"field": "doc_id"}} if collapse else {}
        return [hit["_source"]["doc_id"] for hit in self.client.search(index=self.name, body=body)["hits"]["hits"]]


@contextmanager
def rival_index(kb: KnowledgeBase, url: str) -> Iterator[RivalIndex]:
    client, index = OpenSearch(url, timeout=900), f"{kb.name}-rivals"
    client.indices.delete(index=index, ignore_unavailable=True)
    try:
        client.indices.create(index=index, body={"mappings": {"dynamic": False, "properties": RIVAL_FIELDS}})
        chunks = (hit["_source"] for hit in helpers.scan(client, index=kb.name))
        helpers.bulk(client, map(rival_record, chunks), index=index)
        client.indices.refresh(index=index)
        yield RivalIndex(client, index)
    finally:
        client.indices.delete(index=index, ignore_unavailable=True)


@contextmanager
def searchers_beside(
    kb: KnowledgeBase, url: str, shapes: dict[str, Callable[[str], Any]] = RIVALS
) -> Iterator[dict[str, Searcher]]:
    with rival_index(kb, url) as rivals:
        yield {
            "kbsearch": lambda text: [hit.doc_id for hit in kb.search(text).hits],
            **{name: partial(rivals.search, shape) for name, shape in shapes.items()},
        }
