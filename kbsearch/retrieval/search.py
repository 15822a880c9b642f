"""A search from text to results: understand it, plan it, retrieve the ranking, fuse its legs, present one page."""

from dataclasses import dataclass, field, replace

from kbsearch.catalog import Index
from kbsearch.embedding.vectorizer import MAX_PIECE, Vectorizer
from kbsearch.engine.steps import Flow, Json, compute
from kbsearch.errors import InputError, UnavailableError
from kbsearch.models.results import Mode, SearchResults
from kbsearch.query.builder import template_clauses
from kbsearch.query.dsl import any_of, filtered
from kbsearch.query.explanation import name_typed_words
from kbsearch.query.scoring import Meaning, Plan, plan
from kbsearch.query.snippets import Highlighter
from kbsearch.retrieval.counting import Counts, check_facets
from kbsearch.retrieval.fusion import ByRelevance, Fused
from kbsearch.retrieval.loading import Loader
from kbsearch.retrieval.ordering import sort_clauses
from kbsearch.retrieval.pins import pinned_hits, pins_for, with_pins_first
from kbsearch.retrieval.ranked import Ranked, with_ids
from kbsearch.retrieval.ranking import Ranker, Ranking
from kbsearch.retrieval.request import SearchRequest
from kbsearch.retrieval.reranking import reranked
from kbsearch.retrieval.scope import Ask, Nearest, SearchScope
from kbsearch.retrieval.spreading import spread_over_chunks
from kbsearch.retrieval.understanding import Understanding, ask_as_meant
from kbsearch.schema.records import digest

_ATTEMPTS = 5


def search(index: Index, scope: SearchScope, request: SearchRequest, vectorizer: Vectorizer) -> Flow[SearchResults]:
    mode = request.mode or ("hybrid" if index.settings.vectors and not request.sort else "keyword")
    check_facets([*request.facets], index)
    if mode != "keyword" and not index.settings.vectors:
        raise InputError(
            f"{index.name!r} has no vectors, which {mode} search needs. "
            f"Add them with `kbsearch rebuild {index.name} --embedder builtin`."
        )
    scope = replace(scope, choices=request.choices, preference=digest(request.text, size=4))
    attempt = _Search(index, scope, request, mode, vectorizer)
    for _ in range(_ATTEMPTS):
        if (results := (yield from attempt.run())) is not None:
            return results
    raise UnavailableError("The hits kept changing while they were being loaded. Try again.")


@dataclass(frozen=True)
class _Search:
    index: Index
    scope: SearchScope
    request: SearchRequest
    mode: Mode
    vectorizer: Vectorizer
    _vectors: dict[str, list[float]] = field(default_factory=dict)

    def run(self) -> Flow[SearchResults | None]:
        """None if a hit was replaced between ranking and loading."""
        request, scope = self.request, self.scope
        understood, ranker, responses = yield from ask_as_meant(
            request.text, self.index, scope, self._plan, prefix=request.prefix, correct=request.correct
        )
        # A keyword search has asked for its total and its facets too. Those responses come last.
        ranked_in = len(responses) - (1 + len(request.facets) if self.mode == "keyword" else 0)
        responses, counted = responses[:ranked_in], responses[ranked_in:]
        ranking = yield from ranker.ranking(responses, scope)
        if self._may_spread(ranking, understood):
            ranker, counted = replace(ranker, plan=(yield from spread_over_chunks(ranker.plan, scope))), []
            ranking = yield from ranker.ranking((yield from scope.search(*ranker.asks())), scope)

        found, meaning = ranker.plan, understood.meaning
        scoring, order = self._fuse(found, meaning, ranking, responses)
        if request.rerank:
            if (again := (yield from reranked(order, meaning.text, request.rerank, scope))) is None:
                return None
            order = again
        pins = [] if request.sort else pins_for(self.index, request.text, meaning.text)
        if pinned := (yield from pinned_hits(pins, found.scored, scope, per_document=request.per_document)):
            order, counted = with_pins_first(pinned, order, max(map(scoring.score, order), default=0)), []
        if ranker.nearest or pinned:
            found = replace(found, matches=any_of([found.matches, with_ids([*ranking.vector, *pinned])]))
        highlighter = Highlighter([*meaning.terms, *meaning.extras], self.index.settings.language)
        loader = Loader(found, scoring, highlighter, request.sections, request.explain, ranker.weights)
        if (hits := (yield from loader.hits(order[request.offset : request.depth], scope))) is None:
            return None
        for hit in hits if request.explain else ():
            name_typed_words(hit.explanation or [], [*meaning.terms, *meaning.typed], self.index.settings.language)
        results = SearchResults(hits=hits, mode=self.mode, total=len(order))
        results.corrections, results.missing_terms = understood.corrections, understood.missing
        if request.facets or not ranking.complete:
            counts = self._counts(found)
            counted = counted or (yield from scope.search(*counts.asks()))
            results.facets = yield from counts.facets(counted, scope)
            if not ranking.complete:
                total, results.approximate = counts.total(counted)
                results.total = max(results.total, total)
        return results

    def _fuse(
        self, planned: Plan, meaning: Meaning, ranking: Ranking, responses: list[Json]
    ) -> tuple[Fused | ByRelevance, list[Ranked]]:
        in_view = bool(self.scope.view_filters)
        if self.mode == "keyword" and not in_view:
            best = max((response["hits"]["max_score"] or 0 for response in responses), default=0)
            return ByRelevance() if self.request.sort else ByRelevance(best, planned.tiers[-1].level), ranking.keyword
        fused = Fused.for_mode(self.mode, self.index.settings, meaning, hides_scores=in_view)
        return fused, fused.fuse(ranking.keyword, ranking.vector)

    def _plan(self, understood: Understanding) -> Flow[tuple[Ranker, list[Ask]]]:
        request, settings = self.request, self.index.settings
        planned = plan(understood.meaning, settings, strict=request.wants_full_hits)
        ranker = Ranker(
            planned,
            None,
            request.ranked_depth,
            request.per_document,
            settings.weights,
            sort_clauses(request.sort, settings),
        )
        if self.mode == "keyword":
            # These need a second request anyway, and it loads only the hits that are shown.
            if not (request.explain or request.rerank or request.sections > 1):
                ranker = ranker.loading()
            return ranker, [*ranker.asks(), *self._counts(planned).asks()]
        if self.mode == "vector":  # By meaning alone, words count only where they hold a rare identifier.
            clauses = template_clauses(self.index.settings)
            holders = [any_of([clauses.holding(term) for term in understood.meaning.decisive])]
            planned = replace(
                planned, matches=filtered(planned.matches, holders), scored=filtered(planned.scored, holders)
            )
        nearest = replace((yield from self._nearest(understood)), filters=[planned.rule] * self.request.strict)
        ranker = replace(ranker, plan=planned, nearest=nearest)
        return ranker, ranker.asks()

    def _nearest(self, understood: Understanding) -> Flow[Nearest]:
        model = self.index.settings.vectors
        assert model is not None
        # The typed word stays: one that the index lacks may be no typo, and mean just what is wanted.
        typed = self.request.text[:MAX_PIECE].encode(errors="ignore").decode()
        if (text := " ".join([typed, *understood.corrections.values()])) not in self._vectors:
            (self._vectors[text],) = yield from compute(lambda: self.vectorizer.embed(model, [text], are_queries=True))
        return Nearest(self._vectors[text], model.on_elasticsearch)

    def _counts(self, planned: Plan) -> Counts:
        return Counts(planned.matches, [*self.request.facets], per_document=self.request.per_document)

    def _may_spread(self, ranking: Ranking, understood: Understanding) -> bool:
        found_nothing = self.mode == "keyword" and not ranking.keyword
        return (
            found_nothing
            and len(understood.meaning.terms) == 2
            and not (self.request.wants_full_hits or understood.missing)
        )
