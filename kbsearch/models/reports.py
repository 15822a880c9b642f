"""What managing and filling a knowledge base returns."""

from pydantic import Field

from kbsearch.models.base import Model
from kbsearch.models.settings import Settings


class Info(Model):
    name: str
    index: str
    format: int
    engine: str
    settings: Settings
    documents: int
    chunks: int
    sources: dict[str, int]


class Failure(Model):
    doc_id: str
    source: str
    reason: str


class Change(Model):
    doc_id: str
    source: str
    action: str


class IngestReport(Model):
    """Counts are of documents. In a dry run they say what would happen."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    failed: list[Failure] = Field(default_factory=list)
    # Ids in the index that the source no longer has. Only pruning removes them.
    gone: list[str] = Field(default_factory=list)
    # Files and folders left out, counted by reason.
    skipped: dict[str, int] = Field(default_factory=dict)
    # The reason for each of them, by its path in its source.
    skipped_files: dict[str, str] = Field(default_factory=dict)
    sources: list[str] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
    # Filled only in a dry run.
    plan: list[Change] = Field(default_factory=list)
