"""Filters on metadata, source and path."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from kbsearch.errors import InputError
from kbsearch.query.dsl import Query, any_of
from kbsearch.schema import metadata
from kbsearch.schema.values import as_list, as_plain, as_text, is_many

Filters: TypeAlias = Mapping[str, Any]

SOURCE = "$source"
PATH = "$path"
MAX_FILTERS = 32
MAX_PATHS = 16
MAX_CHOICES = 65_536

_BOUNDS = {">=": "gte", ">": "gt", "<=": "lte", "<": "lt"}


def filter_clauses(filters: Filters | None) -> list[Query]:
    if filters is None:
        return []
    if not isinstance(filters, Mapping) or len(filters) > MAX_FILTERS:
        raise InputError(f"Filters must be a dict of at most {MAX_FILTERS} keys, such as {{'team': 'billing'}}.")
    return [_clause(as_text(key), condition) for key, condition in filters.items()]


def parse_conditions(conditions: Iterable[str]) -> dict[str, Any]:
    """Filters as typed: `team=billing`, `year>=2020`. A repeated key means any of its values."""
    choices: dict[str, list[str]] = {}
    ranges: dict[str, dict[str, str]] = {}
    for condition in conditions:
        if not (found := re.fullmatch(r"([^<>=]+)(>=|<=|[<>=])(.*)", condition, re.DOTALL)):
            raise InputError(f"Bad filter {condition!r}. Write KEY=VALUE, or KEY>=N for a range.")
        key, operator, value = map(str.strip, found.groups())
        # Read as a key that ends in ! or a value that starts with =, these would quietly match nothing.
        if not key or key.endswith(("!", "~", "^", "*")) or found[3].startswith("="):
            raise InputError(f"Bad filter {condition!r}. The operators are =, >, >=, < and <=.")
        if operator == "=":
            choices.setdefault(key, []).append(value)
        elif _BOUNDS[operator] in ranges.get(key, {}):
            raise InputError(f"{key!r} has two {operator} bounds. Give one of them.")
        else:
            ranges.setdefault(key, {})[_BOUNDS[operator]] = value
    if both := choices.keys() & ranges.keys():
        raise InputError(f"{min(both)!r} has both a value and a range. Give one of them.")
    return {**choices, **ranges}


def _under_path(path: str) -> Query:
    """The path itself, or anything in it as a folder."""
    path = path.rstrip("/")
    return any_of([{"term": {"doc_id": path}}, {"prefix": {"doc_id": f"{path}/" if path else ""}}])


def _clause(key: str, condition: Any) -> Query:
    if key.startswith("$") and key not in (SOURCE, PATH):
        raise InputError(f"There is no filter {key!r}. The keys that start with $ are {SOURCE} and {PATH}.")
    if isinstance(condition, Mapping) and key not in (SOURCE, PATH):
        return _range(key, {name: _value(key, bound) for name, bound in condition.items()})
    choices = [_value(key, choice) for choice in as_list(condition, MAX_CHOICES)]
    if len(choices) > (limit := MAX_PATHS if key == PATH else MAX_CHOICES):
        raise InputError(f"The filter on {key!r} has over {limit:,} values. Use fewer.")
    if key == PATH:
        return any_of([_under_path(str(path)) for path in choices])
    if key == SOURCE:
        return {"terms": {"source": [str(source) for source in choices]}}
    return {"terms": {"metadata_terms": [metadata.equal_term(key, choice) for choice in choices]}}


def _value(key: str, given: Any) -> str | float:
    try:
        value = None if is_many(given) else as_plain(given)
    except InputError as error:
        raise InputError(f"Bad filter on {key!r}. {error}") from None
    if not isinstance(value, str | int | float):
        raise InputError(f"The filter on {key!r} has None, NaN or a nested value. Give a value, or a list of them.")
    return value


def _range(key: str, bounds: Mapping[str, Any]) -> Query:
    terms = {
        name: metadata.range_term(key, _end_of_day(value) if name in ("gt", "lte") else value) or ""
        for name, value in bounds.items()
    }
    kinds = {term[:-16] for term in terms.values()}
    sides = {name[:2] for name in terms}
    if len(kinds) != 1 or "" in kinds or not set(terms) <= set(_BOUNDS.values()) or len(sides) < len(terms):
        raise InputError(
            f"Bad range on {key!r}. Give gt or gte, lt or lte, all as numbers or all as ISO dates. "
            f"For a nested key, write '{key}.name'."
        )
    # An open side must still end at this key's terms.
    (kind,) = kinds
    edges = {side: edge for side, edge in (("gt", kind), ("lt", f"{kind}g")) if side not in sides}
    return {"range": {"metadata_terms": terms | edges}}


def _end_of_day(value: Any) -> Any:
    """A date with no time stands for that whole day."""
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        return f"{value}T23:59:59.999999"
    return value
