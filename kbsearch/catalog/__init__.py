"""Flows on knowledge bases as wholes. None touches an index that is not ours."""

from kbsearch.catalog.creating import completed, create, create_index, index_body, require_model, with_model
from kbsearch.catalog.finding import Index, find, list_names, mappings_of, own_indices, require, settings_in
from kbsearch.catalog.handle import Handle
from kbsearch.catalog.managing import configure, delete_index, describe, drop, store_settings

__all__ = [
    "Handle",
    "Index",
    "completed",
    "configure",
    "create",
    "create_index",
    "delete_index",
    "describe",
    "drop",
    "find",
    "index_body",
    "list_names",
    "mappings_of",
    "own_indices",
    "require",
    "require_model",
    "settings_in",
    "store_settings",
    "with_model",
]
