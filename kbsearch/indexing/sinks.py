"""Where edits go: into the index, or in a dry run only into the report."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

from kbsearch.catalog import Target
from kbsearch.embedding.vectorizer import Vectorizer
from kbsearch.engine.replication import Primary
from kbsearch.engine.steps import Flow, compute
from kbsearch.indexing import bulk, inventory
from kbsearch.indexing.commit import commit
from kbsearch.indexing.completing import RECORDS_A_ROUND, completed
from kbsearch.indexing.edits import Edit, Fate, Outcome
from kbsearch.indexing.heads import read_heads
from kbsearch.indexing.run_start import RunStart
from kbsearch.indexing.traffic import has_saves
from kbsearch.models.reports import Change

_EDITS_A_COMMIT = 1000
# About what a record takes beside its text.
_BYTES_A_RECORD = 1000
# While an app is saving, a sync sends one such group at a time, so that no save queues behind a long request.
_SMALL_GROUP_BYTES = 64 * 2**10


class Sink(Protocol):
    def send(self, edits: Iterable[Edit]) -> Flow[None]:
        """Begin to carry these out. They are drawn in blocking work, since drawing them parses documents."""

    def finish(self) -> Flow[None]:
        """End the edits that were sent, and hand over their outcomes."""

    def close(self) -> Flow[None]:
        """Leave nothing under way, however the run ended."""


@dataclass
class IndexSink:
    target: Target
    vectorizer: Vectorizer
    on_outcome: Callable[[Outcome], None]
    # Whether changes are visible once they are finished.
    waits: bool = True
    began: RunStart | None = None
    by_sync: bool = False

    def __post_init__(self) -> None:
        self._in_flight = bulk.InFlight(self._account)
        self._group: list[Edit] = []
        self._bytes = self._records = 0
        self._has_changes = False
        self._most_bytes = _SMALL_GROUP_BYTES if self.began else bulk.BATCH_BYTES

    def send(self, edits: Iterable[Edit]) -> Flow[None]:
        edits = iter(edits)
        while (yield from compute(lambda: self._fill(edits))):
            yield from self._in_flight.start(self._commit((yield from self._take_group())))
            gives_way = self.began and (yield from has_saves(self.target))
            self._in_flight.at_once = 1 if gives_way else bulk.IN_FLIGHT
            self._most_bytes = _SMALL_GROUP_BYTES if gives_way else bulk.BATCH_BYTES

    def finish(self) -> Flow[None]:
        yield from self._in_flight.finish(self._commit((yield from self._take_group())))
        if self.waits and self._has_changes:
            yield from (yield from self.target.primary()).publish()
            self._has_changes = False

    def close(self) -> Flow[None]:
        return self._in_flight.abandon()

    def _fill(self, edits: Iterator[Edit]) -> bool:
        """Returns whether the group is full. It is meant to fit in one bulk request."""
        most_records = 4 * RECORDS_A_ROUND if self.target.index.settings.vectors else bulk.BATCH_ACTIONS
        for edit in edits:
            self._group.append(edit)
            self._records += len(edit.records)
            self._bytes += sum(len(record["text"]) + _BYTES_A_RECORD for record in edit.records)
            if self._bytes > self._most_bytes or self._records >= most_records or len(self._group) >= _EDITS_A_COMMIT:
                return True
        return False

    def _take_group(self) -> Flow[list[Edit]]:
        """Embedding comes before the claims, so that no other writer has to wait for it."""
        group, self._group, self._bytes, self._records = self._group, [], 0, 0
        index = self.target.index
        if not (index.settings.vectors or index.settings.sortable):
            return group
        given = [record for edit in group for record in edit.records]
        records, failures = yield from completed(given, index, self.vectorizer, reuse=self.waits)
        remaining = iter(records)
        group = [replace(edit, records=[next(remaining) for _ in edit.records]) for edit in group]
        return [edit.failed(failures[edit.doc_key]) if edit.doc_key in failures else edit for edit in group]

    def _commit(self, edits: list[Edit]) -> Flow[list[Outcome]]:
        passed_over: list[Outcome] = []
        if self.began:
            edits, passed_over = yield from self.began.screen(edits)
        done = (yield from commit(self.target, edits, by_sync=self.by_sync, waits=self.waits)) if edits else []
        return passed_over + done

    def _account(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            self._has_changes |= outcome.fate is not Fate.OUTRANKED
            self.on_outcome(outcome)


@dataclass(frozen=True)
class DrySink:
    primary: Primary | None
    state: str
    source: str
    plan: list[Change]
    on_outcome: Callable[[Outcome], None]

    def send(self, edits: Iterable[Edit]) -> Flow[None]:
        light = yield from compute(lambda: [replace(edit, records=()) for edit in edits])
        heads = yield from read_heads(self.state, [edit.doc_key for edit in light if edit.version])
        for edit in light:
            fate = Fate.DONE
            if edit.doc_key in heads and heads[edit.doc_key].outranks(edit.version):
                fate = Fate.OUTRANKED
            elif edit.failure:
                terms = (yield from inventory.metadata_terms(self.primary, edit.stored or ())) if self.primary else {}
                fate = Fate.WITHDRAWN if terms and not edit.still_right(terms) else Fate.FAILED
            if fate in (Fate.DONE, Fate.WITHDRAWN):
                self.plan.append(Change(doc_id=edit.doc_id, source=self.source, action=edit.action))
            self.on_outcome(Outcome(edit, fate))

    def finish(self) -> Flow[None]:
        yield from ()

    def close(self) -> Flow[None]:
        yield from ()
