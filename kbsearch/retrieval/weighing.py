"""Ask the engine what the weights come to for some chunks, where their scores alone do not tell."""

from collections.abc import Sequence

from kbsearch.engine.steps import Json
from kbsearch.models.weights import Weight
from kbsearch.query.dsl import constant
from kbsearch.query.weights import by_own_boost, label_of, weighted
from kbsearch.retrieval.ranked import Ranked, with_ids

OWN_BOOST_LABEL = "the page's search.boost"


def factor_searches(chunks: Sequence[Ranked], weights: Sequence[Weight]) -> dict[str, Json]:
    """For each weight, by its label, a search that scores each chunk by that weight's factor."""
    ones = constant(with_ids(chunks), 1)
    queries = {f"{label_of(weight)} ({at})": weighted(ones, [weight]) for at, weight in enumerate(weights, 1)}
    queries[OWN_BOOST_LABEL] = by_own_boost(ones)
    return {label: {"query": query, "size": len(chunks), "_source": False} for label, query in queries.items()}


def whole_factor_search(chunks: Sequence[Ranked], weights: Sequence[Weight]) -> Json:
    return {"query": weighted(constant(with_ids(chunks), 1), weights), "size": len(chunks), "_source": False}


def scores_in(response: Json) -> dict[str, float]:
    return {hit["_id"]: hit["_score"] for hit in response["hits"]["hits"]}
