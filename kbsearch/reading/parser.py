"""From an entry to the records of its revision."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from kbsearch.reading.chunker import CHUNKER_VERSION
from kbsearch.reading.entries import Entry, LeftOut, Unreadable, reason_for, terms_of
from kbsearch.schema.records import Revision, digest, doc_key, to_records


class Parsed(NamedTuple):
    revision: Revision
    records: list[dict[str, Any]]
    missing: str | None


@dataclass(frozen=True)
class Parser:
    source: str
    chunk_size: int

    def fingerprint(self, entry: Entry) -> str:
        """Changes with whatever would change the records."""
        return digest(entry.digest, entry.file or "", f"{CHUNKER_VERSION}:{self.chunk_size}", size=8)

    def parse(self, entry: Entry) -> Parsed | LeftOut | Unreadable:
        try:
            if isinstance(read := entry.chunks(self.chunk_size), LeftOut):
                return read
            chunks, missing = read
            revision = Revision(doc_key(self.source, entry.id), self.fingerprint(entry), len(chunks))
            return Parsed(revision, to_records(chunks, revision, source=self.source, file=entry.file), missing)
        except Exception as error:  # Parsers raise all sorts, and one bad file must not stop the others.
            metadata = entry.metadata()
            return Unreadable(entry.id, reason_for(error), entry.file, None if metadata is None else terms_of(metadata))
