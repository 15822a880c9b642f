"""How the values that are sorted or weighted by are stored: each sortable key has two fields of its own."""

from collections.abc import Mapping, Sequence
from typing import Any

from kbsearch.schema import metadata
from kbsearch.schema.languages import fold

FIELD = "sort_values"
TITLE = "$title"
# The `search.boost` of a page's metadata, which needs no setting.
BOOST_FIELD = "boost"
MAX_BOOST = 100
_LONGEST_TEXT = 200


def order_field(key: str) -> str:
    """A keyword that sorts as the value does: dates, then numbers, then text in any letter case."""
    return f"{FIELD}.{_name(key)}_order"


def number_field(key: str) -> str:
    """The value as a number. That of a date is its seconds since 1970."""
    return f"{FIELD}.{_name(key)}_number"


def mapping_for(keys: Sequence[str]) -> dict[str, Any]:
    fields = {field(key): {"type": kind} for key in keys for field, kind in _TYPES}
    return {FIELD: {"properties": {name.partition(".")[2]: field for name, field in fields.items()}}} if keys else {}


def with_sort_values(records: Sequence[dict[str, Any]], keys: Sequence[str]) -> list[dict[str, Any]]:
    return [record | {FIELD: _sort_values(record, keys)} for record in records] if keys else [*records]


def boost_in(plain_metadata: Mapping[str, Any]) -> float | None:
    if "search" not in plain_metadata and "search.boost" not in plain_metadata:
        return None
    kind, number = metadata.as_number(metadata.first_value(plain_metadata, "search.boost")) or ("", 0)
    return min(max(number, 1 / MAX_BOOST), MAX_BOOST) if kind == "n" else None


def _sort_values(record: dict[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key in keys:
        value = record["title"] if key == TITLE else metadata.first_value(record["metadata"], key)
        if number := metadata.as_number(value):
            values |= {f"{_name(key)}_order": metadata.in_order(*number), f"{_name(key)}_number": number[1]}
        elif value is not None:
            values[f"{_name(key)}_order"] = f"t{fold(str(value)[:_LONGEST_TEXT])}"
    return values


def _name(key: str) -> str:
    """A key may hold dots, and anything else that a field's name may not."""
    return key.encode().hex()


_TYPES = ((order_field, "keyword"), (number_field, "double"))
