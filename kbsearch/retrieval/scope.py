"""The part of a knowledge base that one request may see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kbsearch.engine.calls import search_many
from kbsearch.engine.steps import Flow, Json
from kbsearch.query.dsl import Query, all_of, filtered


@dataclass(frozen=True)
class Scope:
    """Every read goes through `search`, so none can forget the filters."""

    index: str
    filters: Sequence[Query] = ()
    # Replicas score a little differently, so one query always asks the same ones.
    preference: str = "kbsearch"

    def narrowed(self, *filters: Query) -> "Scope":
        return replace(self, filters=[*self.filters, *filters])

    def search(self, *bodies: Json) -> Flow[list[Json]]:
        scoped = [{**body, "query": filtered(body["query"], self.filters)} for body in bodies]
        return search_many(self.index, scoped, preference=self.preference)

    def count(self, queries: Sequence[tuple[Query, int]]) -> Flow[list[int]]:
        """How many chunks each query matches, counting no further than its limit."""
        bodies = ({"query": all_of([query]), "size": 0, "terminate_after": limit} for query, limit in queries)
        responses = yield from self.search(*bodies)
        return [
            min(found["hits"]["total"]["value"], limit) for found, (_, limit) in zip(responses, queries, strict=True)
        ]
