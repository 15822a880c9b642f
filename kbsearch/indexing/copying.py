"""Copy one index's records to another, through this client so that formats and vectors can change."""

from functools import partial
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
from kbsearch.indexing.completing import RECORDS_A_ROUND, completed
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
    # A revision that an interrupted run copied in part stays, since its vectors can be used again.
    surplus = (old for old, count in present.items() if wanted.get(old) not in (count, old.chunk_count))
    yield from writer.write(chain.from_iterable(map(deleting, surplus)))
    writer.require_deleted()
    missing = [revision for revision, count in wanted.items() if present.get(revision) != count]
    same_model = origin.settings.vectors == target.settings.vectors

    def converted(hits: list[Json]) -> list[Json]:
        records = (hit["_source"] if same_model else without_vector(hit["_source"]) for hit in hits)
        return [formats.upgrade(record, origin.format, target.format) for record in records]

    embeds = target.settings.vectors is not None and not same_model
    stage, done, total = "Embedding chunks" if embeds else "Copying chunks", 0, sum(map(wanted.__getitem__, missing))

    def copy(page: list[Json]) -> Flow[None]:
        nonlocal done
        for start in range(0, len(page), step := RECORDS_A_ROUND if embeds else len(page)):
            hits = page[start : start + step]
            given = yield from compute(partial(converted, hits))
            records, failures = yield from completed(given, target, vectorizer)
            writer.failures |= failures
            pairs = zip(hits, records, strict=True)
            yield from writer.send(writing(hit["_id"], r) for hit, r in pairs if r["doc_key"] not in failures)
            if embeds:  # So that a run which is killed has kept all but this round.
                yield from writer.flush()
            progress(stage, min(done := done + len(hits), total), total)

    try:
        progress(stage, 0, total)
        for start in range(0, len(missing), _REVISIONS_A_QUERY):
            yield from inventory.read_records(read, missing[start : start + _REVISIONS_A_QUERY], copy)
        yield from writer.flush()
    finally:
        yield from writer.abandon()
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
