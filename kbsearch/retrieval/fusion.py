"""From a ranking to one order, with a score for each hit that follows that order."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kbsearch.models.results import ScorePart
from kbsearch.models.settings import Settings
from kbsearch.query.scoring import Meaning
from kbsearch.retrieval.ranked import Ranked
from kbsearch.retrieval.ranking import FUSED_DOCUMENTS

_TIER_LABEL = "exact identifier or quotation"
_GAIN_LABEL = "its name, or the order and number of terms"
# Less than any fused score, for keyword hits that are too deep to be fused.
_TAIL_SCORE = 1e-4
# A few words, or half of one, mostly name a page. Their meaning then only breaks near ties, and fills up the list.
_SHORT_QUERY = 3
_SHARE_IN_A_SHORT_QUERY = 0.25
_VECTOR_GAIN = 1.6
# The engines' score for a cosine of 0.
_UNRELATED = 0.5
_LEAST_LEAD = 1e-3
_ALMOST_ALL = 0.999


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


class Fused(NamedTuple):
    """The keyword and vector legs as one order. It is made here, so it needs no paid licence."""

    by_scores: bool
    k: float
    vector_share: float
    # The engine's scores tell how many chunks of the whole index have a word, which a view must not reveal.
    hides_scores: bool = False

    @classmethod
    def for_mode(cls, mode: str, settings: Settings, meaning: Meaning, *, hides_scores: bool) -> "Fused":
        by_scores = mode == "hybrid" and settings.fusion == "scores"
        share = {"keyword": 0, "hybrid": settings.vector_share, "vector": 1}[mode]
        if by_scores and len(meaning.terms) <= _SHORT_QUERY:
            share *= _SHARE_IN_A_SHORT_QUERY
        return cls(by_scores, settings.fusion_k, share, hides_scores)

    def fuse(self, keyword: Sequence[Ranked], vector: Sequence[Ranked]) -> list[Ranked]:
        """Each leg gives a document its best chunk's share."""
        head = [hit for hit in keyword if hit.in_head or (hit.keyword_rank or 1) <= FUSED_DOCUMENTS]
        fused = {}
        for hit, gain in zip(vector, self._gains(vector, is_keyword=False), strict=True):
            fused[hit.unit] = hit._replace(relevance=(part := self.vector_share * gain), by_meaning=part)
        for hit, gain in zip(head, self._gains(head, is_keyword=True), strict=True):
            if near := fused.get(hit.unit):
                hit = hit._replace(vector_rank=near.vector_rank, by_meaning=near.by_meaning)
            fused[hit.unit] = hit._replace(relevance=max((1 - self.vector_share) * gain + hit.by_meaning, _TAIL_SCORE))
        in_head = {hit.unit for hit in head}
        for hit in keyword:
            # How deep the tail goes depends on the page, so it must not move what is above it.
            if hit.unit not in in_head and (hit.tier or hit.unit not in fused):
                fused[hit.unit] = hit._replace(relevance=_TAIL_SCORE / (hit.keyword_rank or 1))
        order = sorted(fused.values(), key=lambda hit: (-hit.tier, -hit.relevance))
        if self.by_scores and self.hides_scores:
            return [hit._replace(relevance=1 / (self.k + at), by_meaning=0) for at, hit in enumerate(order, 1)]
        return order

    def _gains(self, leg: Sequence[Ranked], *, is_keyword: bool) -> list[float]:
        """From 0 to under 1, so that however large its weights, a hit stays in its tier."""
        factors = [1 if is_keyword else hit.vector_factor for hit in leg]
        if not self.by_scores:
            ranks = [(hit.keyword_rank if is_keyword else hit.vector_rank) or 1 for hit in leg]
            return [min(factor / (self.k + rank), 1) for rank, factor in zip(ranks, factors, strict=True)]
        scores = [hit.relevance for hit in leg]
        # A fused score is a mean in which the vector leg counts for more, since even its best hit is seldom near 1.
        whole = _ALMOST_ALL / (1 + (_VECTOR_GAIN - 1) * self.vector_share)
        if is_keyword:
            best = max(scores, default=0) or 1
            return [whole * score / best for score in scores]
        # Models differ in how alike they find unrelated texts. So this leg runs from its last hit to a perfect match.
        # A leg with few hits has all that there are, so its last may be a good one.
        last = min(scores if len(scores) >= FUSED_DOCUMENTS else [*scores, _UNRELATED]) - _LEAST_LEAD
        leads = (min((score - last) / (1 - last) * factor, 1) for score, factor in zip(scores, factors, strict=True))
        return [whole * _VECTOR_GAIN * lead for lead in leads]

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
        if self.by_scores and self.hides_scores:
            place = ScorePart(term="its place by words and meaning", contribution=hit.relevance)
            return _largest_first([ScorePart(term=_TIER_LABEL, contribution=hit.tier), place]) + _only_what_matched(
                terms
            )
        by_meaning = hit.by_meaning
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


def _largest_first(parts: Sequence[ScorePart]) -> list[ScorePart]:
    return sorted((part for part in parts if part.contribution > 0), key=lambda part: -part.contribution)


def _only_what_matched(terms: Sequence[ScorePart]) -> list[ScorePart]:
    """Not even their order may tell which term is the rarer."""
    matched = sorted({(part.term, part.field or "", part.frequency or 0) for part in terms})
    return [ScorePart(term=term, field=field, frequency=count, contribution=0) for term, field, count in matched]
