"""How a chunk is stored.

A record's id holds its document's fingerprint, so an edit writes new records beside the old ones
and nothing is ever overwritten. The records alone tell whether a revision was written whole.
"""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from kbsearch.errors import InputError
from kbsearch.models.content import Chunk
from kbsearch.schema import formats, metadata

# The most that always fits in one of the engines' terms.
MAX_ID = 8000


def digest(*parts: str | bytes, size: int = 16) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        hasher.update(b"%d:" % len(data))
        hasher.update(data)
    return hasher.hexdigest()[: 2 * size]


def doc_key(source: str, doc_id: str) -> str:
    return digest(source, doc_id, size=12)


def require_one_source(doc_id: str, sources: Collection[str]) -> None:
    if len(sources) > 1:
        raise InputError(f"{doc_id!r} is in several sources ({', '.join(sorted(sources))}). Name the source.")


class Revision(NamedTuple):
    """One version of one document."""

    doc_key: str
    fingerprint: str
    chunk_count: int

    @classmethod
    def parse(cls, text: str) -> "Revision":
        key, fingerprint, chunk_count = text.split("-")
        return cls(key, fingerprint, int(chunk_count))

    def __str__(self) -> str:
        return f"{self.doc_key}-{self.fingerprint}-{self.chunk_count}"

    def record_ids(self) -> Iterator[str]:
        name = str(self)
        return (record_id(name, position) for position in range(self.chunk_count))


def doc_key_in(revision: str) -> str:
    return revision.partition("-")[0]


def record_id(revision: str, position: int) -> str:
    return f"{revision}-{position}"


def to_records(chunks: Sequence[Chunk], revision: Revision, *, source: str, file: str | None) -> list[dict[str, Any]]:
    if len(chunks[0].doc_id) > MAX_ID:
        raise InputError(f"The id is over {MAX_ID:,} characters long. Shorten it.")
    identity = {"source": source, "file": file, "doc_key": revision.doc_key, "revision": str(revision)}
    records = []
    previous = None
    for position, chunk in enumerate(chunks):
        if chunk.metadata != previous:  # A document's chunks mostly share it.
            previous, terms, tags = chunk.metadata, metadata.terms_for(chunk.metadata), metadata.tags_in(chunk.metadata)
        search_terms = dict.fromkeys((chunk.title, *chunk.search_terms, chunk.section_heading, *chunk.defines, *tags))
        records.append(
            {
                **vars(chunk),
                **identity,
                "search_terms": [term for term in search_terms if term],
                "position": position,
                "metadata_terms": terms,
            }
        )
    return [formats.upgrade(record, 1, formats.FORMAT) for record in records]


def to_chunk(record: dict[str, Any]) -> Chunk:
    fields = {name: record[name] for name in Chunk.model_fields if name in record}
    return Chunk.model_validate(fields | {"text": text_of(record)})


def text_of(record: dict[str, Any]) -> str:
    """As it was given. The field `text` has the form that is searched."""
    return str(record.get("text_as_given", record["text"]))
