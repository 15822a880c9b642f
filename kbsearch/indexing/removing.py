"""Remove documents by id or by filter, with no lock."""

from collections import defaultdict
from collections.abc import Iterable

from kbsearch import catalog
from kbsearch.catalog import IndexTracker, Target
from kbsearch.engine.steps import Flow, compute
from kbsearch.errors import InputError, UnavailableError
from kbsearch.indexing import inventory
from kbsearch.indexing.edits import Edit, Fate, Outcome
from kbsearch.indexing.fence import across_rebuilds
from kbsearch.indexing.inventory import Revisions
from kbsearch.indexing.run_start import RunStart
from kbsearch.indexing.sinks import IndexSink
from kbsearch.query.dsl import Query, all_of
from kbsearch.query.filters import SOURCE, Filters, filter_clauses
from kbsearch.schema.names import DEFAULT_SOURCE, check_source
from kbsearch.schema.records import doc_key, require_one_source
from kbsearch.schema.values import as_list, as_text
from kbsearch.schema.versions import Version, version_of

_ROUNDS = 10


def remove(
    tracker: IndexTracker, ids: object, filters: Filters | None, source: str | None, version: object
) -> Flow[int]:
    if (ids is None) == (filters is None):
        raise InputError("Give either the ids of the documents to remove, or filters that they match.")
    if source is not None:
        check_source(source)
    removal = _Removal(tracker, version_of(version, is_removal=True))
    if filters is None:
        wanted = yield from compute(lambda: set(map(as_text, as_list(ids))))
        yield from across_rebuilds(tracker, lambda at: removal.by_id(at, wanted, source))
    else:
        if not (clauses := filter_clauses(filters)):
            raise InputError("An empty filter would remove everything. Give one, or use `drop`.")
        query = all_of(clauses + filter_clauses(None if source is None else {SOURCE: source}))
        yield from across_rebuilds(tracker, lambda at: removal.by_filter(at, query))
    return len(removal.removed)


def removals(rows: Iterable[inventory.StoredDocument], version: Version | None = None) -> list[Edit]:
    """An edit for each document among these revisions."""
    stored: dict[tuple[str, str], Revisions] = defaultdict(dict)
    for row in rows:
        stored[row.doc_id, row.revision.doc_key][row.revision] = row.revision.chunk_count
    return [Edit(doc_id, key, held, version) for (doc_id, key), held in stored.items()]


class _Removal:
    def __init__(self, tracker: IndexTracker, version: Version | None) -> None:
        self._tracker, self._version = tracker, version
        self.removed: set[str] = set()

    def by_id(self, target: Target, ids: set[str], source: str | None) -> Flow[None]:
        yield from (primary := (yield from target.primary())).refresh()
        if source is None:
            rows = yield from inventory.documents(primary, "doc_id", ids)
        else:
            rows = yield from inventory.documents(primary, "doc_key", [doc_key(source, doc_id) for doc_id in ids])
        sources_of: dict[str, set[str]] = defaultdict(set)
        for row in rows:
            sources_of[row.doc_id].add(row.source)
            require_one_source(row.doc_id, sources_of[row.doc_id])
        edits = removals(rows, self._version)
        # An id that is not there is marked as removed too, since its save may yet arrive.
        if absent := ids - sources_of.keys():
            for owner in [source] if source else (yield from self._likely_sources(min(absent))):
                edits += [Edit(doc_id, doc_key(owner, doc_id), {}, self._version) for doc_id in absent]
        yield from self._carry_out(target, edits, None)

    def by_filter(self, target: Target, query: Query) -> Flow[None]:
        """A document that is written meanwhile may no longer match, so it is left for the next round."""
        primary = yield from target.primary()
        for _ in range(_ROUNDS):
            began = yield from RunStart.now(target.state)
            yield from primary.refresh()
            keys = yield from inventory.keys_matching(primary, query)
            edits = removals((yield from inventory.documents(primary, "doc_key", keys)), self._version)
            if Fate.OVERTAKEN not in (yield from self._carry_out(target, edits, began)):
                return
        raise UnavailableError("Other writers kept saving documents that match. Stop them, and remove again.")

    def _likely_sources(self, doc_id: str) -> Flow[set[str]]:
        sources = (yield from catalog.describe(self._tracker.name)).sources.keys()
        if len(sources) <= 1:
            return {*sources, DEFAULT_SOURCE}
        if self._version:
            raise InputError(f"No source has {doc_id!r}, so there is nowhere to keep its version. Name the source.")
        return set()

    def _carry_out(self, target: Target, edits: list[Edit], began: RunStart | None) -> Flow[set[Fate]]:
        fates = set()

        def count(outcome: Outcome) -> None:
            fates.add(outcome.fate)
            if outcome.fate is Fate.DONE and outcome.edit.stored:
                self.removed.add(outcome.edit.doc_key)

        sink = IndexSink(target, self._tracker.vectorizer, count, began=began)
        try:
            yield from sink.send(edits)
            yield from sink.finish()
        finally:
            yield from sink.close()
        return fates
