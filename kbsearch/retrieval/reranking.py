"""Let the caller's own function put the best hits in order."""

import math
from collections.abc import Callable, Iterable
from typing import SupportsFloat, TypeAlias

from kbsearch.engine.steps import Flow, compute
from kbsearch.errors import EngineError
from kbsearch.retrieval.ranked import Ranked, with_ids
from kbsearch.retrieval.scope import SearchScope
from kbsearch.schema.vectors import text_to_embed

# From a query and some texts to a score for each, higher for a better one.
Reranker: TypeAlias = Callable[[str, list[str]], Iterable[SupportsFloat]]

# It never depends on the page, so paging is stable.
RERANKED = 30


def reranked(order: list[Ranked], text: str, rerank: Reranker, scope: SearchScope) -> Flow[list[Ranked] | None]:
    """Each hit stays in its tier, so no model can put v2.11.163 above v2.11.162. None if a hit has been replaced."""
    if not (best := order[:RERANKED]):
        return order
    fields = ["title", "section_heading", "text", "text_as_given"]
    (response,) = yield from scope.search({"query": with_ids(best), "size": len(best), "_source": fields})
    texts = {hit["_id"]: text_to_embed(hit["_source"]) for hit in response["hits"]["hits"]}
    if len(texts) < len(best):
        return None
    scores = yield from compute(lambda: _scores(rerank, text, [texts[hit.record_id] for hit in best]))
    scored = sorted(zip(best, scores, strict=True), key=lambda pair: (-pair[0].tier, -pair[1]))
    return [*(hit._replace(rerank_score=score) for hit, score in scored), *order[RERANKED:]]


def _scores(rerank: Reranker, query: str, texts: list[str]) -> list[float]:
    try:
        scores = [*map(float, rerank(query, texts))]
    except Exception as error:
        raise EngineError(f"The reranker failed ({type(error).__name__}: {error}). Fix it and search again.") from error
    if len(scores) != len(texts) or any(map(math.isnan, scores)):
        raise EngineError("The reranker must return one number for each text. Fix it.")
    return scores
