"""The part of a knowledge base that one request may see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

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


class Count(NamedTuple):
    """How many chunks a query matches, counting no further than the limit."""

    query: Query
    limit: int
    # To count in the whole view, past the filters that the caller could lift.
    in_view: bool = False

    def read(self, response: Json) -> int:
        return min(int(response["hits"]["total"]["value"]), self.limit)


class FacetCount(NamedTuple):
    """A search that counts a facet's values, as if none of them were chosen."""

    key: str
    body: Json


# One search of an `_msearch` request: a plain body, or one of the kinds above.
Ask: TypeAlias = Json | Nearest | Count | FacetCount


@dataclass(frozen=True)
class SearchScope:
    """An index with all the filters of one request. Every read goes through `search`, so none can forget them."""

    index: str
    # The view's filters, which nothing may see past, and the filters of this one request.
    view_filters: Sequence[Query] = ()
    own_filters: Sequence[Query] = ()
    # For each facet in which the reader has chosen values, the filter for them.
    choices: Mapping[str, Query] = field(default_factory=dict)
    # Replicas score a little differently, so one query always asks the same ones.
    preference: str = "kbsearch"

    @property
    def filters(self) -> list[Query]:
        return [*self.view_filters, *self.own_filters, *self.choices.values()]

    def narrowed(self, *filters: Query) -> "SearchScope":
        return replace(self, own_filters=[*self.own_filters, *filters])

    def search(self, *asked: Ask) -> Flow[list[Json]]:
        """All in one round trip."""
        searches = [search_lines(self._body(ask), preference=self.preference) for ask in asked]
        return (yield from search_many(self.index, searches)) if searches else []

    def count(self, counts: Sequence[Count]) -> Flow[list[int]]:
        return [*map(Count.read, counts, (yield from self.search(*counts)))]

    def _body(self, ask: Ask) -> Json:
        if isinstance(ask, Nearest):
            return (
                knn.search_body(ask.on_elasticsearch, ask.vector, ask.count, [*self.filters, *ask.filters])
                | ask.options
            )
        if isinstance(ask, Count):
            filters = self.view_filters if ask.in_view else self.filters
            body = {"query": all_of([ask.query, *filters]), "size": 0, "track_total_hits": ask.limit}
            # Stopping early spares the other segments, but a count of everything has a quicker way still.
            return body if "match_all" in ask.query else body | {"terminate_after": ask.limit}
        if isinstance(ask, FacetCount):
            others = {key: choice for key, choice in self.choices.items() if key != ask.key}
            return replace(self, choices=others)._body(ask.body)
        return {**ask, "query": filtered(ask["query"], self.filters)}
