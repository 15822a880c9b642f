"""From a ranking to one order, with a score for each hit that follows that order."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kbsearch.models.results import ScorePart
from kbsearch.models.settings import Settings
from kbsearch.retrieval.ranked import Ranked
from kbsearch.retrieval.ranking import FUSED_DOCUMENTS

_TIER_LABEL = "exact identifier or quotation"
_GAIN_LABEL = "its name, or the order and number of terms"
# Less than any fused score, for keyword hits that are too deep to be fused.
_TAIL_SCORE = 1e-4


class ByRelevance(NamedTuple):
    """For keyword search. A score is the engine's, raised above those of lower tiers."""

    # What each tier adds.
    step: float = 0
    lowest_tier: int = 0

    def score(self, hit: Ranked) -> float:
        return hit.relevance + (hit.tier - self.lowest_tier) * self.step

    def explain(self, hit: Ranked, terms: Sequence[ScorePart], factors: Mapping[str, float]) -> list[ScorePart]:
        """The weights come last, each with what it did to the score so far."""
        score = hit.relevance / math.prod(factors.values())
        gained = score - sum(part.contribution for part in terms)
        parts = [*terms, ScorePart(term=_TIER_LABEL, contribution=self.score(hit) - hit.relevance)]
        # The engine adds up in single precision.
        parts = _largest_first([*parts, ScorePart(term=_GAIN_LABEL, contribution=gained * (gained > score / 1e4))])
        for label, factor in factors.items():
            parts.append(ScorePart(term=label, factor=factor, contribution=score * (factor - 1)))
            score *= factor
        return parts


class ByRank(NamedTuple):
    """Reciprocal rank fusion of the keyword and vector legs. It runs here, so it needs no paid licence."""

    k: float
    keyword_weight: float
    vector_weight: float
    # The engine's scores tell how many chunks of the whole index have a word, which a view must not reveal.
    hides_scores: bool = False

    @classmethod
    def for_mode(cls, mode: str, settings: Settings, *, hides_scores: bool = False) -> "ByRank":
        share = {"keyword": 0, "hybrid": settings.vector_share, "vector": 1}[mode]
        return cls(settings.fusion_k, 1 - share, share, hides_scores)

    def fuse(self, keyword: Sequence[Ranked], vector: Sequence[Ranked]) -> list[Ranked]:
        fused = {hit.unit: hit._replace(relevance=self._by_meaning(hit)) for hit in vector}
        for hit in keyword:
            near, rank = fused.get(hit.unit), hit.keyword_rank or 1
            if hit.in_head or rank <= FUSED_DOCUMENTS:
                both = hit._replace(vector_rank=near.vector_rank, vector_factor=near.vector_factor) if near else hit
                relevance = self.keyword_weight / (self.k + rank) + self._by_meaning(both)
                fused[hit.unit] = both._replace(relevance=max(relevance, _TAIL_SCORE))
            elif hit.tier or near is None:
                # How deep the tail goes depends on the page, so it must not move what is above it.
                fused[hit.unit] = hit._replace(relevance=_TAIL_SCORE / rank)
        return sorted(fused.values(), key=lambda hit: (-hit.tier, -hit.relevance))

    def score(self, hit: Ranked) -> float:
        """Each tier adds 1, which is more than the legs can."""
        return hit.tier + hit.relevance

    def explain(self, hit: Ranked, terms: Sequence[ScorePart], factors: Mapping[str, float]) -> list[ScorePart]:
        """Weights have already had their effect on the legs, so they add nothing here."""
        weights = [ScorePart(term=label, factor=factor, contribution=0) for label, factor in factors.items()]
        return self._by_legs(hit, terms) + weights

    def _by_legs(self, hit: Ranked, terms: Sequence[ScorePart]) -> list[ScorePart]:
        """The terms share the keyword leg's part in proportion to their own scores."""
        terms = [part for part in terms if part.field] if hit.keyword_rank else []
        by_meaning = self._by_meaning(hit)
        by_words = hit.relevance - by_meaning
        parts = [
            ScorePart(term=_TIER_LABEL, contribution=hit.tier),
            ScorePart(term=f"meaning (rank {hit.vector_rank})", contribution=by_meaning),
        ]
        if self.hides_scores or not terms:
            parts.append(ScorePart(term=f"words (rank {hit.keyword_rank})", contribution=by_words))
            return _largest_first(parts) + _only_what_matched(terms)
        scale = by_words / sum(part.contribution for part in terms)
        return _largest_first(
            parts + [part.model_copy(update={"contribution": part.contribution * scale}) for part in terms]
        )

    def _by_meaning(self, hit: Ranked) -> float:
        share = self.vector_weight / (self.k + hit.vector_rank) if hit.vector_rank else 0
        # However large its weights, a hit stays in its tier.
        return min(share * hit.vector_factor, self.vector_weight)


def _largest_first(parts: Sequence[ScorePart]) -> list[ScorePart]:
    return sorted((part for part in parts if part.contribution > 0), key=lambda part: -part.contribution)


def _only_what_matched(terms: Sequence[ScorePart]) -> list[ScorePart]:
    """Not even their order may tell which term is the rarer."""
    matched = sorted({(part.term, part.field or "", part.frequency or 0) for part in terms})
    return [ScorePart(term=term, field=field, frequency=count, contribution=0) for term, field, count in matched]
