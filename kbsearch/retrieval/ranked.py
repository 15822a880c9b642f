"""A chunk's place in a ranking, and the two ways to ask for one: by its id alone, or with its record."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbsearch.engine.steps import Json
from kbsearch.query.dsl import Query
from kbsearch.schema.records import doc_key_in, record_id

FIELDS_OF_A_SECTION = ["section_heading", "headings", "position", "text", "text_as_given", "url"]
FIELDS_OF_A_PAGE = ["doc_id", "source", "title", "metadata"]
FIELDS_OF_A_HIT = FIELDS_OF_A_PAGE + FIELDS_OF_A_SECTION

# Doc values are much cheaper to read than stored fields, the id among them.
IDS_ONLY: Json = {"stored_fields": "_none_", "docvalue_fields": ["revision", "position"], "track_total_hits": False}
WITH_RECORDS: Json = {"_source": [*FIELDS_OF_A_HIT, "revision"], "track_total_hits": False}


class Loaded(NamedTuple):
    """A chunk's record, and whether it fails the rule."""

    record: Json
    is_partial: bool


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
    # Set if its record came with the ranking.
    loaded: Loaded | None = None


def identified(response: Json, *, per_document: bool) -> Iterator[tuple[str, str, Json]]:
    """The record id and the unit of each hit, with the hit. A record that kbsearch did not write has no revision."""
    for hit in response["hits"]["hits"]:
        if "revision" in hit.get("_source", ()):
            chunk = hit["_id"]
        elif "revision" in (fields := hit.get("fields", ())):
            chunk = record_id(fields["revision"][0], fields["position"][0])
        else:
            continue
        yield chunk, doc_key_in(chunk) if per_document else chunk, hit


def with_ids(chunks: Sequence[Ranked]) -> Query:
    return {"ids": {"values": [ranked.record_id for ranked in chunks]}}
