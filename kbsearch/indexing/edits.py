"""What is to become of one document, and what did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from kbsearch.engine.steps import Json
from kbsearch.indexing.inventory import Revisions, whole
from kbsearch.reading.entries import LeftOut, MetadataTerms, Unreadable
from kbsearch.schema.records import Revision
from kbsearch.schema.versions import Version


@dataclass(frozen=True)
class Edit:
    """It writes a revision, or removes the document if it has neither a revision nor a failure."""

    doc_id: str
    doc_key: str
    # What a search of the index showed, or None if none was made.
    stored: Revisions | None
    version: Version | None = None
    revision: Revision | None = None
    records: Sequence[Json] = field(default=(), repr=False)
    # What could not be read of a document that is written all the same.
    missing: str | None = None
    failure: Unreadable | None = None
    # For a removal that the page itself asks for.
    left_out: LeftOut | None = None
    # If set, the edit was based on a head with these claims, and gives way to any other.
    based_on: frozenset[str] | None = None

    @property
    def action(self) -> str:
        return "remove" if self.failure or not self.revision else "update" if whole(self.stored or {}) else "add"

    def still_right(self, terms: Mapping[Revision, MetadataTerms]) -> set[Revision]:
        """Of some old revisions, those that may stay though this edit failed.

        One with other metadata may not, since it may have other readers.
        """
        return {old for old, held in terms.items() if self.failure and held == self.failure.metadata_terms}

    def failed(self, reason: str) -> "Edit":
        terms = {frozenset(terms) for terms, _ in groupby(record["metadata_terms"] for record in self.records)}
        return replace(self, records=(), failure=Unreadable(self.doc_id, reason, metadata_terms=terms))


class Fate(Enum):
    DONE = auto()
    # A newer version is there.
    OUTRANKED = auto()
    # Another write came between. The edit can be made again from what is there now.
    OVERTAKEN = auto()
    FAILED = auto()
    # It failed, and the old version was removed since its metadata is out of date.
    WITHDRAWN = auto()


class Outcome(NamedTuple):
    edit: Edit
    fate: Fate

    @property
    def failure(self) -> Unreadable | None:
        if (failure := self.edit.failure) and self.fate is Fate.WITHDRAWN:
            return replace(failure, reason=f"{failure.reason} Its metadata changed, so it is out of search till then.")
        return failure if self.fate is Fate.FAILED else None
