"""Complete records for their index: with sort values, and with vectors. A text is embedded only if it must be."""

from collections import defaultdict
from collections.abc import Sequence

from kbsearch.catalog import Index
from kbsearch.embedding.vectorizer import Vectorizer
from kbsearch.engine.calls import search
from kbsearch.engine.steps import Flow, Json, compute
from kbsearch.errors import AccessError, EngineError, UnavailableError
from kbsearch.models.settings import VectorModel
from kbsearch.schema import vectors
from kbsearch.schema.sorting import with_sort_values

RECORDS_A_ROUND = 64


def completed(
    records: Sequence[Json], index: Index, vectorizer: Vectorizer, *, reuse: bool = True
) -> Flow[tuple[list[Json], dict[str, str]]]:
    """The records in order, and why some documents failed, by key. To `reuse` the index's vectors takes a request."""
    records, model = with_sort_values(records, index.settings.sortable), index.settings.vectors
    failures: dict[str, str] = {}
    for start in range(0, len(records), RECORDS_A_ROUND) if model else ():
        assert model
        batch = records[start : start + RECORDS_A_ROUND]
        packed = {record["vector_key"]: record["vector_bytes"] for record in batch if "vector_bytes" in record}
        keys = [vectors.key_of(record) for record in batch]
        packed |= (yield from _stored(index.name, set(keys) - packed.keys())) if reuse else {}
        lacking = {key: record for key, record in zip(keys, batch, strict=True) if key not in packed}
        packed |= yield from _embedded(lacking, model, vectorizer, failures)
        for at, (key, record) in enumerate(zip(keys, batch, strict=True), start):
            if key in packed:
                records[at] = vectors.with_vector(record, key, packed[key])
            else:  # Another document may have the same text.
                failures[record["doc_key"]] = failures[lacking[key]["doc_key"]]
    return records, failures


def _stored(index: str, keys: set[str]) -> Flow[dict[str, str]]:
    if not keys:
        return {}
    body = {
        "query": {"terms": {"vector_key": list(keys)}},
        "collapse": {"field": "vector_key"},
        "size": len(keys),
        "_source": vectors.FIELDS,
    }
    hits = (yield from search(index, body))["hits"]["hits"]
    return {hit["_source"]["vector_key"]: hit["_source"]["vector_bytes"] for hit in hits}


def _embedded(
    records: dict[str, Json], model: VectorModel, vectorizer: Vectorizer, failures: dict[str, str]
) -> Flow[dict[str, str]]:
    """If the embedder fails, each document is tried alone, so that one cannot fail the others."""
    by_document: dict[str, dict[str, Json]] = defaultdict(dict)
    for key, record in records.items():
        by_document[record["doc_key"]][key] = record
    texts = [vectors.text_to_embed(record) for record in records.values()]
    try:
        found = (yield from compute(lambda: vectorizer.embed(model, texts))) if texts else []
    except (AccessError, UnavailableError):
        raise
    except EngineError as error:
        if len(by_document) == 1:
            failures.update(dict.fromkeys(by_document, str(error)))
            return {}
        packed: dict[str, str] = {}
        for own in by_document.values():
            packed |= yield from _embedded(own, model, vectorizer, failures)
        return packed
    return dict(zip(records, map(vectors.pack, found), strict=True))
