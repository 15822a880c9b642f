"""Take a source's items in batches, and keep account of what it has."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from kbsearch.models.reports import Failure, IngestReport
from kbsearch.reading.entries import Entry, Item, LeftOut, Unreadable
from kbsearch.schema.records import doc_key

_BATCH_ITEMS = 1000
_BATCH_BYTES = 8 * 2**20
_BATCH_SECONDS = 2.0


@dataclass
class Batch:
    # By document key.
    items: dict[str, Entry | Unreadable] = field(default_factory=dict)
    is_last: bool = False
    # Whether it closed on time, and so its documents have already waited long enough.
    is_due: bool = False
    # What the caller's iterable raised after giving these items.
    error: Exception | None = None


class Intake:
    def __init__(self, source: str, report: IngestReport) -> None:
        self._source = source
        self._report = report
        # The keys of the documents that the source still has, readable or not.
        self.seen: set[str] = set()
        self.unreadable_files: set[str] = set()

    def take(self, items: Iterator[Item]) -> Batch:
        """The next documents. A batch closes on their number, their size or the time that they took to come."""
        batch, size, due_at = Batch(), 0, time.monotonic() + _BATCH_SECONDS
        while len(batch.items) < _BATCH_ITEMS and size <= _BATCH_BYTES and not batch.is_due:
            try:
                item = next(items)
            except Exception as error:
                batch.is_last, batch.error = True, None if isinstance(error, StopIteration) else error
                break
            if isinstance(item, LeftOut):
                self.leave_out(item)
            else:
                self._add(item, batch)
                size += item.size if isinstance(item, Entry) else 0
            batch.is_due = time.monotonic() > due_at
        return batch

    def fail(self, item: Unreadable) -> None:
        shown = _printable(item.shown_as or item.id)
        self._report.failed.append(Failure(doc_id=shown, source=self._source, reason=_printable(item.reason)))
        if item.file is not None:
            self.unreadable_files.add(item.file)

    def note(self, doc_id: str, text: str) -> None:
        self._report.notes.append(_printable(f"{doc_id}: {text}"))

    def leave_out(self, item: LeftOut) -> None:
        self._report.skipped[item.reason] = self._report.skipped.get(item.reason, 0) + 1
        self._report.skipped_files[_printable(item.file)] = item.reason

    def _add(self, item: Entry | Unreadable, batch: Batch) -> None:
        key = doc_key(self._source, item.id)
        if key not in self.seen:
            self.seen.add(key)
            batch.items[key] = item
        elif isinstance(item, Unreadable):
            self.fail(item)
        else:
            where = f" (in {item.file})" if item.file not in (None, item.id) else ""
            self.fail(Unreadable(item.id, f"This id came twice{where}; the first was kept. Make ids unique."))


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
