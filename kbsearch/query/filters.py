"""Filters on metadata, source and path."""

import re
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, TypeAlias

from kbsearch.errors import InputError
from kbsearch.query.dsl import Query, all_of, any_of, none_of
from kbsearch.schema import metadata
from kbsearch.schema.values import as_list, as_plain, as_text, is_many

Filters: TypeAlias = Mapping[str, Any]

SOURCE = "$source"
PATH = "$path"
OR, AND, NOT = "$or", "$and", "$not"
MAX_CONDITIONS = 100
MAX_NESTING = 8
MAX_PATHS = 16
MAX_CHOICES = 65_536

_BOUNDS = {"gte", "gt", "lte", "lt"}


def filter_clauses(filters: Filters | None) -> list[Query]:
    """A document must match each of them."""
    return [] if filters is None else _clauses(filters, 0, count(1))


def _clauses(filters: Filters, depth: int, conditions: Iterator[int]) -> list[Query]:
    if not isinstance(filters, Mapping):
        raise InputError(f"A filter is a {type(filters).__name__}. Give a dict, such as {{'team': 'billing'}}.")
    # In an access rule, a dict that came out empty by mistake would let everything through.
    if depth and not filters:
        raise InputError(f"{OR}, {AND} or {NOT} holds an empty filter, which everything matches. Fill it or drop it.")
    if depth > MAX_NESTING:
        raise InputError(f"The filter nests {OR}, {AND} and {NOT} over {MAX_NESTING} deep. Flatten it.")
    clauses = []
    for key, condition in filters.items():
        if (key := as_text(key)) == NOT:
            clauses.append(none_of([_together(_clauses(condition, depth + 1, conditions))]))
        elif key in (OR, AND):
            if not is_many(condition) or not ((parts := as_list(condition, MAX_CONDITIONS)) or key == OR):
                raise InputError(f"{key} takes a list of filters, such as [{{'public': True}}, {{'team': 'a'}}].")
            each = [_together(_clauses(part, depth + 1, conditions)) for part in parts]
            clauses += each if key == AND else [any_of(each)]
        elif next(conditions) > MAX_CONDITIONS:
            raise InputError(f"The filter has over {MAX_CONDITIONS} conditions. List a key's values in one of them.")
        else:
            clauses.append(_clause(key, condition))
    return clauses


def _together(clauses: list[Query]) -> Query:
    return clauses[0] if len(clauses) == 1 else all_of(clauses)


def _having(key: str, condition: Mapping[str, Any]) -> Query:
    if len(condition) > 1 or not isinstance(condition["exists"], bool):
        raise InputError(f"Bad filter on {key!r}. Give exists alone, as True or False.")
    has_a_value = any_of([{"prefix": {"metadata_terms": start}} for start in metadata.key_prefixes(key)])
    return has_a_value if condition["exists"] else none_of([has_a_value])


def _under_path(path: str) -> Query:
    """The path itself, or anything in it as a folder."""
    path = path.rstrip("/")
    return any_of([{"term": {"doc_id": path}}, {"prefix": {"doc_id": f"{path}/" if path else ""}}])


def _clause(key: str, condition: Any) -> Query:
    if key.startswith("$") and key not in (SOURCE, PATH):
        raise InputError(
            f"There is no filter {key!r}. The keys that start with $ are {OR}, {AND}, {NOT}, {SOURCE} and {PATH}."
        )
    if isinstance(condition, Mapping) and key not in (SOURCE, PATH):
        if "exists" in condition:
            return _having(key, condition)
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
    if len(kinds) != 1 or "" in kinds or not set(terms) <= _BOUNDS or len(sides) < len(terms):
        raise InputError(
            f"Bad range on {key!r}. Give gt or gte, lt or lte, all as numbers or all as ISO dates, or give exists. "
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
