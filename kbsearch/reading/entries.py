"""What an ingest is fed: documents that are read and fingerprinted, but parsed only if they changed."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from pydantic_core import from_json, to_json

from kbsearch.errors import InputError, KbsearchError
from kbsearch.models.content import Chunk, Document
from kbsearch.models.settings import DEFAULT_CHUNK_SIZE, Settings
from kbsearch.reading.chunker import chunk_page
from kbsearch.reading.formats import html, markdown, plain
from kbsearch.reading.sites.anchors import Anchors
from kbsearch.reading.text import normalize
from kbsearch.schema.forms import one_line
from kbsearch.schema.metadata import tags_in, terms_for, to_plain
from kbsearch.schema.records import digest
from kbsearch.schema.versions import Version, version_of

_CHUNKS_IN_MEMORY = 16 * 2**20
_READERS = {"markdown": markdown.read_given, "html": html.read_given, "text": plain.read_text}

# What filters see of a document: the distinct sets of terms among its chunks. Empty if it cannot be told.
MetadataTerms: TypeAlias = set[frozenset[str]]


class Chunked(NamedTuple):
    chunks: list[Chunk]
    # What a reader can see but could not be read, for the report.
    missing: str | None = None


@dataclass(frozen=True)
class Entry:
    """A document that has been read and fingerprinted, and can be cut into chunks on demand."""

    id: str
    digest: str
    size: int
    # Given the chunk size, returns the chunks, or the reason why the page is to be left out.
    chunks: Callable[[int], "Chunked | LeftOut"]
    # For when that fails: the metadata of its chunks as far as it can be read, or None if nothing at all can be.
    metadata: Callable[[], list[dict[str, Any]] | None]
    file: str | None = None
    version: Version | None = None


@dataclass(frozen=True)
class Unreadable:
    """A document that failed. The report lists it, and its old version may stay in search."""

    id: str
    reason: str
    # A file or a folder. What the index has from it is kept.
    file: str | None = None
    # Those of the version that failed. None if nothing of it could be read, so that it may not have changed at all.
    metadata_terms: MetadataTerms | None = None
    # What the report calls it, if not by its id.
    shown_as: str | None = None
    version: Version | None = None


@dataclass(frozen=True)
class LeftOut:
    """A file that was skipped on purpose."""

    file: str
    reason: str


Item: TypeAlias = Entry | Unreadable | LeftOut


def chunk_document(document: Document, *, size: int = DEFAULT_CHUNK_SIZE) -> list[Chunk]:
    """Return the chunks that `ingest` would index. They hold about `size` characters at most."""
    size = Settings().changed({"chunk_size": size}).chunk_size
    return _chunks_of(document, size).chunks


def _chunks_of(document: Document, size: int) -> Chunked:
    page = _READERS[document.format](normalize(document.text))
    page.blocks = Anchors().given_to(page.blocks) if page.is_slugged else page.blocks
    page.title = document.title or page.title
    # Never the front matter's: whoever wrote the text must not decide who may read it.
    page.metadata = to_plain(document.metadata)
    page.keywords += tags_in(page.metadata)
    return Chunked(chunk_page(page, doc_id=document.id, url=document.url, size=size))


def terms_of(metadata: Iterable[dict[str, Any]]) -> MetadataTerms:
    try:
        return {frozenset(terms_for(to_plain(of_chunk))) for of_chunk in metadata}
    except ValueError:
        return set()


def require_document(item: object) -> Document | Chunk:
    if not isinstance(item, Document | Chunk):
        raise InputError(f"Cannot ingest a {type(item).__name__}. Give paths, or Documents and Chunks.")
    return item


def reason_for(error: Exception) -> str:
    if isinstance(error, KbsearchError):
        return str(error)
    if isinstance(error, OSError):
        return f"It cannot be read: {error.strerror}. Check the file and its permissions, or exclude it."
    return f"It cannot be read: {one_line(str(error))[:200] or type(error).__name__}. Repair or exclude it."


def entry_for(document: Document, file: str | None = None) -> Entry | Unreadable:
    version = version_of(document.version)
    try:
        document = document.model_copy(update={"metadata": to_plain(document.metadata)})
        content = to_json([document.model_copy(update={"version": None}), version])
    except ValueError as error:
        return Unreadable(document.id, reason_for(error), file, terms_of([document.metadata]), version=version)
    metadata = [document.metadata].copy
    return Entry(document.id, digest(content), len(content), partial(_chunks_of, document), metadata, file, version)


def entries_of(content: Iterable[Document | Chunk]) -> Iterator[Item]:
    """A document's chunks may come in any order, so they wait in a spool until the iterable ends."""
    with tempfile.SpooledTemporaryFile(_CHUNKS_IN_MEMORY) as spool:
        offsets: dict[str, list[int]] = {}
        broken: dict[str, str] = {}
        for item in map(require_document, content):
            if isinstance(item, Document):
                yield entry_for(item)
            else:
                offsets.setdefault(item.doc_id, []).append(spool.tell())
                try:
                    spool.write(to_json({**vars(item), "metadata": to_plain(item.metadata)}) + b"\n")
                except ValueError as error:
                    broken[item.doc_id] = reason_for(error)
        for doc_id, starts in offsets.items():
            if doc_id in broken:
                yield Unreadable(doc_id, broken[doc_id], metadata_terms=set())
                continue
            rows = []
            for start in starts:
                spool.seek(start)
                rows.append(spool.readline())
            yield Entry(
                doc_id, digest(*rows), sum(map(len, rows)), partial(_ready_chunks, rows), partial(_metadata_in, rows)
            )


def _ready_chunks(rows: list[bytes], size: int) -> Chunked:
    return Chunked([Chunk.model_validate_json(row) for row in rows])


def _metadata_in(rows: list[bytes]) -> list[dict[str, Any]]:
    return [from_json(row)["metadata"] for row in rows]
