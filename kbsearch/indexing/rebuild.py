"""Move a knowledge base to another index while it is being searched."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kbsearch import catalog
from kbsearch.catalog import Index
from kbsearch.embedding.vectorizer import Vectorizer, embeds_alike
from kbsearch.engine.calls import SLOW_WORK_SECONDS, call
from kbsearch.engine.refusals import error_for
from kbsearch.engine.steps import Flow, Json, Request
from kbsearch.errors import ConflictError
from kbsearch.indexing import fence
from kbsearch.indexing.copying import create_like, finish_mirroring, mirror
from kbsearch.indexing.lock import Lock
from kbsearch.indexing.state import open_state
from kbsearch.models.settings import BUILT_IN_OPTIONS, Settings
from kbsearch.progress import OnProgress
from kbsearch.schema import names
from kbsearch.schema.formats import FORMAT

# Each pass copies what was saved during the one before.
_PASSES_BEFORE_THE_FENCE = 3
_SHORT_PASS_SECONDS = 5


def rebuild(name: str, options: Mapping[str, Any], vectorizer: Vectorizer, progress: OnProgress) -> Flow[None]:
    (yield from catalog.require(name)).settings.changed(options)  # Bad options fail before any waiting.
    yield from _alone(name, _rebuild(name, options, vectorizer, progress), progress)


def rollback(name: str, vectorizer: Vectorizer, progress: OnProgress) -> Flow[None]:
    yield from catalog.require(name)
    yield from _alone(name, _rollback(name, vectorizer, progress), progress)


def _alone(name: str, move: Flow[None], progress: OnProgress) -> Flow[None]:
    def with_no_fence_left() -> Flow[None]:
        yield from fence.take_down(name)
        try:
            yield from move
        finally:
            yield from fence.take_down(name)

    yield from Lock((yield from open_state(name)), None, progress).around(with_no_fence_left())


def _rebuild(name: str, options: Mapping[str, Any], vectorizer: Vectorizer, progress: OnProgress) -> Flow[None]:
    live = yield from catalog.require(name)
    if live.name == live.concrete:
        raise ConflictError(f"{name!r} is an index, and only an alias can be swapped. Search it through an alias.")
    settings = yield from catalog.completed(name, live.settings.changed(options))
    settings = yield from catalog.with_model(name, settings, vectorizer)
    versions = {index: meta for index, meta in (yield from catalog.own_indices(name)).items() if names.number_of(index)}
    fresh = _unfinished(live, settings, versions)
    if fresh is None:
        number = max((names.number_of(index) or 0 for index in versions), default=0) + 1
        fresh = yield from create_like(live, names.versioned_index(name, number), settings)
    settings = fresh.settings
    try:
        yield from _copy_behind_fence(live, fresh, vectorizer, progress)
    except BaseException:
        if settings.vectors == live.settings.vectors:  # New vectors take long to make, so those stay for the next run.
            yield from catalog.delete_index(fresh.concrete)
        raise
    # Synonyms or boosts may have been changed while the copy was made.
    new_vectors = {"vectors": settings.vectors} if settings.vectors else {}
    latest = (yield from catalog.require(name)).settings.changed({**options, **new_vectors})
    yield from _swap(live, replace(fresh, settings=(yield from catalog.completed(name, latest))))
    yield from fence.take_down(name)
    for older in set(versions) - {live.concrete, fresh.concrete}:
        yield from catalog.delete_index(older)


def _unfinished(live: Index, wanted: Settings, versions: Mapping[str, Json]) -> Index | None:
    """The index that an interrupted rebuild to these settings left, with the vectors that it had made."""
    in_use = (live.concrete, versions.get(live.concrete, {}).get("kbsearch_previous"))
    for concrete in sorted(versions.keys() - in_use, reverse=True) if wanted.vectors != live.settings.vectors else ():
        left = catalog.described_by(versions[concrete], concrete, concrete)
        is_alike = all(getattr(left.settings, key) == getattr(wanted, key) for key in BUILT_IN_OPTIONS)
        if is_alike and left.format == FORMAT and embeds_alike(left.settings.vectors, wanted.vectors):
            return replace(left, settings=wanted.changed({"vectors": left.settings.vectors}))
    return None


def _rollback(name: str, vectorizer: Vectorizer, progress: OnProgress) -> Flow[None]:
    live = yield from catalog.require(name)
    previous = (yield from catalog.mappings_of(live.concrete))[live.concrete].get("kbsearch_previous", "")
    meta = (yield from catalog.mappings_of(previous)).get(previous, {}) if previous else {}
    if "kbsearch" not in meta:
        raise ConflictError(f"{name!r} has no earlier index to go back to. Use `rebuild` to change its settings.")
    target = catalog.described_by(meta, previous, previous)
    # Writes made since the rebuild are carried back first.
    yield from fence.unblock(previous)
    yield from _copy_behind_fence(live, target, vectorizer, progress)
    yield from _swap(live, target)


def _copy_behind_fence(live: Index, target: Index, vectorizer: Vectorizer, progress: OnProgress) -> Flow[None]:
    """Saves go on during the copy, and wait only while the last of them are carried over."""
    for _ in range(_PASSES_BEFORE_THE_FENCE):
        began = time.monotonic()
        if (
            not (yield from mirror(live, target, vectorizer, progress))
            or time.monotonic() - began < _SHORT_PASS_SECONDS
        ):
            break
    yield from fence.put_up(live.name, live.concrete)
    yield from finish_mirroring(live, target, vectorizer)


def _swap(live: Index, target: Index) -> Flow[None]:
    yield from catalog.store_settings(target.concrete, target.settings, kbsearch_previous=live.concrete)
    aliases = (yield from call(Request("GET", f"/{live.concrete}/_alias"))).body[live.concrete]["aliases"]
    actions: list[Json] = []
    for alias, properties in {live.name: {}, **aliases}.items():
        actions.append({"remove": {"index": live.concrete, "alias": alias, "must_exist": True}})
        actions.append({"add": {"index": target.concrete, "alias": alias, **properties}})
    reply = yield from call(Request("POST", "/_aliases", {"actions": actions}, timeout=SLOW_WORK_SECONDS), allow=[404])
    # If only the answer to the swap was lost, its repeat finds no alias to remove.
    if reply.status == 404 and (yield from catalog.mappings_of(live.name)).keys() != {target.concrete}:
        raise error_for(reply)
