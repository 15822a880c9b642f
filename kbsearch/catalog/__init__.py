"""Flows on knowledge bases as wholes. None touches an index that is not ours."""

from kbsearch.catalog.creating import (
    completed,
    create,
    create_index,
    index_body,
    require_model,
    state_index,
    with_model,
)
from kbsearch.catalog.finding import Index, described_by, find, list_names, mappings_of, own_indices, ping, require
from kbsearch.catalog.managing import configure, delete_index, describe, drop, store_settings
from kbsearch.catalog.targets import Target, dismiss_writers
from kbsearch.catalog.tracker import IndexTracker

__all__ = [
    "Index",
    "IndexTracker",
    "Target",
    "completed",
    "configure",
    "create",
    "create_index",
    "delete_index",
    "describe",
    "described_by",
    "dismiss_writers",
    "drop",
    "find",
    "index_body",
    "list_names",
    "mappings_of",
    "own_indices",
    "ping",
    "require",
    "require_model",
    "state_index",
    "store_settings",
    "with_model",
]
