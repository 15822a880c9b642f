"""Fetch one document by its id."""

from collections import defaultdict

from kbsearch.engine.steps import Flow, Json
from kbsearch.models.content import Chunk
from kbsearch.retrieval.scope import SearchScope
from kbsearch.schema.records import Revision, require_one_source, to_chunk

_PAGE = 1000


def get(scope: SearchScope, doc_id: str, source: str | None) -> Flow[list[Chunk]]:
    scope = scope if source is None else scope.narrowed({"term": {"source": source}})
    body: Json = {"query": {"term": {"doc_id": doc_id}}, "size": _PAGE, "sort": ["revision", "position"]}
    revisions: dict[str, list[Json]] = defaultdict(list)
    while True:
        (response,) = yield from scope.search(body)
        for hit in (hits := response["hits"]["hits"]):
            revisions[hit["_source"]["revision"]].append(hit["_source"])
        if len(hits) < _PAGE:
            break
        body["search_after"] = hits[-1]["sort"]
    require_one_source(doc_id, {records[0]["source"] for records in revisions.values()})
    # While a document is being replaced there are two revisions, of which at least one is whole.
    whole = (records for name, records in revisions.items() if len(records) == Revision.parse(name).chunk_count)
    return [to_chunk(record) for record in next(whole, [])]
