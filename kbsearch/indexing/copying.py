"""Copy one index's records to another, through this client so that formats and vectors can change."""

from itertools import chain

from kbsearch import catalog
from kbsearch.catalog import Index
from kbsearch.embedding.vectorizer import Vectorizer
from kbsearch.engine.calls import call
from kbsearch.engine.replication import primary_of
from kbsearch.engine.steps import Flow, Json, Request, compute
from kbsearch.errors import ConflictError, EngineError
from kbsearch.indexing import inventory
from kbsearch.indexing.bulk import Writer, deleting, writing
from kbsearch.indexing.completing import completed
from kbsearch.models.settings import Settings
from kbsearch.progress import OnProgress, no_progress
from kbsearch.query.dsl import Query
from kbsearch.schema import formats
from kbsearch.schema.vectors import without_vector

_EVERYTHING: Query = {"match_all": {}}
_REVISIONS_A_QUERY = 500
# What an operator may have chosen for the old index, and would expect of the new one.
_KEPT_SETTINGS = ("number_of_shards", "number_of_replicas", "auto_expand_replicas", "replication")


def create_like(model: Index, concrete: str, settings: Settings) -> Flow[Index]:
    """An empty index in the current format."""
    if (yield from catalog.mappings_of(concrete)):
        raise ConflictError(f"An index named {concrete!r} is in the way. Delete or rename it.")
    reply = yield from call(Request("GET", f"/{model.concrete}/_settings"))
    chosen = reply.body[model.concrete]["settings"]["index"]
    body = catalog.index_body(settings)
    body["settings"] = {key: chosen[key] for key in _KEPT_SETTINGS if key in chosen} | body["settings"]
    yield from catalog.create_index(concrete, body)
    return Index(concrete, concrete, formats.FORMAT, settings)


def mirror(origin: Index, target: Index, vectorizer: Vectorizer, progress: OnProgress) -> Flow[bool]:
    """Make the target hold the records that the origin has now. Returns whether they differed."""
    read, written = (yield from primary_of(origin.concrete)), (yield from primary_of(target.concrete))
    yield from read.refresh()
    yield from written.refresh()
    wanted = yield from inventory.revisions(read, _EVERYTHING)
    present = yield from inventory.revisions(written, _EVERYTHING)
    if wanted == present:
        return False
    writer = Writer(target)
    surplus = (revision for revision in present if wanted.get(revision) != present[revision])
    yield from writer.write(chain.from_iterable(map(deleting, surplus)))
    writer.require_deleted()
    missing = [revision for revision, count in wanted.items() if present.get(revision) != count]
    same_model = origin.settings.vectors == target.settings.vectors

    def converted(record: Json) -> Json:
        return formats.upgrade(record if same_model else without_vector(record), origin.format, target.format)

    def copy(hits: list[Json]) -> Flow[None]:
        given = yield from compute(lambda: [converted(hit["_source"]) for hit in hits])
        records, failures = yield from completed(given, target, vectorizer)
        writer.failures |= failures
        pairs = zip(hits, records, strict=True)
        yield from writer.send(
            writing(hit["_id"], record) for hit, record in pairs if record["doc_key"] not in failures
        )

    try:
        for start in range(0, len(missing), _REVISIONS_A_QUERY):
            progress("Copying documents", start, len(missing))
            yield from inventory.read_records(read, missing[start : start + _REVISIONS_A_QUERY], copy)
        yield from writer.flush()
    finally:
        yield from writer.abandon()
    progress("Copying documents", len(missing), len(missing))
    yield from written.publish()
    if writer.failures:
        raise EngineError(f"A document could not be copied, so nothing changed. {next(iter(writer.failures.values()))}")
    return True


def finish_mirroring(origin: Index, target: Index, vectorizer: Vectorizer) -> Flow[None]:
    """For an origin that no longer changes. Raises unless both then hold the same revisions, and nothing else."""
    differs = yield from mirror(origin, target, vectorizer, no_progress)
    differs = differs and (yield from mirror(origin, target, vectorizer, no_progress))
    counts = []
    for index in (origin, target):
        counted = yield from (yield from primary_of(index.concrete)).search({"size": 0, "track_total_hits": True})
        counts.append(counted["hits"]["total"]["value"])
    if differs or counts[0] != counts[1]:
        raise ConflictError(
            f"The copy ({counts[1]:,} chunks) differs from the live index ({counts[0]:,}), so nothing "
            "changed. Something other than kbsearch writes to it: stop that, remove its records and run again."
        )
