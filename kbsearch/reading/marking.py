"""Add the metadata that was given for a whole source to each of its documents."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from pydantic_core import to_json

from kbsearch.reading.chunker import require_room_for_metadata
from kbsearch.reading.entries import Chunked, Entry, Item, LeftOut, Unreadable
from kbsearch.schema.metadata import terms_for
from kbsearch.schema.records import digest

Marker: TypeAlias = Callable[[Iterable[Item]], Iterator[Item]]
_Metadata: TypeAlias = dict[str, Any]


def marked(items: Iterable[Item], marks: _Metadata, *, have_changed: bool) -> Iterator[Item]:
    """If the marks `have_changed`, a document that cannot be read must not stay in search under the old ones."""
    fingerprint, terms = to_json(sorted(marks.items())), frozenset(terms_for(marks))
    for item in items:
        if isinstance(item, Entry) and (marks or have_changed):
            chunks, metadata = (
                partial(_chunks, item.chunks, marks),
                partial(_metadata, item.metadata, marks, have_changed),
            )
            item = replace(
                item,
                digest=digest(item.digest, fingerprint) if marks else item.digest,
                chunks=chunks,
                metadata=metadata,
            )
        elif isinstance(item, Unreadable) and (item.metadata_terms or have_changed):
            item = replace(item, metadata_terms={own | terms for own in item.metadata_terms or ()})
        yield item


def _merged(own: _Metadata, marks: _Metadata) -> _Metadata:
    """A page cannot add to a marked key, even by spelling `org: {id: b}` for `org.id`."""
    taken = {key.partition(".")[0] for key in marks}
    return {key: value for key, value in own.items() if str(key).partition(".")[0] not in taken} | marks


def _chunks(read: Callable[[int], Chunked | LeftOut], marks: _Metadata, size: int) -> Chunked | LeftOut:
    if isinstance(found := read(size), Chunked):
        for chunk in found.chunks:
            chunk.metadata = _merged(chunk.metadata, marks)
        require_room_for_metadata(found.chunks)
    return found


def _metadata(
    read: Callable[[], list[_Metadata] | None], marks: _Metadata, have_changed: bool
) -> list[_Metadata] | None:
    if (found := read()) is None:
        return [] if have_changed else None
    return [_merged(own, marks) for own in found]
