"""Metadata as terms of one keyword field, so that no key or type can grow or break the mapping.

A value gives the term `"key"=value`. A number or a date also gives `"key"<n…` or `"key"<d…`, whose
tail sorts as the value does.
"""

import hashlib
import json
import re
import struct
from collections.abc import Iterator, Mapping
from datetime import datetime, timezone
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from kbsearch.errors import InputError
from kbsearch.schema.values import as_list, as_plain, is_many

MAX_NESTING = 32
MAX_VALUES = 100_000
MAX_CHARACTERS = 10_000_000
MAX_TERM = 1000

_NUMBER = re.compile(r"-?\d{1,30}(\.\d{1,30})?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d.{0,30})?")


def to_plain(metadata: Mapping[Any, Any]) -> dict[str, Any]:
    """A copy that holds only what JSON can."""
    count = characters = 0

    def convert(value: Any, depth: int, key_size: int) -> Any:
        nonlocal count, characters
        count += 1
        if not (isinstance(value, Mapping) or is_many(value)):
            value = as_plain(value)
        characters += key_size + (len(value) if isinstance(value, str) else 0)  # Each term repeats its key.
        if depth > MAX_NESTING or count > MAX_VALUES or characters > MAX_CHARACTERS:
            raise InputError(
                f"The metadata is nested over {MAX_NESTING} deep, or has over {MAX_VALUES:,} values "
                f"or {MAX_CHARACTERS:,} characters. Trim it."
            )
        if isinstance(value, Mapping):
            named = ((str(as_plain(key)), item) for key, item in value.items())
            return {key: convert(item, depth + 1, key_size + len(key)) for key, item in named}
        if is_many(value):
            return [convert(item, depth + 1, key_size) for item in as_list(value, MAX_VALUES)]
        return value

    return convert(metadata, 0, 0) if metadata else {}


def size_of(metadata: Mapping[str, Any]) -> int:
    """About how many bytes plain metadata adds to a record."""
    return len(to_json(metadata)) + sum(len(key) + min(len(str(value)), MAX_TERM) for key, value in _flatten(metadata))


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
    """Plain values are compared as text, so 2, 2.0 and "2" are equal."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = value if isinstance(value, str) else json.dumps(value)
    return equal_prefix(key) + text if len(text) <= MAX_TERM else f"{_quoted(key)}#{_digest(text)}"


def key_prefixes(key: str) -> list[str]:
    """How the terms of a key start, and those of the keys nested in it."""
    return [_quoted(key), _quoted(f"{key}.").removesuffix('"')]


def tags_in(metadata: Mapping[str, Any]) -> list[str]:
    """The words under `tags` and `keywords`, which are searched as well as filtered on."""
    listed = [value for key, value in metadata.items() if str(key).lower() in ("keywords", "tags")]
    return [tag for tags in listed for tag in (tags if isinstance(tags, list) else [tags]) if isinstance(tag, str)]


def first_value(metadata: Mapping[str, Any], key: str) -> Any:
    return next((value for name, value in _flatten(metadata) if name == key), None)


def range_term(key: str, value: Any) -> str | None:
    return f"{_quoted(key)}<{in_order(*number)}" if (number := as_number(value)) else None


def as_number(value: Any) -> tuple[str, float] | None:
    """A number with the kind n, or a date's seconds since 1970 with the kind d. Text that spells either counts too."""
    if isinstance(value, str) and (moment := moment_in(value)):
        return "d", moment.timestamp()
    if type(value) in (int, float) or (isinstance(value, str) and _NUMBER.fullmatch(value)):
        return "n", float(value) + 0.0
    return None


def in_order(kind: str, number: float) -> str:
    """Text that sorts as the number does."""
    (bits,) = struct.unpack(">Q", struct.pack(">d", number))
    return f"{kind}{bits ^ (2**64 - 1 if number < 0 else 2**63):016x}"


def moment_in(text: str) -> datetime | None:
    """The ISO date or time that the text spells. With no zone it is in UTC."""
    try:
        moment = _moments().validate_python(text) if _DATE.fullmatch(text) else None
    except ValidationError:
        return None
    return moment and moment.replace(tzinfo=moment.tzinfo or timezone.utc)


@cache
def _moments() -> TypeAdapter[datetime]:
    return TypeAdapter(datetime)


def _quoted(key: str) -> str:
    return json.dumps(key, ensure_ascii=False) if len(key) <= MAX_TERM else _digest(key)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
