"""Take a source's items in batches, and keep account of what it has."""

from collections.abc import Iterator
from itertools import islice

from kbsearch.models.reports import Failure, IngestReport
from kbsearch.reading.entries import Entry, Item, LeftOut, Unreadable
from kbsearch.schema.records import doc_key

_BATCH_ITEMS = 1000
_BATCH_BYTES = 8 * 2**20


class Intake:
    def __init__(self, source: str, report: IngestReport) -> None:
        self._source = source
        self._report = report
        # The keys of the documents that the source still has, readable or not.
        self.present: set[str] = set()
        self.unreadable_files: set[str] = set()
        self.found_any = False

    def take(self, items: Iterator[Item]) -> tuple[dict[str, Entry], bool]:
        """The next documents by key, and whether more may follow."""
        entries: dict[str, Entry] = {}
        size = count = 0
        for item in islice(items, _BATCH_ITEMS):
            count += 1
            if isinstance(item, LeftOut):
                self.leave_out(item)
                continue
            self.found_any = True
            key = doc_key(self._source, item.id)
            if isinstance(item, Unreadable):
                self.fail(item)
            elif key in self.present:
                where = f" (in {item.file})" if item.file not in (None, item.id) else ""
                self.fail(Unreadable(item.id, f"This id came twice{where}; the first was kept. Make ids unique."))
            else:
                entries[key] = item
                size += item.size
            self.present.add(key)
            if size > _BATCH_BYTES:
                return entries, True
        return entries, count == _BATCH_ITEMS

    def fail(self, item: Unreadable) -> None:
        printable_id = item.id.encode(errors="backslashreplace").decode()
        self._report.failed.append(Failure(doc_id=printable_id, source=self._source, reason=item.reason))
        if item.file is not None:
            self.unreadable_files.add(item.file)

    def leave_out(self, item: LeftOut) -> None:
        self._report.skipped[item.reason] = self._report.skipped.get(item.reason, 0) + 1
