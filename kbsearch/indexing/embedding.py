"""Write records, with vectors if their index has them. A text is embedded only if the index lacks it."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import TypeAlias

from kbsearch.embedding.vectorizer import Vectorizer
from kbsearch.engine.calls import search
from kbsearch.engine.steps import Flow, Json, compute
from kbsearch.errors import AccessError, EngineError, UnavailableError
from kbsearch.indexing.bulk import Writer, writing
from kbsearch.models.settings import VectorModel
from kbsearch.schema import vectors

# A record with its id.
Record: TypeAlias = tuple[str, Json]

_RECORDS_A_ROUND = 64


def send_records(records: Iterable[Record], writer: Writer, vectorizer: Vectorizer) -> Flow[None]:
    model = writer.index.settings.vectors
    if model is None:
        yield from writer.send(writing(*record) for record in records)
        return
    records = iter(records)
    while batch := (yield from compute(lambda: list(islice(records, _RECORDS_A_ROUND)))):
        packed = {record["vector_key"]: record["vector_bytes"] for _, record in batch if "vector_bytes" in record}
        keys = [vectors.key_of(record) for _, record in batch]
        packed |= yield from _stored(writer.index.name, set(keys) - packed.keys())
        lacking = {key: record for key, (_, record) in zip(keys, batch, strict=True) if key not in packed}
        packed |= yield from _embedded(lacking, model, vectorizer, writer.failures)
        ready = []
        for key, (record_id, record) in zip(keys, batch, strict=True):
            if key in packed:
                ready.append((record_id, record, key))
            else:  # Another document may have the same text.
                writer.failures[record["doc_key"]] = writer.failures[lacking[key]["doc_key"]]
        yield from writer.send(
            writing(record_id, vectors.with_vector(record, key, packed[key])) for record_id, record, key in ready
        )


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
