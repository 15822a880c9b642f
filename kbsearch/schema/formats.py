"""The index formats. An index keeps the format that it was created in, and only a rebuild moves it on."""

from collections.abc import Callable
from typing import Any, TypeAlias

Record: TypeAlias = dict[str, Any]

# The format of a new index.
FORMAT = 1
# For each older format, how its records become those of the next. A step only adds fields, which an
# older index ignores, so a rollback can carry records back as they are.
_UPGRADES: dict[int, Callable[[Record], Record]] = {}


def upgrade(record: Record, held_in: int, wanted: int) -> Record:
    """A record from an index of one format, as an index of another needs it."""
    for format in range(held_in, wanted):
        record = _UPGRADES[format](record)
    return record
