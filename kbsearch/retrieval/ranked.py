"""A chunk's place in a ranking, before it is loaded."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbsearch.engine.steps import Json
from kbsearch.query.dsl import Query
from kbsearch.schema.records import doc_key_in, record_id

# Doc values are much cheaper to read than stored fields, the id among them.
IDS_ONLY: Json = {"stored_fields": "_none_", "docvalue_fields": ["revision", "position"], "track_total_hits": False}


class Ranked(NamedTuple):
    """Hits are ordered by their tier, and within it by their relevance."""

    record_id: str
    # What is listed once: the document, or with per="chunk" the chunk.
    unit: str
    relevance: float
    tier: int = 0
    in_head: bool = True
    keyword_rank: int | None = None
    vector_rank: int | None = None
    # What the weights multiply the vector leg's share by. The keyword leg is ranked with them already.
    vector_factor: float = 1
    # Set for a pinned hit, whose score owes nothing to the query.
    pinned_score: float | None = None
    rerank_score: float | None = None
    # After fusion, the part of its relevance that the vector leg gave.
    by_meaning: float = 0


def read_hits(response: Json, tier: int = 0, *, per_document: bool) -> Iterator[tuple[Ranked, Json]]:
    """Each hit of a search for `IDS_ONLY`, with its fields."""
    for hit in response["hits"]["hits"]:
        if "revision" in (fields := hit.get("fields", ())):  # A record that kbsearch did not write has none.
            (revision,), (position,) = fields["revision"], fields["position"]
            chunk = record_id(revision, position)
            yield Ranked(chunk, doc_key_in(revision) if per_document else chunk, hit["_score"], tier), fields


def with_ids(chunks: Sequence[Ranked]) -> Query:
    return {"ids": {"values": [ranked.record_id for ranked in chunks]}}
