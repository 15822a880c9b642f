"""A search from text to results: understand it, rank the chunks, load one page of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from kbsearch.catalog import Index
from kbsearch.embedding.vectorizer import MAX_PIECE, Vectorizer
from kbsearch.engine.steps import Flow, compute
from kbsearch.errors import InputError, UnavailableError
from kbsearch.models.results import Mode, SearchResults
from kbsearch.query.builder import template_clauses
from kbsearch.query.clauses import TemplateClauses
from kbsearch.query.dsl import Query, any_of, filtered
from kbsearch.query.scoring import Plan, plan
from kbsearch.query.snippets import Highlighter
from kbsearch.query.terms import require_text
from kbsearch.retrieval import counting
from kbsearch.retrieval.fusion import Fusion
from kbsearch.retrieval.loading import Matches, load_page, with_ids
from kbsearch.retrieval.ranking import Ranking, documents_with_all, head_body, rank
from kbsearch.retrieval.scope import Nearest, Scope
from kbsearch.retrieval.understanding import Understanding, understand
from kbsearch.schema.records import digest

MAX_DEPTH = 10_000
_ATTEMPTS = 5


@dataclass(frozen=True)
class Search:
    text: str
    size: int = 10
    offset: int = 0
    strict: bool = False
    per: Literal["document", "chunk"] = "document"
    facets: Sequence[str] = ()
    explain: bool = False
    mode: Mode | None = None
    in_view: bool = False

    @property
    def depth(self) -> int:
        return self.offset + self.size

    @property
    def per_document(self) -> bool:
        return self.per == "document"

    def __post_init__(self) -> None:
        require_text(self.text)
        if not (isinstance(self.size, int) and isinstance(self.offset, int)):
            raise InputError("size and offset must be whole numbers.")
        if self.size < 0 or self.offset < 0 or self.depth > MAX_DEPTH:
            raise InputError(
                f"size and offset must not be negative, nor add up to over {MAX_DEPTH:,}. "
                "To reach deeper hits, narrow the query or add a filter."
            )
        if self.per not in ("document", "chunk"):
            raise InputError(f"Unknown per={self.per!r}. Use 'document' or 'chunk'.")
        if self.mode not in (None, *get_args(Mode)):
            raise InputError(f"Unknown mode={self.mode!r}. Use 'keyword', 'hybrid' or 'vector'.")
        if len(self.facets) > counting.MAX_FACETS:
            raise InputError(f"facets must be a list of at most {counting.MAX_FACETS} metadata keys.")


def search(index: Index, filters: Sequence[Query], request: Search, vectorizer: Vectorizer) -> Flow[SearchResults]:
    mode = request.mode or ("hybrid" if index.settings.vectors else "keyword")
    if mode != "keyword" and not index.settings.vectors:
        raise InputError(
            f"{index.name!r} has no vectors, which {mode} search needs. "
            f"Add them with `kbsearch rebuild {index.name} --embedder builtin`."
        )
    for _ in range(_ATTEMPTS):
        scope = Scope(index.name, filters, preference=digest(request.text, size=4))
        if (results := (yield from _attempt(index, scope, request, mode, vectorizer))) is not None:
            return results
    raise UnavailableError("The hits kept changing while they were being loaded. Try again.")


def _attempt(
    index: Index, scope: Scope, request: Search, mode: Mode, vectorizer: Vectorizer
) -> Flow[SearchResults | None]:
    """None if a hit was replaced between ranking and loading."""
    clauses = template_clauses(index.settings)

    def prepare(query: Understanding) -> Plan:
        planned = plan(query.terms, query.decisive, clauses, strict=request.strict)
        if mode == "keyword":
            scope.expect(
                head_body(planned),
                counting.count_body(planned.matches, request.facets, per_document=request.per_document),
            )
        return planned

    query = yield from understand(request.text, scope, index.vocabulary, clauses, on_guess=prepare)
    planned = prepare(query)
    fusion = Fusion.for_mode(mode, index.settings, hides_scores=request.in_view)
    if mode == "keyword":
        matches = yield from _by_keyword(planned, query, clauses, scope, request)
        if fusion.hides_scores:
            matches = replace(matches, order=fusion.fuse(matches.order, []), fusion=fusion)
    else:
        nearest = yield from _nearest(index, query, request, vectorizer)
        nearest = replace(nearest, filters=[planned.rule] if request.strict else [])
        if mode == "vector":  # By meaning alone, words count only where they hold a rare identifier.
            holders = [any_of([clauses.holding(term) for term in query.decisive])]
            planned = replace(
                planned, matches=filtered(planned.matches, holders), scored=filtered(planned.scored, holders)
            )
        matches = yield from _fused(planned, nearest, fusion, scope, request)
    shown = matches.order[request.offset : request.depth]
    highlighter = Highlighter(query.terms, index.settings.language)
    results = yield from load_page(matches, shown, scope, highlighter, request.facets, explain=request.explain)
    if results:
        results.mode, results.corrections, results.missing_terms = mode, query.corrections, query.missing
    return results


def _rank(plan: Plan, nearest: Nearest | None, scope: Scope, request: Search) -> Flow[Ranking]:
    return rank(plan, nearest, scope, depth=request.depth, per_document=request.per_document)


def _by_keyword(
    plan: Plan, query: Understanding, clauses: TemplateClauses, scope: Scope, request: Search
) -> Flow[Matches]:
    ranking = yield from _rank(plan, None, scope, request)
    if not ranking.keyword and len(query.terms) == 2 and not (request.strict or query.missing):
        each = [clauses.matching(term) for term in query.terms]
        spread = filtered(any_of(each), [{"terms": {"doc_key": (yield from documents_with_all(each, scope))}}])
        plan = Plan(spread, spread, plan.rule, None)
        ranking = yield from _rank(plan, None, scope, request)
    return Matches(plan, ranking.keyword, ranking.complete, request.per_document)


def _nearest(index: Index, query: Understanding, request: Search, vectorizer: Vectorizer) -> Flow[Nearest]:
    model = index.settings.vectors
    assert model is not None
    # The typed word stays: one that the index lacks may be no typo, and mean just what is wanted.
    text = " ".join([request.text[:MAX_PIECE].encode(errors="ignore").decode(), *query.corrections.values()])
    (vector,) = yield from compute(lambda: vectorizer.embed(model, [text]))
    return Nearest(vector, model.on_elasticsearch)


def _fused(plan: Plan, nearest: Nearest, fusion: Fusion, scope: Scope, request: Search) -> Flow[Matches]:
    ranking = yield from _rank(plan, nearest, scope, request)
    plan = replace(plan, matches=any_of([plan.matches, with_ids(ranking.vector)]))
    order = fusion.fuse(ranking.keyword, ranking.vector)
    return Matches(plan, order, ranking.complete, request.per_document, fusion)
