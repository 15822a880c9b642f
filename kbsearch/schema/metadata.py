"""Metadata as terms of one keyword field, so that no key or type can grow or break the mapping.

A value gives the term `"key"=value`. A number or a date also gives `"key"<n…` or `"key"<d…`, whose
tail sorts as the value does.
"""

import hashlib
import json
import math
import re
import struct
from collections.abc import Iterator, Mapping
from datetime import date, datetime, timezone
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from kbsearch.errors import InputError

MAX_NESTING = 32
MAX_VALUES = 100_000
MAX_TERM = 1000

_NUMBER = re.compile(r"-?\d{1,30}(\.\d{1,30})?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d.{0,30})?")


def to_plain(metadata: Mapping[Any, Any]) -> dict[str, Any]:
    """A copy that holds only what JSON can."""
    count = 0

    def convert(value: Any, depth: int) -> Any:
        nonlocal count
        count += 1
        if depth > MAX_NESTING or count > MAX_VALUES:
            raise InputError(
                f"The metadata is nested over {MAX_NESTING} deep or has over {MAX_VALUES:,} values. Trim it."
            )
        if isinstance(value, Mapping):
            return {str(key): convert(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [convert(item, depth + 1) for item in value]
        if isinstance(value, set | frozenset):
            return convert(sorted(value, key=repr), depth)
        return _plain_scalar(value)

    return convert(metadata, 0) if metadata else {}


def _plain_scalar(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, int) and abs(value) >= 2**63:  # The engines would round or refuse it.
        return str(value)
    if value is None or type(value) in (str, int, float, bool):
        return value
    return to_jsonable_python(value, fallback=str, bytes_mode="base64")


def terms_for(metadata: Mapping[str, Any]) -> list[str]:
    terms = []
    for key, value in _flatten(metadata):
        terms.append(equal_term(key, value))
        if ordered := range_term(key, value):
            terms.append(ordered)
    return list(dict.fromkeys(terms))


def _flatten(value: Any, key: str | None = None) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _flatten(item, name if key is None else f"{key}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from _flatten(item, key)
    elif value is not None and key is not None:
        yield key, value


def equal_prefix(key: str) -> str:
    return f"{_quoted(key)}="


def equal_term(key: str, value: Any) -> str:
    """Values are compared as text, so 2, 2.0 and "2" are equal."""
    value = _plain_scalar(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = value if isinstance(value, str) else json.dumps(value)
    return equal_prefix(key) + text if len(text) <= MAX_TERM else f"{_quoted(key)}#{_digest(text)}"


def range_term(key: str, value: Any) -> str | None:
    """None unless the value is a number or a date, or text that spells one."""
    if isinstance(value, date):
        value = value.isoformat()
    if isinstance(value, str) and _DATE.fullmatch(value):
        try:
            moment = _moments().validate_python(value)
        except ValidationError:
            return None
        kind, number = "d", moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
    elif type(value) in (int, float) or (isinstance(value, str) and _NUMBER.fullmatch(value)):
        kind, number = "n", float(value) + 0.0
    else:
        return None
    (bits,) = struct.unpack(">Q", struct.pack(">d", number))
    return f"{_quoted(key)}<{kind}{bits ^ (2**64 - 1 if number < 0 else 2**63):016x}"


@cache
def _moments() -> TypeAdapter[datetime]:
    return TypeAdapter(datetime)


def _quoted(key: str) -> str:
    return json.dumps(key, ensure_ascii=False) if len(key) <= MAX_TERM else _digest(key)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
