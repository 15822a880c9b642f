"""Remove documents: those that a source no longer has, or those named."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from kbsearch import catalog
from kbsearch.engine.calls import refresh
from kbsearch.engine.steps import Flow, compute
from kbsearch.errors import ConflictError
from kbsearch.indexing import inventory
from kbsearch.indexing.lock import Lock
from kbsearch.indexing.state import open_state
from kbsearch.indexing.sync import Run, Sync
from kbsearch.models.reports import IngestReport
from kbsearch.schema.records import doc_key, require_one_source

# Removing most of a larger source than this is more often a wrong path than a wish.
_SMALL_SOURCE = 10


def handle_gone(sync: Sync, paths: Collection[str] | None, *, prune: bool, force: bool) -> Flow[None]:
    """Report, and if asked remove, what the index has under these paths and the sync did not meet.

    The path "" is the source's whole folder, and None is the whole source.
    """
    run = sync.run
    stored, unmet_keys = yield from inventory.keys_besides(run.index.name, run.source, sync.intake.present)
    unmet = yield from inventory.documents(run.index.name, "doc_key", unmet_keys)
    gone = [row for row in unmet if paths is None or _is_under(row.file, paths)]
    gone = [row for row in gone if not _is_under(row.file, sync.intake.unreadable_files)]
    ids = sorted({row.doc_id for row in gone})
    run.report.gone += ids
    if not (prune and ids):
        return
    if not force:
        _check_plausible(sync, len(ids), stored - (0 if run.dry_run else sync.added))
    if not run.dry_run:
        yield from sync.delete(row.revision for row in gone)
    run.report.removed += len(ids)
    for doc_id in ids:
        sync.note(doc_id, "remove")


def _is_under(file: str | None, paths: Collection[str]) -> bool:
    if file is None or not paths:
        return False
    return "" in paths or file in paths or any(str(folder) in paths for folder in PurePosixPath(file).parents)


def _check_plausible(sync: Sync, gone: int, before: int) -> None:
    if not sync.intake.found_any:
        doubt = "no documents were found"
    elif before > _SMALL_SOURCE and gone > before / 2:
        doubt = "that is over half of them"
    else:
        return
    raise ConflictError(
        f"Refusing to prune {gone} of the {before} documents in source {sync.run.source!r}: {doubt}. "
        "Nothing was removed. Check the path, or add --force (force=True)."
    )


def remove(name: str, ids: Iterable[str], source: str | None) -> Flow[int]:
    wanted = yield from compute(lambda: {ids} if isinstance(ids, str) else set(map(str, ids)))
    index = yield from catalog.require(name)
    yield from refresh(name)
    sources_of: dict[str, set[str]] = defaultdict(set)
    for row in (yield from inventory.documents(name, "doc_id", wanted)):
        if source in (None, row.source):
            sources_of[row.doc_id].add(row.source)
    keys_by_source = defaultdict(list)
    for doc_id, sources in sources_of.items():
        require_one_source(doc_id, sources)
        (owner,) = sources
        keys_by_source[owner].append(doc_key(owner, doc_id))
    state = yield from open_state(name)
    for owner, keys in keys_by_source.items():
        lock = Lock(state, owner)
        yield from lock.around(_remove_keys(Sync(Run(index, owner, lock, IngestReport())), keys))
    return len(sources_of)


def _remove_keys(sync: Sync, keys: list[str]) -> Flow[None]:
    # Looked up again under the lock: the run before may have written another revision.
    yield from refresh(sync.run.index.name)
    rows = yield from inventory.documents(sync.run.index.name, "doc_key", keys)
    yield from sync.delete(row.revision for row in rows)
