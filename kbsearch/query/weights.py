"""Weights as queries. None needs a script, which clusters often forbid."""

import math
import time
from collections.abc import Sequence

from kbsearch.errors import InputError
from kbsearch.models.settings import Settings
from kbsearch.models.weights import ByFilter, ByNumber, ByRecency, Weight
from kbsearch.query.dsl import Query, all_of
from kbsearch.query.filters import OR, filter_clauses
from kbsearch.schema.sorting import BOOST_FIELD, number_field

# Each of these nests the query one level deeper, and the engines limit that.
MAX_GRADED = 4
_DAY = 86_400


def weighted(query: Query, weights: Sequence[Weight]) -> Query:
    """The query with its scores multiplied by each weight."""
    by_filter = [
        {"filter": all_of(filter_clauses(weight.filter)), "weight": weight.factor}
        for weight in weights
        if isinstance(weight, ByFilter)
    ]
    if by_filter:
        query = {"function_score": {"query": query, "functions": by_filter}}
    for weight in weights:
        if not isinstance(weight, ByFilter):
            functions = [{"weight": 1}, _gain(weight)]
            query = {
                "function_score": {
                    "query": query,
                    "functions": functions,
                    "score_mode": "sum",
                    "max_boost": weight.factor,
                }
            }
    return query


def by_own_boost(query: Query) -> Query:
    """The query with each score multiplied by the page's `search.boost`."""
    boost = {"field": BOOST_FIELD, "missing": 1}
    return {"function_score": {"query": query, "functions": [{"field_value_factor": boost}]}}


def label_of(weight: Weight) -> str:
    """It names no value of a filter, since a view's caller may see it."""
    if isinstance(weight, ByFilter):
        return f"weight by {', '.join(weight.filter)}"
    return f"weight by {weight.recency if isinstance(weight, ByRecency) else weight.number}"


def check_weights(settings: Settings) -> None:
    keys = [
        w.recency if isinstance(w, ByRecency) else w.number for w in settings.weights if not isinstance(w, ByFilter)
    ]
    if len(keys) > MAX_GRADED:
        raise InputError(f"There are {len(keys)} weights by recency or by a number. Keep to {MAX_GRADED}.")
    for key in keys:
        require_sortable(key, settings)
    filter_clauses({OR: [weight.filter for weight in settings.weights if isinstance(weight, ByFilter)]})


def require_sortable(key: str, settings: Settings) -> None:
    if key not in settings.sortable:
        raise InputError(
            f"{key!r} is not among the sortable keys ({', '.join(settings.sortable) or 'there are none'}). "
            f"Add it with `rebuild(sortable={[*settings.sortable, key]})`, or `kbsearch rebuild --sortable`."
        )


def _gain(weight: ByRecency | ByNumber) -> Query:
    """From 0 to the factor less 1. A page without the key gains nothing."""
    if isinstance(weight, ByNumber):
        field = number_field(weight.number)
        return {
            "filter": {"range": {field: {"gt": 0}}},
            "field_value_factor": {"field": field, "modifier": "log1p", "missing": 0},
            "weight": (weight.factor - 1) / math.log10(1 + weight.full_at),
        }
    field = number_field(weight.recency)
    now = time.time() // 3600 * 3600  # So that the next page of hits is ranked as this one was.
    return {
        "filter": {"exists": {"field": field}},
        "exp": {field: {"origin": now, "scale": weight.half_life_days * _DAY, "decay": 0.5}},
        "weight": weight.factor - 1,
    }
