"""Load one page of ranked chunks, with the sections and explanations that go with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kbsearch.engine.steps import Flow, Json
from kbsearch.models.results import Hit, ScorePart, Section
from kbsearch.models.weights import Weight
from kbsearch.query.dsl import all_of, filtered, multiplied, preferring
from kbsearch.query.explanation import score_parts
from kbsearch.query.scoring import Plan
from kbsearch.query.snippets import Highlighter
from kbsearch.retrieval.fusion import ByRelevance, Fused
from kbsearch.retrieval.ranked import FIELDS_OF_A_HIT, FIELDS_OF_A_PAGE, FIELDS_OF_A_SECTION, Loaded, Ranked, with_ids
from kbsearch.retrieval.scope import SearchScope
from kbsearch.retrieval.weighing import OWN_BOOST_LABEL, factor_searches, scores_in
from kbsearch.schema.records import text_of

MAX_SECTIONS = 10

_PIN_LABEL = "pinned to this query"
# A section may have several matching chunks.
_CHUNKS_A_SECTION = 4
# A deciding term counts for this much when one page's sections are ordered.
_TIER_GAIN = 10


@dataclass(frozen=True)
class Loader:
    plan: Plan
    scoring: Fused | ByRelevance
    highlighter: Highlighter
    sections: int
    explain: bool
    weights: Sequence[Weight]

    def hits(self, page: list[Ranked], scope: SearchScope) -> Flow[list[Hit] | None]:
        """In one round trip at most. None if one of the chunks has been replaced since it was ranked."""
        if not page:
            return []
        loaded = {ranked.record_id: ranked.loaded for ranked in page if ranked.loaded}
        bodies = {"records": self._records(page)} if len(loaded) < len(page) else {}
        bodies |= {"explanations": self._explaining(page)} if self.explain else {}
        bodies |= {"sections": self._other_chunks(page)} if self.sections > 1 else {}
        weighing = factor_searches(page, self.weights) if self.explain else {}
        responses = yield from scope.search(*bodies.values(), *weighing.values())
        answered = dict(zip(bodies, responses, strict=False))
        found = {name: response["hits"]["hits"] for name, response in answered.items()}
        loaded |= {hit["_id"]: Loaded(hit["_source"], self.plan.is_partial(hit)) for hit in found.get("records", ())}
        if len(loaded) < len(page):
            return None
        parts = {hit["_id"]: score_parts(hit["_explanation"]) for hit in found.get("explanations", ())}
        factors = dict(zip(weighing, map(scores_in, responses[len(bodies) :]), strict=True))
        pages = answered["sections"]["aggregations"]["pages"]["buckets"] if "sections" in answered else ()
        others = {bucket["key"]: bucket["best"]["hits"]["hits"] for bucket in pages}
        hits = []
        for ranked in page:
            (record, is_partial), is_pinned = loaded[ranked.record_id], ranked.pinned_score is not None
            fields = hit_fields(record, self.highlighter)
            hits.append(
                Hit(
                    **fields,
                    score=ranked.pinned_score or self.scoring.score(ranked),
                    partial=is_partial and not is_pinned,
                    pinned=is_pinned,
                    keyword_rank=ranked.keyword_rank,
                    vector_rank=ranked.vector_rank,
                    rerank_score=ranked.rerank_score,
                    sections=self._best_sections(fields, others.get(_revision_of(ranked), ())),
                    explanation=self._explanation(ranked, parts, factors) if self.explain else None,
                )
            )
        return hits

    def _records(self, page: list[Ranked]) -> Json:
        query = preferring(all_of([with_ids(page)]), self.plan.named_terms if self.plan.finds_partial_hits else ())
        return {"query": query, "size": len(page), "_source": FIELDS_OF_A_HIT}

    def _explanation(
        self, hit: Ranked, parts: Mapping[str, list[ScorePart]], factors: Mapping[str, Mapping[str, float]]
    ) -> list[ScorePart]:
        if hit.pinned_score:
            return [ScorePart(term=_PIN_LABEL, contribution=hit.pinned_score)]
        own = {label: factor for label, of_all in factors.items() if (factor := of_all.get(hit.record_id, 1)) != 1}
        if not hit.in_head:  # A page's own boost applies only to the head, which is scored again.
            own.pop(OWN_BOOST_LABEL, None)
        return self.scoring.explain(hit, parts.get(hit.record_id, []), own)

    def _best_sections(self, hit: Json, others: Sequence[Json]) -> list[Section]:
        """The hit's own section comes first."""
        sections = {(hit["url"], hit["section_heading"], *hit["headings"]): Section(**hit)} if self.sections else {}
        for record in (other["_source"] for other in others):
            place = (record["url"], record["section_heading"], *_trail_of(record))
            if len(sections) < self.sections and place not in sections:
                sections[place] = Section(**_section_fields(record, self.highlighter))
        return [*sections.values()]

    def _other_chunks(self, page: list[Ranked]) -> Json:
        revisions = [*{_revision_of(ranked) for ranked in page}]
        by_tier = [(all_of(tier.filters), _TIER_GAIN * tier.level) for tier in self.plan.tiers if tier.filters]
        scored = multiplied(self.plan.scored, [*self.plan.gains, *by_tier])
        best = {"top_hits": {"size": _CHUNKS_A_SECTION * self.sections, "_source": FIELDS_OF_A_SECTION}}
        # With `collapse`, the engine would run the whole query again for each page's inner hits.
        by_revision = {"field": "revision", "size": len(revisions), "execution_hint": "map"}
        pages = {"terms": by_revision, "aggs": {"best": best}}
        query = filtered(scored, [{"terms": {"revision": revisions}}])
        # Only a search that asks for a hit is scored by the word counts of all shards.
        return {"query": query, "size": 1, "_source": False, "track_total_hits": False, "aggs": {"pages": pages}}

    def _explaining(self, page: list[Ranked]) -> Json:
        pairs = [filtered(self.plan.pairs, [with_ids([hit for hit in page if hit.in_head])])] if self.plan.pairs else []
        query = filtered(preferring(self.plan.scored, pairs), [with_ids(page)])
        return {"query": query, "size": len(page), "_source": False, "explain": True}


def hit_fields(record: Json, highlighter: Highlighter) -> dict[str, Any]:
    """All that a hit takes from its record."""
    of_the_page = {name: record[name] for name in FIELDS_OF_A_PAGE if name in record}
    return of_the_page | _section_fields(record, highlighter) | {"title_highlights": highlighter.marks(record["title"])}


def _section_fields(record: Json, highlighter: Highlighter) -> dict[str, Any]:
    snippet, highlights = highlighter.snippet(record["text"])
    heading = record["section_heading"]
    return {
        "section_heading": heading,
        "headings": _trail_of(record),
        "position": record["position"],
        "text": text_of(record),
        "url": record["url"],
        "snippet": snippet,
        "highlights": highlights,
        "heading_highlights": highlighter.marks(heading),
    }


def _trail_of(record: Json) -> list[str]:
    """Records from before format 2, and a caller's own chunks, may have only their nearest heading."""
    return record.get("headings") or [*filter(None, [record["section_heading"]])]


def _revision_of(chunk: Ranked) -> str:
    return chunk.record_id.rpartition("-")[0]
