"""From `sort="-updated"` to the engines' sort clauses."""

from collections.abc import Sequence
from typing import TypeAlias

from kbsearch.engine.steps import Json
from kbsearch.errors import InputError
from kbsearch.models.settings import Settings
from kbsearch.query.weights import require_sortable
from kbsearch.schema.sorting import order_field
from kbsearch.schema.values import as_list, as_text

Sort: TypeAlias = str | Sequence[str]

MAX_SORT_KEYS = 4


def sort_clauses(sort: Sort | None, settings: Settings) -> list[Json]:
    """A leading dash means descending. A document without the key comes last either way."""
    keys = [as_text(key) for key in as_list(sort or ())]
    if len(keys) > MAX_SORT_KEYS:
        raise InputError(f"sort has {len(keys)} keys. Give up to {MAX_SORT_KEYS}.")
    for key in keys:
        require_sortable(key.removeprefix("-"), settings)
    return [{order_field(key.removeprefix("-")): "desc" if key.startswith("-") else "asc"} for key in keys]
