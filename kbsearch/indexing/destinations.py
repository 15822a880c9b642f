"""All that differs between a sync, an ingest of a few documents, and a dry run."""

from dataclasses import dataclass
from functools import partial
from typing import Protocol

from kbsearch import catalog
from kbsearch.catalog import IndexTracker, Target
from kbsearch.engine.replication import primary_of
from kbsearch.engine.steps import Flow, Json
from kbsearch.indexing import fence
from kbsearch.indexing.diff import Diff
from kbsearch.indexing.lock import Lock
from kbsearch.indexing.origins import Origin
from kbsearch.indexing.run_start import RunStart
from kbsearch.indexing.sinks import DrySink, IndexSink
from kbsearch.indexing.sources import ReadingOptions, remember
from kbsearch.indexing.state import state_of
from kbsearch.indexing.sync import Sync
from kbsearch.models.reports import IngestReport
from kbsearch.models.settings import DEFAULT_CHUNK_SIZE
from kbsearch.progress import OnProgress


class Destination(Protocol):
    def alone_in(self, source: str, flow: Flow[None]) -> Flow[None]:
        """Run the flow while no other sync writes to the source."""

    def remember(self, source: str, origins: list[Origin], reading: ReadingOptions) -> Flow[None]:
        """Keep where and how the source is read, for later runs."""

    def store(self, name: str, record: Json) -> Flow[None]:
        """Keep a record that belongs to the source alone."""

    def open(self, source: str, report: IngestReport) -> Flow[Sync]:
        """A sync of the source, which adds to the report."""


@dataclass(frozen=True)
class LiveIndex:
    tracker: IndexTracker
    began: RunStart
    progress: OnProgress

    def alone_in(self, source: str, flow: Flow[None]) -> Flow[None]:
        yield from self.tracker.target(creates=True, max_age=0)
        yield from Lock(state_of(self.tracker.name), source, self.progress).around(flow)

    def remember(self, source: str, origins: list[Origin], reading: ReadingOptions) -> Flow[None]:
        return remember(state_of(self.tracker.name), source, origins, reading)

    def store(self, name: str, record: Json) -> Flow[None]:
        return state_of(self.tracker.name).update(name, lambda stored: stored.update(record))

    def open(self, source: str, report: IngestReport) -> Flow[Sync]:
        # Looked up under the lock, since a rebuild may have ended, or died, while this run waited.
        yield from fence.take_down(self.tracker.name)
        target = yield from self.tracker.target(max_age=0)
        yield from (yield from target.primary()).refresh()
        return (yield from sync_into(target, self.tracker, source, report, self.began))


def sync_into(
    target: Target, tracker: IndexTracker, source: str, report: IngestReport, began: RunStart | None
) -> Flow[Sync]:
    """With no `began`, it holds no lock and each document is written as a save is."""
    if tracker.vectorizer.given and not target.index.settings.vectors and not report.sources:
        report.notes.append(
            f"{tracker.name!r} has no vectors, so the embedder was not used. `rebuild` with it adds them."
        )
    sink = partial(IndexSink, target, tracker.vectorizer, began=began, by_sync=began is not None)
    diff = Diff(source, target.index.settings.chunk_size)
    return Sync(source, (yield from target.primary()), diff, sink, report, heads_in=None if began else target.state)


@dataclass(frozen=True)
class DryRun:
    name: str

    def alone_in(self, source: str, flow: Flow[None]) -> Flow[None]:
        return flow

    def remember(self, source: str, origins: list[Origin], reading: ReadingOptions) -> Flow[None]:
        yield from ()

    def store(self, name: str, record: Json) -> Flow[None]:
        yield from ()

    def open(self, source: str, report: IngestReport) -> Flow[Sync]:
        index = yield from catalog.find(self.name)
        primary = (yield from primary_of(self.name)) if index else None
        diff = Diff(source, index.settings.chunk_size if index else DEFAULT_CHUNK_SIZE)
        sink = partial(DrySink, primary, state_of(self.name).index, source, report.plan)
        return Sync(source, primary, diff, sink, report)
