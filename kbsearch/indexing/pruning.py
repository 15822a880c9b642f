"""Report, and if asked remove, the documents that a source no longer has."""

from collections.abc import Collection
from pathlib import PurePosixPath

from kbsearch.engine.steps import Flow
from kbsearch.errors import ConflictError
from kbsearch.indexing import inventory
from kbsearch.indexing.removing import removals
from kbsearch.indexing.run_start import RunStart
from kbsearch.indexing.sync import Sync
from kbsearch.query.dsl import all_of

# Removing most of a larger source than this is more often a wrong path than a wish.
_SMALL_SOURCE = 10


def handle_gone(sync: Sync, paths: Collection[str] | None, began: RunStart, *, prune: bool, force: bool) -> Flow[None]:
    """Look at what the index has under these paths and the sync did not meet. None is the whole source."""
    if sync.primary is None or paths == set():
        return
    of_source = all_of([{"term": {"source": sync.source}}])
    unmet_keys = yield from inventory.keys_matching(sync.primary, of_source, besides=sync.intake.seen)
    unmet_keys -= yield from began.written_since(unmet_keys)
    unmet = yield from inventory.documents(sync.primary, "doc_key", unmet_keys)
    gone = [row for row in unmet if paths is None or is_under(row.file, paths)]
    gone = [row for row in gone if not is_under(row.file, sync.intake.unreadable_files)]
    ids = sorted({row.doc_id for row in gone})
    sync.report.gone += ids
    if not (prune and ids):
        return
    if not force:
        _check_plausible(sync, len(ids), sync.met_again + len(unmet_keys))
    try:
        yield from sync.sink.send(removals(gone))
        yield from sync.sink.finish()
    finally:
        yield from sync.sink.close()


def is_under(file: str | None, paths: Collection[str]) -> bool:
    """The path "" is the source's whole folder."""
    if file is None or not paths:
        return False
    return "" in paths or file in paths or any(str(folder) in paths for folder in PurePosixPath(file).parents)


def _check_plausible(sync: Sync, gone: int, before: int) -> None:
    if not sync.intake.seen:
        doubt = "no documents were found"
    elif before > _SMALL_SOURCE and gone > before / 2:
        doubt = "that is over half of them"
    else:
        return
    raise ConflictError(
        f"Refusing to prune {gone} of the {before} documents in source {sync.source!r}: {doubt}. "
        "Nothing was pruned. Check the path, or add --force (force=True)."
    )
