"""Compare documents with what the index holds, and say what must change. Nothing here reads or writes the index."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

from kbsearch.indexing.inventory import Revisions
from kbsearch.indexing.workers import Workers
from kbsearch.reading.entries import Entry, LeftOut, Unreadable
from kbsearch.reading.parser import Parsed, Parser
from kbsearch.schema.records import Revision


class Keep(NamedTuple):
    """The index has this very version whole. Any other is left over from a run that was cut short."""

    others: list[Revision]


class Write(NamedTuple):
    doc_id: str
    parsed: Parsed
    stored: Revisions


class Hide(NamedTuple):
    """The page itself asks to stay out of search."""

    page: LeftOut
    stored: Revisions


class Fail(NamedTuple):
    document: Unreadable
    stored: Revisions


Change: TypeAlias = Keep | Write | Hide | Fail


class Diff:
    def __init__(self, source: str, chunk_size: int) -> None:
        self._parser = Parser(source, chunk_size)
        self._workers = Workers(self._parser.parse)

    def changes(self, items: Mapping[str, Entry | Unreadable], stored: Mapping[str, Revisions]) -> Iterator[Change]:
        """Both are by document key. Only what differs is parsed, and only as the changes are drawn."""
        differing: dict[str, Entry] = {}
        for key, item in items.items():
            held = stored.get(key, {})
            if isinstance(item, Unreadable):
                yield Fail(item, held)
            elif current := self.current(item, held):
                yield Keep([revision for revision in held if revision != current])
            else:
                differing[key] = item
        for (key, entry), parsed in zip(differing.items(), self._workers.map([*differing.values()]), strict=True):
            held = stored.get(key, {})
            if isinstance(parsed, LeftOut):
                yield Hide(parsed, held)
            elif isinstance(parsed, Unreadable):
                yield Fail(parsed, held)
            else:
                yield Write(entry.id, parsed, held)

    def current(self, entry: Entry, held: Revisions) -> Revision | None:
        """The stored revision that is whole and was made from this very entry."""
        return next((old for old in whole(held) if old.fingerprint == self._parser.fingerprint(entry)), None)

    def close(self) -> None:
        self._workers.close()


def whole(held: Revisions) -> list[Revision]:
    return [revision for revision, count in held.items() if count == revision.chunk_count]
