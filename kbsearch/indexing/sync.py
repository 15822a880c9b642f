"""Bring one source in step with its documents.

A changed document's new revision is written and made visible before the old one is deleted. So it
never leaves search, and wherever a run stops, the next one finds what is left to do.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from kbsearch.catalog import Index
from kbsearch.embedding.vectorizer import Vectorizer
from kbsearch.engine.calls import refresh
from kbsearch.engine.steps import Flow, compute
from kbsearch.errors import EngineError
from kbsearch.indexing import inventory
from kbsearch.indexing.bulk import Writer, deleting
from kbsearch.indexing.embedding import Record, send_records
from kbsearch.indexing.intake import Intake
from kbsearch.indexing.lock import Lock
from kbsearch.indexing.workers import Workers
from kbsearch.models.reports import Change, IngestReport
from kbsearch.reading.entries import Entry, Item, LeftOut, Unreadable
from kbsearch.reading.parser import Parser
from kbsearch.schema.records import Revision

# Old revisions stay searchable until this many documents have been replaced, or the run ends.
_REPLACED_BEFORE_CLEANUP = 2000
# Each written document is remembered until its outcome is known.
_MAX_UNSETTLED = 10_000


class _Written(NamedTuple):
    doc_id: str
    revision: Revision
    replaces: list[Revision]
    is_new: bool


@dataclass(frozen=True)
class Run:
    index: Index
    source: str
    lock: Lock
    report: IngestReport
    dry_run: bool = False
    vectorizer: Vectorizer = field(default_factory=Vectorizer)
    # False only in a dry run, which creates nothing.
    index_exists: bool = True


class Sync:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.writer = Writer(run.index, run.lock)
        self.intake = Intake(run.source, run.report)
        self.added = 0
        self._parser = Parser(run.source, run.index.settings.chunk_size)
        self._workers = Workers(self._parser.parse)
        self._has_unseen_writes = False
        self._written: list[_Written] = []
        self._obsolete: list[Revision] = []
        self._replaced = 0

    def write(self, items: Iterable[Item]) -> Flow[None]:
        if not self.run.dry_run:
            yield from refresh(self.run.index.name)  # A run that was killed may have left writes unseen.
        items = iter(items)
        try:
            while (yield from self._write_some(items)):
                if self._replaced >= _REPLACED_BEFORE_CLEANUP or len(self._written) >= _MAX_UNSETTLED:
                    yield from self._settle(last=False)
            yield from self._settle(last=True)
        finally:
            self._workers.close()
            yield from self.writer.abandon()

    def delete(self, revisions: Iterable[Revision]) -> Flow[None]:
        self.writer.failures.clear()
        yield from self.writer.send(deleting(revisions))
        yield from self.writer.flush()
        yield from refresh(self.run.index.name)
        if reasons := list(self.writer.failures.values()):
            raise EngineError(f"Could not delete the old chunks of {len(reasons)} documents. {reasons[0]}")

    def note(self, doc_id: str, action: str) -> None:
        if self.run.dry_run:
            self.run.report.plan.append(Change(doc_id=doc_id, source=self.run.source, action=action))

    def _write_some(self, items: Iterator[Item]) -> Flow[bool]:
        try:
            entries, more = yield from compute(lambda: self.intake.take(items))
        except Exception:  # The caller's iterable failed. What it gave until the last batch is whole.
            yield from self._settle(last=True)
            raise
        if entries:
            stored = {}
            if self.run.index_exists:
                stored = yield from inventory.revisions_by_document(self.run.index.name, entries)
            yield from send_records(self._records(entries, stored), self.writer, self.run.vectorizer)
        if not self.run.dry_run:
            yield from self.run.lock.renew()
        return more

    def _records(self, entries: dict[str, Entry], stored: dict[str, dict[Revision, int]]) -> Iterator[Record]:
        changed = {key: entry for key, entry in entries.items() if not self._keep(entry, stored.get(key, {}))}
        for (key, entry), parsed in zip(changed.items(), self._workers.map([*changed.values()]), strict=True):
            if isinstance(parsed, LeftOut):
                self.intake.present.discard(key)
                self.intake.leave_out(parsed)
            elif isinstance(parsed, Unreadable):
                self.intake.fail(parsed)
            else:
                before = stored.get(key, {})
                if not self.run.dry_run:
                    yield from zip(parsed.revision.record_ids(), parsed.records, strict=True)
                replaces = [old for old in before if old != parsed.revision]
                self._written.append(_Written(entry.id, parsed.revision, replaces, is_new=not _whole(before)))
                self._replaced += bool(before)

    def _keep(self, entry: Entry, stored: dict[Revision, int]) -> bool:
        """If the index has this very version whole, that stays and any other is obsolete."""
        current = next((old for old in _whole(stored) if old.fingerprint == self._parser.fingerprint(entry)), None)
        if current:
            self.run.report.unchanged += 1
            self._obsolete += [revision for revision in stored if revision != current]
        return current is not None

    def _settle(self, *, last: bool) -> Flow[None]:
        """Learn what became of each write. Then delete the old revision, or a new one that failed."""
        yield from self.writer.flush()
        for written in self._written:
            if reason := self.writer.failures.get(written.revision.doc_key):
                self.intake.fail(Unreadable(written.doc_id, reason))
                self._obsolete.append(written.revision)
                continue
            self._obsolete += written.replaces
            self.added += written.is_new
            self.run.report.added += written.is_new
            self.run.report.updated += not written.is_new
            self.note(written.doc_id, "add" if written.is_new else "update")
        self._has_unseen_writes |= bool(self._written)
        if not self.run.dry_run:
            if self._has_unseen_writes and (last or self._obsolete):
                yield from refresh(self.run.index.name)
                self._has_unseen_writes = False
            if self._obsolete:
                yield from self.delete(self._obsolete)
        self._written, self._obsolete, self._replaced = [], [], 0


def _whole(stored: dict[Revision, int]) -> list[Revision]:
    return [revision for revision, count in stored.items() if count == revision.chunk_count]
