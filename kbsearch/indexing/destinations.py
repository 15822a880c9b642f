"""All that differs between an ingest and its dry run."""

from dataclasses import dataclass
from typing import Protocol

from kbsearch import catalog
from kbsearch.embedding.vectorizer import Vectorizer
from kbsearch.engine.replication import primary_of
from kbsearch.engine.steps import Flow
from kbsearch.indexing.diff import Diff
from kbsearch.indexing.lock import Lock
from kbsearch.indexing.origins import Origin
from kbsearch.indexing.sinks import DrySink, IndexSink
from kbsearch.indexing.sources import ReadingOptions, remember
from kbsearch.indexing.state import open_state, state_of
from kbsearch.indexing.sync import Sync
from kbsearch.models.reports import IngestReport
from kbsearch.models.settings import DEFAULT_CHUNK_SIZE
from kbsearch.progress import OnProgress


class Destination(Protocol):
    def alone_in(self, source: str, flow: Flow[None]) -> Flow[None]:
        """Run the flow while no other run writes to the source."""

    def remember(self, source: str, origins: list[Origin], reading: ReadingOptions) -> Flow[None]:
        """Keep where and how the source is read, for later runs."""

    def open(self, source: str, report: IngestReport) -> Flow[Sync]:
        """A sync of the source, which adds to the report."""


@dataclass(frozen=True)
class Live:
    name: str
    vectorizer: Vectorizer
    progress: OnProgress

    def alone_in(self, source: str, flow: Flow[None]) -> Flow[None]:
        yield from catalog.create(self.name, {}, self.vectorizer)
        yield from Lock((yield from open_state(self.name)), source, self.progress).around(flow)

    def remember(self, source: str, origins: list[Origin], reading: ReadingOptions) -> Flow[None]:
        return remember(state_of(self.name), source, origins, reading)

    def open(self, source: str, report: IngestReport) -> Flow[Sync]:
        # Looked up under the lock, since a rebuild may have ended while this run waited.
        index, primary = (yield from catalog.require(self.name)), (yield from primary_of(self.name))
        if self.vectorizer.given and not index.settings.vectors and not report.sources:
            report.notes.append(
                f"{self.name!r} has no vectors, so the embedder was not used. `rebuild` with it adds them."
            )
        yield from primary.refresh()  # A run that was killed may have left writes unseen.
        sink = IndexSink(index, primary, self.vectorizer)
        return Sync(source, primary, Diff(source, index.settings.chunk_size), sink, report)


@dataclass(frozen=True)
class Rehearsal:
    name: str

    def alone_in(self, source: str, flow: Flow[None]) -> Flow[None]:
        return flow

    def remember(self, source: str, origins: list[Origin], reading: ReadingOptions) -> Flow[None]:
        yield from ()

    def open(self, source: str, report: IngestReport) -> Flow[Sync]:
        index = yield from catalog.find(self.name)
        primary = (yield from primary_of(self.name)) if index else None
        diff = Diff(source, index.settings.chunk_size if index else DEFAULT_CHUNK_SIZE)
        return Sync(source, primary, diff, DrySink(source, report.plan), report)
