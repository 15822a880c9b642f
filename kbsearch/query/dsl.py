"""Shorthand for the engines' query language."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

Query: TypeAlias = dict[str, Any]


def multi_match(text: str, fields: Mapping[str, float], **options: Any) -> Query:
    names = [name if boost == 1 else f"{name}^{boost:g}" for name, boost in fields.items()]
    return {"multi_match": {"query": text, "fields": names, **options}}


def any_of(queries: Sequence[Query], **options: Any) -> Query:
    """Scores add up."""
    if not queries:
        return {"match_none": {}}
    return queries[0] if len(queries) == 1 and not options else {"bool": {"should": list(queries), **options}}


def best_of(queries: Sequence[Query]) -> Query:
    return queries[0] if len(queries) == 1 else {"dis_max": {"queries": list(queries)}}


def boosted(query: Query, boost: float) -> Query:
    return query if boost == 1 else {"bool": {"must": [query], "boost": boost}}


def constant(query: Query, score: float) -> Query:
    return {"constant_score": {"filter": query, "boost": score}}


def named(query: Query, name: str) -> Query:
    """A hit lists the names of the queries that it matches."""
    return {"bool": {"must": [query], "_name": name}}


def filtered(query: Query, filters: Sequence[Query]) -> Query:
    return {"bool": {"must": [query], "filter": list(filters)}} if filters else query


def preferring(query: Query, extras: Sequence[Query]) -> Query:
    """The extras add to the score, and match nothing by themselves."""
    return {"bool": {"must": [query], "should": list(extras)}} if extras else query


def at_least(count: int, queries: Sequence[Query]) -> Query:
    return {"bool": {"should": list(queries), "minimum_should_match": count}}


def multiplied(query: Query, gains: Sequence[tuple[Query, float]]) -> Query:
    """Each filter that a hit passes adds its share of the score, so a gain means the same on every engine."""
    functions = [{"weight": 1}, *({"filter": passed, "weight": gain} for passed, gain in gains)]
    return {"function_score": {"query": query, "functions": functions, "score_mode": "sum"}} if gains else query


def all_of(filters: Sequence[Query]) -> Query:
    return {"bool": {"filter": list(filters)}}


def none_of(filters: Sequence[Query]) -> Query:
    return {"bool": {"must_not": list(filters)}}
