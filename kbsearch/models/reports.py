"""What managing and filling a knowledge base returns."""

from pydantic import Field

from kbsearch.models.base import Model
from kbsearch.models.settings import Settings


class Info(Model):
    """A knowledge base as it is now."""

    name: str
    """Its name, which is an alias of its index."""
    index: str
    """The index that is live."""
    format: int
    """The format of that index."""
    engine: str
    """The engine's name and version."""
    settings: Settings
    """Its settings, with the defaults filled in."""
    documents: int
    """How many documents it holds."""
    chunks: int
    """How many chunks those have."""
    sources: dict[str, int]
    """How many documents each source has, for the 1,000 largest."""


class Failure(Model):
    """A document that was not written."""

    doc_id: str
    """Its id, or its file and line."""
    source: str
    """Its source."""
    reason: str
    """The cause, and what to do."""


class Change(Model):
    """One step of a dry run's plan."""

    doc_id: str
    """The document's id."""
    source: str
    """Its source."""
    action: str
    """`add`, `update` or `remove`."""


class IngestReport(Model):
    """What an ingest did, or in a dry run what it would do. Counts are of documents."""

    added: int = 0
    """Those that were not in the index."""
    updated: int = 0
    """Those that replaced another version."""
    unchanged: int = 0
    """Those that the index already had."""
    removed: int = 0
    """Those that were pruned, or that now ask to stay out of search."""
    superseded: int = 0
    """Those that were left alone, since a newer version or a later write was there."""
    failed: list[Failure] = Field(default_factory=list)
    """Those that could not be read or written."""
    gone: list[str] = Field(default_factory=list)
    """Ids in the index that the source no longer has. Only pruning removes them."""
    skipped: dict[str, int] = Field(default_factory=dict)
    """Files and folders that were left out, counted by reason."""
    skipped_files: dict[str, str] = Field(default_factory=dict)
    """The reason for each of them, by its path in its source."""
    sources: list[str] = Field(default_factory=list)
    """The sources that were written to."""
    notes: list[str] = Field(default_factory=list)
    """What else the caller should know."""
    plan: list[Change] = Field(default_factory=list)
    """In a dry run, each change that would be made."""


class Overview(Model):
    """What a search page should offer for a knowledge base."""

    has_vectors: bool
    """Whether hybrid search works."""
    facets: list[str]
    """The keys that divide its documents best."""
