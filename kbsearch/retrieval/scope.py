"""The part of a knowledge base that one request may see."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from kbsearch.engine import knn
from kbsearch.engine.calls import search_many
from kbsearch.engine.steps import Flow, Json
from kbsearch.query.dsl import Query, all_of, filtered


@dataclass(frozen=True)
class Nearest:
    """A search for the chunks closest to a vector."""

    vector: Sequence[float]
    on_elasticsearch: bool
    filters: Sequence[Query] = ()
    count: int = 0
    options: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Scope:
    """Every read goes through `search`, so none can forget the filters."""

    index: str
    filters: Sequence[Query] = ()
    # Replicas score a little differently, so one query always asks the same ones.
    preference: str = "kbsearch"

    def narrowed(self, *filters: Query) -> "Scope":
        return replace(self, filters=[*self.filters, *filters])

    def search(self, *bodies: Json | Nearest) -> Flow[list[Json]]:
        return search_many(self.index, [self._scoped(body) for body in bodies], preference=self.preference)

    def _scoped(self, body: Json | Nearest) -> Json:
        if isinstance(body, Nearest):
            filters = [*self.filters, *body.filters]
            return knn.search_body(body.on_elasticsearch, body.vector, body.count, filters) | body.options
        return {**body, "query": filtered(body["query"], self.filters)}

    def count(self, queries: Sequence[tuple[Query, int]]) -> Flow[list[int]]:
        """How many chunks each query matches, counting no further than its limit."""
        bodies = ({"query": all_of([query]), "size": 0, "terminate_after": limit} for query, limit in queries)
        responses = yield from self.search(*bodies)
        return [
            min(found["hits"]["total"]["value"], limit) for found, (_, limit) in zip(responses, queries, strict=True)
        ]
