"""Turn the objects that callers give as ids, metadata and filters into plain values.

An object with no plain form is refused. Its `repr` would be stored or matched, and mean nothing.
"""

import inspect
import math
from collections.abc import Iterable, Mapping
from enum import Enum
from itertools import islice
from numbers import Integral
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from kbsearch.errors import InputError

_MOST_BITS = 4096


def is_many(value: Any) -> bool:
    """Whether it stands for a list, as a set, a generator or a database query does."""
    is_one = isinstance(value, bytes | bytearray | Mapping | Enum | BaseModel) or _is_text(value)
    return isinstance(value, Iterable) and not is_one


def as_list(value: Any, limit: int | None = None) -> list[Any]:
    """A single value is a list of one. No more than one item past the limit is drawn."""
    if not is_many(value):
        return [value]
    if inspect.isgenerator(value) and inspect.getgeneratorstate(value) == inspect.GEN_CLOSED:
        raise InputError("A generator was given that has already been used up. Give a list.")
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    return list(islice(value, None if limit is None else limit + 1))


def as_plain(value: Any) -> Any:
    """What JSON holds for one object. That of a dataclass or a pydantic model is a dict."""
    if value is None or type(value) in (str, bool):
        return value
    if isinstance(value, Enum):
        return as_plain(value.value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Integral):
        if (number := int(value)).bit_length() > _MOST_BITS:
            raise InputError(f"A number has over {_MOST_BITS:,} bits. Give it as text.")
        return number if abs(number) < 2**63 else str(number)  # The engines would round or refuse it.
    if _is_text(value):
        return str(value)
    try:
        if not isinstance(value, bytes | bytearray):
            return to_jsonable_python(value)
    except ValueError:
        pass
    raise InputError(f"A {type(value).__name__} is no value. Give text, a number, a date, a UUID or an enum.")


def as_text(value: Any) -> str:
    """For an id, a path or a name."""
    if not isinstance(plain := as_plain(value), str | int):
        raise InputError(f"A {type(value).__name__} cannot name anything. Give text, an integer or a UUID.")
    return str(plain)


def _is_text(value: Any) -> bool:
    """Lazy translations and the like are no `str`, yet must not be taken for lists of letters."""
    return hasattr(value, "casefold") and not isinstance(value, type)
