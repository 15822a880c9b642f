"""Where a sync's changes go: into the index, or in a dry run only into the report."""

from collections import deque
from collections.abc import Iterable
from typing import Protocol

from kbsearch.catalog import Index
from kbsearch.embedding.vectorizer import Vectorizer
from kbsearch.engine.replication import Primary
from kbsearch.engine.steps import Flow, compute
from kbsearch.indexing.bulk import Writer, delete_revisions
from kbsearch.indexing.embedding import Record, send_records
from kbsearch.models.reports import Change
from kbsearch.schema.records import Revision


class Sink(Protocol):
    def write(self, records: Iterable[Record]) -> Flow[None]:
        """Begin to write these. They are drawn in blocking work, since drawing them parses documents."""

    def flush(self) -> Flow[dict[str, str]]:
        """End the writes under way. Returns why some failed, by document key."""

    def publish(self) -> Flow[None]:
        """Make what was written visible."""

    def delete(self, revisions: list[Revision]) -> Flow[None]:
        """Delete these, visibly, once what was written is visible."""

    def note(self, doc_id: str, action: str) -> None:
        """Hear what became of a document."""

    def close(self) -> Flow[None]:
        """Leave nothing under way, however the sync ended."""


class IndexSink:
    def __init__(self, index: Index, primary: Primary, vectorizer: Vectorizer) -> None:
        self._writer = Writer(index)
        self._primary = primary
        self._vectorizer = vectorizer
        self._published = 0

    def write(self, records: Iterable[Record]) -> Flow[None]:
        return send_records(records, self._writer, self._vectorizer)

    def flush(self) -> Flow[dict[str, str]]:
        yield from self._writer.flush()
        failures, self._writer.failures = self._writer.failures, {}
        return failures

    def publish(self) -> Flow[None]:
        if self._published < self._writer.batches_sent:
            yield from self._primary.publish()
            self._published = self._writer.batches_sent

    def delete(self, revisions: list[Revision]) -> Flow[None]:
        if revisions:
            yield from self.publish()
            yield from delete_revisions(self._writer.index, revisions)
            yield from self._primary.publish()

    def note(self, doc_id: str, action: str) -> None:
        pass

    def close(self) -> Flow[None]:
        return self._writer.abandon()


class DrySink:
    def __init__(self, source: str, plan: list[Change]) -> None:
        self._source = source
        self._plan = plan

    def write(self, records: Iterable[Record]) -> Flow[None]:
        yield from compute(lambda: deque(records, maxlen=0))

    def flush(self) -> Flow[dict[str, str]]:
        yield from ()
        return {}

    def publish(self) -> Flow[None]:
        yield from ()

    def delete(self, revisions: list[Revision]) -> Flow[None]:
        yield from ()

    def note(self, doc_id: str, action: str) -> None:
        self._plan.append(Change(doc_id=doc_id, source=self._source, action=action))

    def close(self) -> Flow[None]:
        yield from ()
