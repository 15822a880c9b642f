"""Reciprocal rank fusion of the keyword and vector legs. It runs here, so it needs no paid licence."""

from collections.abc import Sequence
from typing import NamedTuple

from kbsearch.models.results import ScorePart
from kbsearch.models.settings import Settings
from kbsearch.query.explanation import EXACT_LABEL
from kbsearch.query.scoring import EXACT_BONUS

# Less than any fused score, for keyword hits that are too deep to be fused.
_TAIL_SCORE = 1e-4
# Each leg gives at least this many documents, even where a long one has all of its best chunks.
FUSED_DOCUMENTS = 20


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
    # The engine's scores tell how many chunks of the whole index have a word, which a view must not reveal.
    hides_scores: bool = False

    @classmethod
    def for_mode(cls, mode: str, settings: Settings, *, hides_scores: bool = False) -> "Fusion":
        share = {"keyword": 0, "hybrid": settings.vector_share, "vector": 1}[mode]
        return cls(settings.fusion_k, 1 - share, share, hides_scores)

    def fuse(self, keyword: Sequence[Ranked], vector: Sequence[Ranked]) -> list[Ranked]:
        """Each rare identifier that a hit holds adds 1, which is more than the legs can."""
        fused = {hit.unit: hit._replace(score=self.vector_part(hit.vector_rank)) for hit in vector}
        for hit in keyword:
            identifiers = hit.score // EXACT_BONUS
            near = fused.get(hit.unit)
            if hit.in_head or (hit.keyword_rank or 0) <= FUSED_DOCUMENTS:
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
        by_words = hit.score - identifiers - by_meaning
        parts = [
            ScorePart(term=EXACT_LABEL, contribution=identifiers),
            ScorePart(term=f"meaning (rank {hit.vector_rank})", contribution=by_meaning),
        ]
        if self.hides_scores:
            parts.append(ScorePart(term=f"words (rank {hit.keyword_rank})", contribution=by_words))
        else:
            scale = by_words / (sum(part.contribution for part in terms) or 1)
            parts += [part.model_copy(update={"contribution": part.contribution * scale}) for part in terms]
        parts = sorted((part for part in parts if part.contribution > 0), key=lambda part: -part.contribution)
        return parts + _only_what_matched(terms) if self.hides_scores else parts


def _only_what_matched(terms: Sequence[ScorePart]) -> list[ScorePart]:
    """Not even their order may tell which term is the rarer."""
    matched = sorted({(part.term, part.field or "", part.frequency or 0) for part in terms})
    return [ScorePart(term=term, field=field, frequency=count, contribution=0) for term, field, count in matched]
