"""Compare documents with what the index holds, and say what must change. Nothing here reads or writes the index."""

from collections.abc import Iterator, Mapping

from kbsearch.indexing.edits import Edit
from kbsearch.indexing.inventory import Revisions, whole
from kbsearch.indexing.workers import Workers
from kbsearch.reading.entries import Entry, LeftOut, Unreadable
from kbsearch.reading.parser import Parsed, Parser


class Diff:
    def __init__(self, source: str, chunk_size: int) -> None:
        self._parser = Parser(source, chunk_size)
        self._workers = Workers(self._parser.parse)

    def is_unchanged(self, item: Entry | Unreadable, held: Revisions) -> bool:
        """Whether the index has this very version whole, and nothing that a run which was cut short left over."""
        if isinstance(item, Unreadable) or len(held) != 1:
            return False
        return any(revision.fingerprint == self._parser.fingerprint(item) for revision in whole(held))

    def edits(self, items: Mapping[str, Entry | Unreadable], stored: Mapping[str, Revisions]) -> Iterator[Edit]:
        """Both are by document key. Documents are parsed only as the edits are drawn."""
        parsed = self._workers.map([item for item in items.values() if isinstance(item, Entry)])
        for key, item in items.items():
            yield edit_for(key, item, next(parsed) if isinstance(item, Entry) else item, stored.get(key, {}))

    def close(self) -> None:
        self._workers.close()


def edit_for(key: str, item: Entry | Unreadable, read: Parsed | LeftOut | Unreadable, stored: Revisions | None) -> Edit:
    if isinstance(read, LeftOut):
        return Edit(item.id, key, stored, left_out=read)
    if isinstance(read, Unreadable):
        return Edit(item.id, key, stored, item.version, failure=read)
    return Edit(item.id, key, stored, item.version, *read)
