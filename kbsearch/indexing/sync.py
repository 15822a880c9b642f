"""Bring one source in step with its documents: take a batch, find its changes, and hand them to a sink.

A changed document's new revision is written before the old one is deleted. So it never leaves search, and
wherever a run stops, the next one finds what is left to do.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeAlias

from kbsearch.engine.replication import Primary
from kbsearch.engine.steps import Flow, compute
from kbsearch.indexing import inventory
from kbsearch.indexing.diff import Diff
from kbsearch.indexing.edits import Edit, Fate, Outcome
from kbsearch.indexing.heads import read_heads
from kbsearch.indexing.intake import Batch, Intake
from kbsearch.indexing.inventory import Revisions
from kbsearch.indexing.sinks import Sink
from kbsearch.models.reports import IngestReport
from kbsearch.reading.entries import Entry, Item, Unreadable

# Makes a sink that hands its outcomes to the given function.
SinkMaker: TypeAlias = Callable[[Callable[[Outcome], None]], Sink]


class Sync:
    def __init__(
        self,
        source: str,
        primary: Primary | None,
        diff: Diff,
        sink: SinkMaker,
        report: IngestReport,
        *,
        heads_in: str | None = None,
    ) -> None:
        """There is no `primary` in a dry run on a knowledge base that does not exist yet.

        `heads_in` names the state index if the index was not refreshed. The heads then tell what a search cannot.
        """
        self.source, self.primary, self.report = source, primary, report
        self.sink = sink(self._account)
        self.intake = Intake(source, report)
        # How many of the documents that it met were in the index before.
        self.met_again = 0
        self._diff, self._heads_in = diff, heads_in

    def run(self, items: Iterable[Item], may_replace: Callable[[str | None], bool]) -> Flow[None]:
        """`may_replace` tells whether a row may take the place of one that came from the given file."""
        items, batch = iter(items), Batch()
        try:
            while not batch.is_last:
                batch = yield from compute(lambda: self.intake.take(items))
                stored = yield from self._drop_unchanged(batch)
                yield from self._refuse_clashes(batch, stored, may_replace)
                yield from self.sink.send(self._worth_sending(self._diff.edits(batch.items, stored)))
                if batch.is_due or batch.is_last:
                    yield from self.sink.finish()
        finally:
            self._diff.close()
            yield from self.sink.close()
        if batch.error:
            raise batch.error

    def unchanged_among(self, entries: Mapping[str, Entry]) -> Flow[set[str]]:
        """The keys of those that the index has as they are."""
        return (yield from self._look_up(entries))[1]

    def _look_up(self, items: Mapping[str, Entry | Unreadable]) -> Flow[tuple[dict[str, Revisions], set[str]]]:
        """What the index has of these, and the keys of those that have not changed."""
        stored = (yield from inventory.revisions_by_document(self.primary, items)) if self.primary and items else {}
        return stored, {key for key, held in stored.items() if self._diff.is_unchanged(items[key], held)}

    def _drop_unchanged(self, batch: Batch) -> Flow[dict[str, Revisions]]:
        """Returns what the index has of the batch."""
        stored, same = yield from self._look_up(batch.items)
        self.met_again += len(stored)
        if self._heads_in:
            for key, head in (yield from read_heads(self._heads_in, same)).items():
                if any(claim.revision not in stored[key] for claim in head.claims.values()):
                    same.remove(key)
        self.report.unchanged += len(same)
        batch.items = {key: item for key, item in batch.items.items() if key not in same}
        return stored

    def _refuse_clashes(
        self, batch: Batch, stored: dict[str, Revisions], may_replace: Callable[[str | None], bool]
    ) -> Flow[None]:
        """A file's id is its path, but rows bring ids of their own, and two files may well use the same."""
        rows = {key: item for key, item in batch.items.items() if key in stored and item.file not in (None, item.id)}
        for old in (yield from inventory.documents(self.primary, "doc_key", rows)) if self.primary else ():
            if not may_replace(old.file):
                row = rows[key := old.revision.doc_key]
                reason = f"The source has this id from {old.file or 'a Document'}. Give {row.file} its own --source."
                batch.items[key] = Unreadable(row.id, reason)

    def _worth_sending(self, edits: Iterator[Edit]) -> Iterator[Edit]:
        for edit in edits:
            could_matter = edit.stored or self._heads_in or edit.version
            if edit.missing:
                self.intake.note(edit.doc_id, edit.missing)
            if edit.left_out:
                self.intake.leave_out(edit.left_out)
            if edit.failure and not (could_matter and edit.failure.metadata_terms is not None):
                self.intake.fail(edit.failure)
            elif could_matter or edit.revision:
                yield edit

    def _account(self, outcome: Outcome) -> None:
        if outcome.failure:
            self.intake.fail(outcome.failure)
        elif outcome.fate is Fate.DONE:
            self.report.added += (action := outcome.edit.action) == "add"
            self.report.updated += action == "update"
            self.report.removed += action == "remove"
        else:
            self.report.superseded += 1
