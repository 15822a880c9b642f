"""Change a document's metadata: read its records, and write them again unless another write came between."""

import random
import time
from collections.abc import Mapping
from typing import Any

from kbsearch.catalog import IndexTracker, Target
from kbsearch.engine.steps import Flow, Json, Pause, compute
from kbsearch.errors import InputError, NotFoundError
from kbsearch.indexing import commit, inventory
from kbsearch.indexing.edits import Edit
from kbsearch.indexing.heads import Head, read_heads
from kbsearch.indexing.inventory import Revisions, whole
from kbsearch.indexing.saving import until_settled
from kbsearch.reading.chunker import require_room_for_metadata
from kbsearch.schema import vectors
from kbsearch.schema.forms import plain_form
from kbsearch.schema.metadata import tags_in, to_plain
from kbsearch.schema.names import check_source
from kbsearch.schema.records import Revision, digest, doc_key, require_one_source, to_chunk, to_records
from kbsearch.schema.versions import Version, version_of


def update(
    tracker: IndexTracker, doc_id: str, metadata: Mapping[str, Any], source: str | None, version: object, wait: bool
) -> Flow[bool]:
    if not isinstance(metadata, Mapping) or not metadata:
        raise InputError("metadata must be a dict of the keys to change, such as {'public': False}.")
    if source is not None:
        check_source(source)
    changes, given = (yield from compute(lambda: to_plain(metadata))), version_of(version)

    def merge(target: Target) -> Flow[Edit]:
        owner = source or (yield from _source_of(target, doc_id))
        head, stored, records = yield from _current(target, doc_key(owner, doc_id))
        if not records:
            raise _not_found(doc_id)
        return (yield from compute(lambda: _merged(records, changes, stored, given, head)))

    return (yield from until_settled(tracker, merge, creates=False, wait=wait))


def _source_of(target: Target, doc_id: str) -> Flow[str]:
    yield from (primary := (yield from target.primary())).refresh()
    sources = {row.source for row in (yield from inventory.documents(primary, "doc_id", [doc_id]))}
    require_one_source(doc_id, sources)
    if not sources:
        raise _not_found(doc_id)
    return sources.pop()


def _current(target: Target, key: str) -> Flow[tuple[Head | None, Revisions, list[Json]]]:
    """The document as the last write left it. A write that is under way is waited for, unless its writer has died."""
    primary, seen, dead_at = (yield from target.primary()), None, 0.0
    while True:
        head = (yield from read_heads(target.state, [key])).get(key)
        claims = head.claims if head else {}
        if claims.keys() != seen:
            seen, dead_at = claims.keys(), time.monotonic() + 2 * commit.SLOW_SECONDS
        yield from primary.refresh()
        stored = yield from inventory.revisions(primary, {"term": {"doc_key": key}})
        by_version = sorted(claims.values(), key=lambda claim: (claim.version or (), claim.made_at or 0))
        claimed = [claim.revision for claim in by_version]
        is_quiet = not claimed or claimed == whole(stored) or (claimed == [None] and not stored)
        if is_quiet or time.monotonic() > dead_at:
            best = [revision for revision in (*whole(stored), *claimed) if revision and revision in whole(stored)][-1:]
            records = yield from inventory.records_of(primary, best)
            if len(records) == sum(revision.chunk_count for revision in best):
                return head, stored, records
        yield Pause(random.uniform(0.01, 0.05))


def _merged(old: list[Json], changes: Json, stored: Revisions, version: Version | None, head: Head | None) -> Edit:
    chunks = [to_chunk(record) for record in old]
    for chunk in chunks:
        old_tags = {*map(plain_form, tags_in(chunk.metadata))} - {*chunk.headings}
        chunk.search_terms = [term for term in chunk.search_terms if term not in old_tags]
        kept = {key: value for key, value in chunk.metadata.items() if key not in changes}
        chunk.metadata = kept | {key: value for key, value in changes.items() if value is not None}
    require_room_for_metadata(chunks)
    first = old[0]
    revision = Revision(first["doc_key"], digest(first["revision"], repr(changes), size=8), len(chunks))
    records = to_records(chunks, revision, source=first["source"], file=first["file"])
    for record, before in zip(records, old, strict=True):
        record |= {name: before[name] for name in vectors.FIELDS if name in before}
    based_on = frozenset(head.claims if head else ())
    return Edit(first["doc_id"], revision.doc_key, stored, version, revision, records, based_on=based_on)


def _not_found(doc_id: str) -> NotFoundError:
    return NotFoundError(f"There is no document {doc_id[:200]!r} to update. Check its id and source, or save it first.")
