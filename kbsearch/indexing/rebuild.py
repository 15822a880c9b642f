"""Move a knowledge base to another index while it is being searched."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kbsearch import catalog
from kbsearch.catalog import Index
from kbsearch.embedding.vectorizer import Vectorizer
from kbsearch.engine.calls import SLOW_WORK_SECONDS, call, refresh, search
from kbsearch.engine.steps import Flow, Json, Request
from kbsearch.errors import ConflictError, EngineError
from kbsearch.indexing import inventory
from kbsearch.indexing.bulk import Writer, deleting
from kbsearch.indexing.embedding import send_records
from kbsearch.indexing.lock import Lock
from kbsearch.indexing.state import open_state
from kbsearch.models.settings import Settings
from kbsearch.progress import OnProgress
from kbsearch.query.dsl import Query
from kbsearch.schema import names
from kbsearch.schema.records import Revision
from kbsearch.schema.vectors import without_vector

_EVERYTHING: Query = {"match_all": {}}
_RECORDS_A_PAGE = 1000
_REVISIONS_A_QUERY = 500
# What an operator may have chosen for the old index, and would expect of the new one.
_KEPT_SETTINGS = ("number_of_shards", "number_of_replicas", "auto_expand_replicas")


def rebuild(name: str, options: Mapping[str, Any], vectorizer: Vectorizer, progress: OnProgress) -> Flow[None]:
    (yield from catalog.require(name)).settings.changed(options)  # Bad options fail before any waiting.
    lock = Lock((yield from open_state(name)), None, progress)
    yield from lock.around(_rebuild(name, options, lock, vectorizer, progress))


def rollback(name: str, vectorizer: Vectorizer, progress: OnProgress) -> Flow[None]:
    yield from catalog.require(name)
    lock = Lock((yield from open_state(name)), None, progress)
    yield from lock.around(_rollback(name, lock, vectorizer, progress))


def _rebuild(
    name: str, options: Mapping[str, Any], lock: Lock, vectorizer: Vectorizer, progress: OnProgress
) -> Flow[None]:
    live = yield from catalog.require(name)
    if live.name == live.concrete:
        raise ConflictError(f"{name!r} is an index, and only an alias can be swapped. Search it through an alias.")
    settings = yield from catalog.completed(live.settings.changed(options))
    settings = yield from catalog.with_model(settings, vectorizer)
    versions = [index for index in (yield from catalog.own_indices(name)) if names.number_of(index)]
    number = max((names.number_of(index) or 0 for index in versions), default=0) + 1
    fresh = yield from create_like(live, names.versioned_index(name, number), settings)
    try:
        yield from mirror(live, fresh, lock, vectorizer, progress)
        yield from _verify(live, fresh)
    except BaseException:
        yield from catalog.delete_index(fresh.concrete)
        raise
    # Synonyms or boosts may have been changed while the copy was made.
    latest = (yield from catalog.require(name)).settings.changed({**options, "vectors": settings.vectors})
    yield from _swap(live, replace(fresh, settings=(yield from catalog.completed(latest))), lock)
    for older in set(versions) - {live.concrete}:
        yield from catalog.delete_index(older)


def _rollback(name: str, lock: Lock, vectorizer: Vectorizer, progress: OnProgress) -> Flow[None]:
    live = yield from catalog.require(name)
    previous = (yield from catalog.mappings_of(live.concrete))[live.concrete].get("kbsearch_previous", "")
    meta = (yield from catalog.mappings_of(previous)).get(previous, {}) if previous else {}
    if "kbsearch" not in meta:
        raise ConflictError(f"{name!r} has no earlier index to go back to. Use `rebuild` to change its settings.")
    target = Index(previous, previous, catalog.settings_in(name, meta))
    # Writes made since the rebuild are carried back first.
    yield from mirror(live, target, lock, vectorizer, progress)
    yield from _verify(live, target)
    yield from _swap(live, target, lock)


def create_like(model: Index, concrete: str, settings: Settings) -> Flow[Index]:
    reply = yield from call(Request("GET", f"/{model.concrete}/_settings"))
    chosen = reply.body[model.concrete]["settings"]["index"]
    body = catalog.index_body(settings)
    body["settings"] = {key: chosen[key] for key in _KEPT_SETTINGS if key in chosen} | body["settings"]
    if not (yield from catalog.create_index(concrete, body)):
        raise ConflictError(f"An index named {concrete!r} is in the way. Delete or rename it.")
    return Index(concrete, concrete, settings)


def mirror(origin: Index, target: Index, lock: Lock, vectorizer: Vectorizer, progress: OnProgress) -> Flow[None]:
    """Make the target hold exactly the origin's records."""
    yield from refresh(f"{origin.concrete},{target.concrete}")
    wanted = yield from inventory.revisions(origin.concrete, _EVERYTHING)
    present = yield from inventory.revisions(target.concrete, _EVERYTHING)
    differing = [revision for revision, count in present.items() if wanted.get(revision) != count]
    missing = [revision for revision, count in wanted.items() if present.get(revision) != count]
    writer = Writer(target, lock)
    try:
        yield from writer.send(deleting(differing))
        yield from writer.flush()
        for start in range(0, len(missing), _REVISIONS_A_QUERY):
            progress("Copying documents", start, len(missing))
            yield from _copy(origin, missing[start : start + _REVISIONS_A_QUERY], writer, vectorizer)
        yield from writer.flush()
    finally:
        yield from writer.abandon()
    progress("Copying documents", len(missing), len(missing))
    yield from refresh(target.concrete)
    if writer.failures:
        raise EngineError(f"A document could not be copied, so nothing changed. {next(iter(writer.failures.values()))}")


def _copy(origin: Index, revisions: list[Revision], writer: Writer, vectorizer: Vectorizer) -> Flow[None]:
    body: Json = {
        "query": {"terms": {"revision": [str(revision) for revision in revisions]}},
        "size": _RECORDS_A_PAGE,
        "sort": ["revision", "position"],
        "track_total_hits": False,
    }
    same_model = origin.settings.vectors == writer.index.settings.vectors
    while hits := (yield from search(origin.concrete, body))["hits"]["hits"]:
        records = ((hit["_id"], hit["_source"] if same_model else without_vector(hit["_source"])) for hit in hits)
        yield from send_records(records, writer, vectorizer)
        body["search_after"] = hits[-1]["sort"]


def _verify(origin: Index, target: Index) -> Flow[None]:
    yield from refresh(origin.concrete)
    contents = []
    for index in (origin.concrete, target.concrete):
        counted = yield from search(index, {"size": 0, "track_total_hits": True})
        contents.append((counted["hits"]["total"]["value"], (yield from inventory.revisions(index, _EVERYTHING))))
    if contents[0] != contents[1]:
        raise ConflictError(
            f"The copy ({contents[1][0]:,} chunks) differs from the live index ({contents[0][0]:,}), so nothing "
            "changed. Something other than kbsearch writes to it: stop that, remove its records and run again."
        )


def _swap(live: Index, target: Index, lock: Lock) -> Flow[None]:
    yield from catalog.store_settings(target.concrete, target.settings, kbsearch_previous=live.concrete)
    aliases = (yield from call(Request("GET", f"/{live.concrete}/_alias"))).body[live.concrete]["aliases"]
    actions: list[Json] = []
    for alias, properties in {live.name: {}, **aliases}.items():
        actions.append({"remove": {"index": live.concrete, "alias": alias, "must_exist": True}})
        actions.append({"add": {"index": target.concrete, "alias": alias, **properties}})
    yield from lock.renew()
    yield from call(Request("POST", "/_aliases", {"actions": actions}, timeout=SLOW_WORK_SECONDS))
