"""Bring one source in step with its documents.

A changed document's new revision is written and made visible before the old one is deleted. So it
never leaves search, and wherever a run stops, the next one finds what is left to do.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from kbsearch.catalog import Index
from kbsearch.embedding.vectorizer import Vectorizer
from kbsearch.engine.calls import refresh
from kbsearch.engine.steps import Flow, compute
from kbsearch.errors import EngineError, InputError
from kbsearch.indexing import inventory
from kbsearch.indexing.bulk import Writer, deleting
from kbsearch.indexing.embedding import Record, send_records
from kbsearch.indexing.lock import Lock
from kbsearch.indexing.workers import Workers
from kbsearch.models.reports import Change, Failure, IngestReport
from kbsearch.reading.entries import Entry, Item, LeftOut, Unreadable
from kbsearch.reading.parser import Parser
from kbsearch.schema.records import Revision, doc_key

_LOOKUP_DOCUMENTS = 1000
_LOOKUP_BYTES = 8 * 2**20
# Old revisions stay searchable until this many documents have been replaced, or the run ends.
_REPLACED_BEFORE_CLEANUP = 2000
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
        # The keys of the documents that the source still has, readable or not.
        self.present: set[str] = set()
        self.unreadable_files: set[str] = set()
        self.items_seen = 0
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
            entries, more = yield from compute(lambda: self._next_entries(items))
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

    def _next_entries(self, items: Iterator[Item]) -> tuple[dict[str, Entry], bool]:
        """The next documents by key, and whether more may follow."""
        entries: dict[str, Entry] = {}
        size = count = 0
        for item in islice(items, _LOOKUP_DOCUMENTS):
            count += 1
            if isinstance(item, LeftOut):
                self._skip(item)
                continue
            self.items_seen += 1
            key = doc_key(self.run.source, item.id)
            if isinstance(item, Unreadable):
                self._fail(item.id, item.reason, item.file)
            elif key in self.present:
                where = f" (in {item.file})" if item.file not in (None, item.id) else ""
                self._fail(item.id, f"This id came twice{where}; the first was kept. Make ids unique.", None)
            else:
                entries[key] = item
                size += item.size
            self.present.add(key)
            if size > _LOOKUP_BYTES:
                return entries, True
        return entries, count == _LOOKUP_DOCUMENTS

    def _records(self, entries: dict[str, Entry], stored: dict[str, dict[Revision, int]]) -> Iterator[Record]:
        changed = {key: entry for key, entry in entries.items() if not self._keep(entry, stored.get(key, {}))}
        for (key, entry), parsed in zip(changed.items(), self._workers.map([*changed.values()]), strict=True):
            if isinstance(parsed, LeftOut):
                self.present.discard(key)
                self._skip(parsed)
            elif isinstance(parsed, Unreadable):
                self._fail(parsed.id, parsed.reason, parsed.file)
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
                self._fail(written.doc_id, reason, None)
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

    def _fail(self, doc_id: str, reason: str, file: str | None) -> None:
        printable_id = doc_id.encode(errors="backslashreplace").decode()
        self.run.report.failed.append(Failure(doc_id=printable_id, source=self.run.source, reason=reason))
        if file is not None:
            self.unreadable_files.add(file)

    def _skip(self, item: LeftOut) -> None:
        skipped = self.run.report.skipped
        skipped[item.reason] = skipped.get(item.reason, 0) + 1


def _whole(stored: dict[Revision, int]) -> list[Revision]:
    return [revision for revision, count in stored.items() if count == revision.chunk_count]


def check_source(source: str) -> None:
    if not source.strip() or len(source) > 255 or not source.isprintable():
        raise InputError(f"{source!r} cannot name a source. Use 1 to 255 printable characters.")
