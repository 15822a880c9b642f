"""The part of a knowledge base that one request may see."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from kbsearch.engine import knn
from kbsearch.engine.calls import search_lines, search_many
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
    """Every read goes through `search`, so none can forget the filters. It keeps its answers: use it for one read."""

    index: str
    filters: Sequence[Query] = ()
    # Replicas score a little differently, so one query always asks the same ones.
    preference: str = "kbsearch"
    _expected: list[bytes] = field(default_factory=list, init=False)
    _answers: dict[bytes, Json] = field(default_factory=dict, init=False)

    def narrowed(self, *filters: Query) -> "Scope":
        return replace(self, filters=[*self.filters, *filters])

    def expect(self, *bodies: Json) -> None:
        """Send these along with the next search, so that asking for them later takes no round trip."""
        self._expected.extend(map(self._encoded, bodies))

    def search(self, *bodies: Json | Nearest) -> Flow[list[Json]]:
        asked = [*map(self._encoded, bodies)]
        if not all(body in self._answers for body in asked):
            sent = [body for body in dict.fromkeys((*self._expected, *asked)) if body not in self._answers]
            self._expected.clear()
            responses = yield from search_many(self.index, sent)
            self._answers.update(zip(sent, responses, strict=True))
        return [self._answers[body] for body in asked]

    def _encoded(self, body: Json | Nearest) -> bytes:
        return search_lines(self._scoped(body), preference=self.preference)

    def _scoped(self, body: Json | Nearest) -> Json:
        if isinstance(body, Nearest):
            filters = [*self.filters, *body.filters]
            return knn.search_body(body.on_elasticsearch, body.vector, body.count, filters) | body.options
        return {**body, "query": filtered(body["query"], self.filters)}

    def count(self, queries: Sequence[tuple[Query, int]]) -> Flow[list[int]]:
        """How many chunks each query matches, counting no further than its limit."""
        bodies = ({"query": all_of([query]), "size": 0, "track_total_hits": limit} for query, limit in queries)
        responses = yield from self.search(*bodies)
        return [
            min(found["hits"]["total"]["value"], limit) for found, (_, limit) in zip(responses, queries, strict=True)
        ]
