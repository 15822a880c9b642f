"""Remove documents by id."""

from collections import defaultdict
from collections.abc import Iterable

from kbsearch import catalog
from kbsearch.engine.replication import primary_of
from kbsearch.engine.steps import Flow, compute
from kbsearch.indexing import inventory
from kbsearch.indexing.bulk import delete_revisions
from kbsearch.indexing.lock import Lock
from kbsearch.indexing.state import open_state
from kbsearch.schema.names import check_source
from kbsearch.schema.records import doc_key, require_one_source
from kbsearch.schema.values import as_list, as_text


def remove(name: str, ids: Iterable[str], source: str | None) -> Flow[int]:
    if source is not None:
        check_source(source)
    wanted = yield from compute(lambda: set(map(as_text, as_list(ids))))
    yield from catalog.require(name)
    primary = yield from primary_of(name)
    yield from primary.refresh()
    sources_of: dict[str, set[str]] = defaultdict(set)
    for row in (yield from inventory.documents(primary, "doc_id", wanted)):
        if source in (None, row.source):
            sources_of[row.doc_id].add(row.source)
    keys_by_source = defaultdict(list)
    for doc_id, sources in sources_of.items():
        require_one_source(doc_id, sources)
        (owner,) = sources
        keys_by_source[owner].append(doc_key(owner, doc_id))
    state = yield from open_state(name)
    for owner, keys in keys_by_source.items():
        yield from Lock(state, owner).around(_remove_keys(name, keys))
    return len(sources_of)


def _remove_keys(name: str, keys: list[str]) -> Flow[None]:
    # Looked up again under the lock: the run before may have written another revision, or swapped the index.
    index, primary = (yield from catalog.require(name)), (yield from primary_of(name))
    yield from primary.refresh()
    rows = yield from inventory.documents(primary, "doc_key", keys)
    yield from delete_revisions(index, [row.revision for row in rows])
    yield from primary.publish()
