"""Filters as they are typed on a command line or in a URL."""

import re
from collections.abc import Iterable
from typing import Any

from pydantic_core import from_json

from kbsearch.errors import InputError
from kbsearch.query.filters import AND, NOT

_BOUNDS = {">=": "gte", ">": "gt", "<=": "lte", "<": "lt"}
_CONDITION = re.compile(r"([^<>=]+?)(!=|>=|<=|[<>=])(.*)", re.DOTALL)


def parse_conditions(conditions: Iterable[str]) -> dict[str, Any]:
    """All must hold: `team=billing`, `team!=x`, `year>=2020`, or any filter as JSON. A repeated key lists values."""
    choices: dict[str, list[str]] = {}
    refused: dict[str, list[str]] = {}
    ranges: dict[str, dict[str, str]] = {}
    others: list[Any] = []
    for condition in conditions:
        if condition.lstrip().startswith("{"):
            others.append(_from_json(condition))
            continue
        key, operator, value = _split(condition)
        if operator in ("=", "!="):
            (choices if operator == "=" else refused).setdefault(key, []).append(value)
        elif _BOUNDS[operator] in ranges.get(key, {}):
            raise InputError(f"{key!r} has two {operator} bounds. Give one of them.")
        else:
            ranges.setdefault(key, {})[_BOUNDS[operator]] = value
    if both := choices.keys() & ranges.keys():
        raise InputError(f"{min(both)!r} has both a value and a range. Give one of them.")
    others += [{NOT: {key: values}} for key, values in refused.items()]
    plain = {**choices, **ranges}
    return {AND: [*filter(None, [plain]), *others]} if others else plain


def _split(condition: str) -> tuple[str, str, str]:
    if not (found := _CONDITION.fullmatch(condition)):
        raise InputError(f"Bad filter {condition!r}. Write KEY=VALUE, KEY!=VALUE, KEY>=N for a range, or JSON.")
    key, operator, value = map(str.strip, found.groups())
    # Read as a key that ends in ~ or a value that starts with =, these would quietly match nothing.
    if not key or key.endswith(("!", "~", "^", "*")) or found[3].startswith("="):
        raise InputError(f"Bad filter {condition!r}. The operators are =, !=, >, >=, < and <=.")
    return key, operator, value


def _from_json(condition: str) -> Any:
    try:
        return from_json(condition.encode(errors="surrogatepass"))
    except ValueError as error:
        raise InputError(f"A filter that starts with {{ must be JSON: {error}. Check its quotes.") from None
