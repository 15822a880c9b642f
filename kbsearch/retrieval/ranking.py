"""Put the matching chunks in order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from kbsearch.engine.steps import Flow, Json
from kbsearch.models.weights import Weight
from kbsearch.query.dsl import Query, filtered, multiplied, none_of
from kbsearch.query.scoring import Plan, Tier
from kbsearch.query.weights import by_own_boost, weighted
from kbsearch.retrieval.ranked import IDS_ONLY, WITH_RECORDS, Loaded, Ranked, identified
from kbsearch.retrieval.scope import Ask, Nearest, SearchScope
from kbsearch.retrieval.weighing import scores_in, whole_factor_search
from kbsearch.schema.sorting import BOOST_FIELD

# The head of a ranking is its best chunks, which are scored again or fused. The rest is its tail.
# Its size never depends on the page that was asked for, so paging is stable.
HEAD = 100
# Each leg of a hybrid search gives at least this many documents, even where a long one has all of its best chunks.
FUSED_DOCUMENTS = 20

_USUAL_DOCUMENTS_IN_HEAD = 50
# Ten pages are nearly always among the 40 best chunks.
_CHUNKS_A_PAGE = 4
_FEWEST_LOADED = 20


@dataclass(frozen=True)
class Ranking:
    keyword: list[Ranked]
    vector: list[Ranked]
    # True if `keyword` holds every match.
    complete: bool


@dataclass(frozen=True)
class Ranker:
    """Finds at least the first `depth` chunks or, with `per_document`, documents by their best chunk."""

    plan: Plan
    nearest: Nearest | None
    depth: int
    per_document: bool
    weights: Sequence[Weight] = ()
    # A sort takes the place of tiers and gains, and relevance only breaks its ties.
    sort: Sequence[Json] = ()
    # Whether each hit comes with its record, and how much of the head is asked for.
    loads: bool = False
    head_size: int = HEAD

    def loading(self) -> "Ranker":
        """The same ranking with its records, which spares a round trip. Only its start is asked for at first."""
        chunks = self.depth * (_CHUNKS_A_PAGE if self.per_document else 1)
        return replace(self, loads=True, head_size=max(chunks, _FEWEST_LOADED)) if chunks <= HEAD else self

    def asks(self) -> list[Ask]:
        """What to send first. It is mostly all that is needed."""
        if self.sort:
            return [self._tail(Tier(0, [])) | {"sort": [*self.sort, "_score", "doc_key"], "track_scores": True}]
        is_deep = self.depth > (_USUAL_DOCUMENTS_IN_HEAD if self.per_document else HEAD)
        asks: list[Ask] = []
        for tier in self.plan.tiers:
            asks += [*self._heads(tier), *([self._tail(tier)] if is_deep else ())]
        return [*asks, self._vector_leg(self.nearest)] if self.nearest else asks

    def ranking(self, responses: list[Json], scope: SearchScope) -> Flow[Ranking]:
        """From the responses to `asks`."""
        if self.sort:
            hits = [hit._replace(in_head=False, keyword_rank=at) for at, hit in enumerate(self._read(responses[0]), 1)]
            return Ranking(hits, [], len(hits) < self._depth)
        near = (yield from self._nearest(self.nearest, responses[-1], scope)) if self.nearest else []
        each, heads = (len(responses) - bool(self.nearest)) // len(self.plan.tiers), 1 + bool(self.plan.favoured)
        found: dict[str, Ranked] = {}
        complete = True
        for at, tier in enumerate(self.plan.tiers):
            own = responses[at * each : (at + 1) * each]
            _add(found, self._best(tier, *own[:heads]))
            complete = len(own[0]["hits"]["hits"]) < self.head_size
            if not complete and len(found) < self._depth:
                if self.head_size < HEAD:
                    whole = replace(self, head_size=HEAD)
                    return (yield from whole.ranking((yield from scope.search(*whole.asks())), scope))
                # The engines refuse to collapse and rescore at once, so what the head lacks comes from another search.
                (tail,) = own[heads:] or (yield from scope.search(self._tail(tier)))
                _add(found, (hit._replace(in_head=False) for hit in self._read(tail, tier.level)))
                complete = len(tail["hits"]["hits"]) < self._depth
            if not complete:  # The rest of this tier goes before any of the next.
                break
        return Ranking(
            [hit._replace(keyword_rank=place) for place, hit in enumerate(found.values(), 1)],
            [hit._replace(vector_rank=place) for place, hit in enumerate(near, 1)],
            complete,
        )

    @property
    def _depth(self) -> int:
        return max(self.depth, FUSED_DOCUMENTS) if self.nearest else self.depth

    @property
    def _fetched(self) -> Json:
        return WITH_RECORDS if self.loads else IDS_ONLY

    def _scored(self, filters: list[Query]) -> Query:
        scored = (self.plan.scored_with_names if self.loads else None) or self.plan.scored
        return filtered(weighted(scored, self.weights), filters)

    def _heads(self, tier: Tier) -> list[Json]:
        """The best chunks, and the best of the favoured ones."""
        steps: list[Json] = [{"rescore_query": weighted(self.plan.pairs, self.weights)}] if self.plan.pairs else []
        factor = by_own_boost(multiplied({"match_all": {}}, self.plan.gains))
        steps.append({"rescore_query": factor, "score_mode": "multiply"})
        again = {"rescore": [{"window_size": HEAD, "query": step} for step in steps]}
        filters = [tier.filters, [*tier.filters, self.plan.favoured]] if self.plan.favoured else [tier.filters]
        return [{"query": self._scored(own), "size": self.head_size, **again, **self._fetched} for own in filters]

    def _best(self, tier: Tier, head: Json, favoured: Json | None = None) -> list[Ranked]:
        best = [*self._read(head, tier.level)]
        if favoured and best:  # A favoured hit that still scores below the head belongs to the tail.
            others = [*self._read(favoured, tier.level)]
            best += [hit for hit in others if hit.relevance > best[-1].relevance]
            if len(others) == self.head_size < HEAD:  # The order is unknown below the last favoured hit.
                best = [hit for hit in best if hit.relevance >= others[-1].relevance]
        return sorted(best, key=lambda hit: -hit.relevance)

    def _tail(self, tier: Tier) -> Json:
        grouping = {"collapse": {"field": "doc_key"}} if self.per_document else {}
        return {"query": self._scored(tier.filters), "size": self._depth, **grouping, **self._fetched}

    def _vector_leg(self, nearest: Nearest, *filters: Query) -> Nearest:
        options = IDS_ONLY | {"docvalue_fields": [*IDS_ONLY["docvalue_fields"], BOOST_FIELD]}
        return replace(nearest, count=HEAD, options=options, filters=[*nearest.filters, *filters])

    def _nearest(self, nearest: Nearest, response: Json, scope: SearchScope) -> Flow[list[Ranked]]:
        """A vector search cannot collapse, so it is asked again without the documents that it has given."""
        near: dict[str, Ranked] = {}
        while (
            _add(near, self._read(response)) and len(near) < FUSED_DOCUMENTS and len(response["hits"]["hits"]) == HEAD
        ):
            others = none_of([{"terms": {"doc_key": [*near]}}])
            (response,) = yield from scope.search(self._vector_leg(nearest, others))
        if not (self.weights and near):
            return [*near.values()]
        factors = scores_in(*(yield from scope.search(whole_factor_search([*near.values()], self.weights))))
        return [hit._replace(vector_factor=hit.vector_factor * factors.get(hit.record_id, 1)) for hit in near.values()]

    def _read(self, response: Json, tier: int = 0) -> Iterable[Ranked]:
        for chunk, unit, hit in identified(response, per_document=self.per_document):
            if self.loads:
                yield Ranked(chunk, unit, hit["_score"], tier, loaded=Loaded(hit["_source"], self.plan.is_partial(hit)))
            else:
                yield Ranked(chunk, unit, hit["_score"], tier, vector_factor=hit["fields"].get(BOOST_FIELD, [1])[0])


def _add(found: dict[str, Ranked], hits: Iterable[Ranked]) -> bool:
    """Keeps each unit's first hit. Returns whether any was new."""
    before = len(found)
    for hit in hits:
        found.setdefault(hit.unit, hit)
    return len(found) > before
