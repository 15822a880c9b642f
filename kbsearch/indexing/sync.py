"""Bring one source in step with its documents: take a batch, find its changes, and hand them to a sink.

A changed document's new revision is written and made visible before the old one is deleted. So it
never leaves search, and wherever a run stops, the next one finds what is left to do.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from kbsearch.engine.replication import Primary
from kbsearch.engine.steps import Flow, compute
from kbsearch.indexing import inventory
from kbsearch.indexing.diff import Change, Diff, Fail, Hide, Keep, Write, whole
from kbsearch.indexing.embedding import Record
from kbsearch.indexing.intake import Batch, Intake
from kbsearch.indexing.inventory import Revisions
from kbsearch.indexing.sinks import Sink
from kbsearch.models.reports import IngestReport
from kbsearch.reading.entries import Entry, Item, MetadataTerms, Unreadable
from kbsearch.schema.records import Revision

# Old revisions stay searchable until this many have been replaced, or the run ends.
_REPLACED_BEFORE_CLEANUP = 2000
# Each written document is remembered until its outcome is known.
_MAX_UNSETTLED = 10_000


class _Written(NamedTuple):
    doc_id: str
    revision: Revision
    stored: Revisions
    metadata_terms: MetadataTerms | None


class Sync:
    def __init__(self, source: str, primary: Primary | None, diff: Diff, sink: Sink, report: IngestReport) -> None:
        """There is no `primary` in a dry run on a knowledge base that does not exist yet."""
        self.source, self.primary, self.sink, self.report = source, primary, sink, report
        self.intake = Intake(source, report)
        # How many of the documents that it met were in the index before.
        self.met_again = 0
        self._diff = diff
        self._written: list[_Written] = []
        self._failed: list[Fail] = []
        self._obsolete: list[Revision] = []
        self._replaced = 0

    def run(self, items: Iterable[Item], may_replace: Callable[[str | None], bool]) -> Flow[None]:
        """`may_replace` tells whether a row may take the place of one that came from the given file."""
        items, batch = iter(items), Batch()
        try:
            while not batch.is_last:
                batch = yield from compute(lambda: self.intake.take(items))
                stored = yield from self._stored(batch, may_replace)
                yield from self.sink.write(self._records(self._diff.changes(batch.items, stored)))
                is_full = self._replaced >= _REPLACED_BEFORE_CLEANUP or len(self._written) >= _MAX_UNSETTLED
                if is_full or batch.is_due or batch.is_last:
                    yield from self._settle()
                if batch.is_due or batch.is_last:
                    yield from self.sink.publish()
        finally:
            self._diff.close()
            yield from self.sink.close()
        if batch.error:
            raise batch.error

    def _stored(self, batch: Batch, may_replace: Callable[[str | None], bool]) -> Flow[dict[str, Revisions]]:
        if not (self.primary and batch.items):
            return {}
        stored = yield from inventory.revisions_by_document(self.primary, batch.items)
        self.met_again += len(stored)
        # A file's id is its path, but rows bring ids of their own, and two files may well use the same.
        rows = {
            key: item
            for key, item in batch.items.items()
            if key in stored
            and item.file not in (None, item.id)
            and not (isinstance(item, Entry) and self._diff.current(item, stored[key]))
        }
        for old in (yield from inventory.documents(self.primary, "doc_key", rows)):
            if not may_replace(old.file):
                row = rows[key := old.revision.doc_key]
                reason = f"The source has this id from {old.file or 'a Document'}. Give {row.file} its own --source."
                batch.items[key], stored[key] = Unreadable(row.id, reason), {}
        return stored

    def _records(self, changes: Iterator[Change]) -> Iterator[Record]:
        """The records to write. The other changes are kept until the writes have been settled."""
        for change in changes:
            match change:
                case Keep(others):
                    self.report.unchanged += 1
                    self._obsolete += others
                case Write(doc_id, parsed, stored):
                    yield from zip(parsed.revision.record_ids(), parsed.records, strict=True)
                    terms = parsed.metadata_terms() if stored else None
                    self._written.append(_Written(doc_id, parsed.revision, stored, terms))
                    self._replaced += bool(stored)
                case Hide(page, stored):
                    self.intake.leave_out(page)
                    if stored:
                        self._obsolete += stored
                        self.report.removed += 1
                        self.sink.note(page.file, "remove")
                case Fail():
                    self._failed.append(change)

    def _settle(self) -> Flow[None]:
        """Learn what became of each write. Then delete the old revision, or a new one that failed."""
        refused = yield from self.sink.flush()
        for doc_id, revision, stored, terms in self._written:
            others = {old: count for old, count in stored.items() if old != revision}
            if reason := refused.get(revision.doc_key):
                self._failed.append(Fail(Unreadable(doc_id, reason, metadata_terms=terms), others))
                self._obsolete.append(revision)
                continue
            is_new = not whole(stored)
            self._obsolete += others
            self.report.added += is_new
            self.report.updated += not is_new
            self.sink.note(doc_id, "add" if is_new else "update")
        yield from self._settle_failures()
        yield from self.sink.delete(self._obsolete)
        self._written, self._failed, self._obsolete, self._replaced = [], [], [], 0

    def _settle_failures(self) -> Flow[None]:
        """A failed document keeps its old version, unless that has other metadata and so perhaps other readers."""
        in_doubt = [old for failed, stored in self._failed if failed.metadata_terms is not None for old in stored]
        old_terms = (yield from inventory.metadata_terms(self.primary, in_doubt)) if self.primary else {}
        for failed, stored in self._failed:
            if outdated := [old for old in stored if old in old_terms and old_terms[old] != failed.metadata_terms]:
                self._obsolete += outdated
                self.sink.note(failed.id, "remove")
                failed = replace(
                    failed, reason=f"{failed.reason} Its metadata changed, so it is out of search till then."
                )
            self.intake.fail(failed)
