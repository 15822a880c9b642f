"""Reciprocal rank fusion of the keyword and vector legs. It runs here, so it needs no paid licence."""

from collections.abc import Sequence
from typing import NamedTuple

from kbsearch.models.results import ScorePart
from kbsearch.models.settings import Settings
from kbsearch.query.explanation import EXACT_LABEL
from kbsearch.query.scoring import EXACT_BONUS

# Less than any fused score, for keyword hits that are too deep to be fused.
_TAIL_SCORE = 1e-4


class Ranked(NamedTuple):
    record_id: str
    # What is listed once: the document, or with per="chunk" the chunk.
    unit: str
    score: float
    in_head: bool
    keyword_rank: int | None = None
    vector_rank: int | None = None


class Fusion(NamedTuple):
    k: float
    keyword_weight: float
    vector_weight: float

    @classmethod
    def for_mode(cls, mode: str, settings: Settings) -> "Fusion":
        share = settings.vector_share if mode == "hybrid" else 1
        return cls(settings.fusion_k, 1 - share, share)

    def fuse(self, keyword: Sequence[Ranked], vector: Sequence[Ranked]) -> list[Ranked]:
        """Each rare identifier that a hit holds adds 1, which is more than the legs can."""
        fused = {hit.unit: hit._replace(score=self.vector_part(hit.vector_rank)) for hit in vector}
        for hit in keyword:
            identifiers = hit.score // EXACT_BONUS
            near = fused.get(hit.unit)
            if hit.in_head:
                vector_rank = near.vector_rank if near else None
                score = identifiers + self.keyword_part(hit.keyword_rank) + self.vector_part(vector_rank)
                fused[hit.unit] = hit._replace(score=max(score, identifiers + _TAIL_SCORE), vector_rank=vector_rank)
            elif identifiers or near is None:
                # How deep the tail goes depends on the page, so it must not move what is above it.
                fused[hit.unit] = hit._replace(score=identifiers + _TAIL_SCORE / (hit.keyword_rank or 1))
        return sorted(fused.values(), key=lambda hit: -hit.score)

    def keyword_part(self, rank: int | None) -> float:
        return self.keyword_weight / (self.k + rank) if rank else 0

    def vector_part(self, rank: int | None) -> float:
        return self.vector_weight / (self.k + rank) if rank else 0

    def explain(self, hit: Ranked, keyword_parts: Sequence[ScorePart]) -> list[ScorePart]:
        """The terms share the keyword leg's part in proportion to their own scores."""
        identifiers, by_meaning = hit.score // 1, self.vector_part(hit.vector_rank)
        terms = [part for part in keyword_parts if part.field] if hit.keyword_rank else []
        scale = (hit.score - identifiers - by_meaning) / (sum(part.contribution for part in terms) or 1)
        parts = [
            ScorePart(term=EXACT_LABEL, contribution=identifiers),
            ScorePart(term=f"meaning (rank {hit.vector_rank})", contribution=by_meaning),
            *(part.model_copy(update={"contribution": part.contribution * scale}) for part in terms),
        ]
        return sorted((part for part in parts if part.contribution > 0), key=lambda part: -part.contribution)
