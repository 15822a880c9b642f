"""The query that needs no round trip: the rule, with typos forgiven word by word."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from kbsearch.errors import InputError
from kbsearch.models.settings import Settings
from kbsearch.query.clauses import UNSTEMMED_WEIGHT, AppClauses, Clauses, TemplateClauses
from kbsearch.query.dsl import Query, any_of, best_of, boosted, constant, multi_match, preferring
from kbsearch.query.terms import Kind, Term, split_terms
from kbsearch.query.variants import near_prefix_pattern
from kbsearch.query.vocabulary import Vocabulary, most_telling
from kbsearch.schema.values import as_list

Require: TypeAlias = Literal["rule", "any"]
Fields: TypeAlias = Mapping[str, float] | Sequence[str]

# Both engines allow at least 1,024 clauses. The rest is left for the app's own.
CLAUSE_BUDGET = 900
MAX_FIELDS = 16
MAX_FUZZY_WORDS = 12
MAX_EXPANSIONS = 10
# A near spelling earns at most this, and the typed word at least this.
TYPO_CEILING = 1.0
TYPO_WEIGHT = 0.25
_SLIPPED_PREFIX_SCORE = 0.05
# Per term of the query, so that a rare identifier outweighs all the others together.
IDENTIFIER_WEIGHT = 4


def build_query(
    text: str,
    *,
    fields: Fields | None = None,
    require: Require = "rule",
    prefix: bool = False,
    language: str = "english",
    stop_words: Iterable[str] | None = None,
) -> Query:
    """The `query` of a search request, for our template or, with `fields`, for an app's own index.

    One or two terms must all match, and half of more; `require="any"` needs one. Stop words, which are
    the language's unless given, are not terms: they must cover what the fields' analyzers drop.
    With `prefix`, the last word may be unfinished.
    """
    settings = Settings.of({"language": language, "stop_words": None if stop_words is None else as_list(stop_words)})
    clauses = template_clauses(settings) if fields is None else AppClauses(_boosts(fields))
    return compose(text, Vocabulary(settings), clauses, require, prefix=prefix)


def template_clauses(settings: Settings, unstemmed_weight: float = UNSTEMMED_WEIGHT) -> TemplateClauses:
    return TemplateClauses({str(name): boost for name, boost in settings.boosts.items()}, unstemmed_weight)


def compose(text: str, vocabulary: Vocabulary, clauses: Clauses, require: Require, *, prefix: bool) -> Query:
    if require not in ("rule", "any"):
        raise InputError(f"Unknown require={require!r}. Use 'rule' or 'any'.")
    typed = split_terms(text, prefix=prefix)
    terms, spare = within_budget(vocabulary.terms(typed), clauses, CLAUSE_BUDGET, uses=2)
    if not terms:
        return {"match_none": {}}
    # Long words are the likeliest to be mistyped, and have the fewest neighbours.
    words = sorted((t for t in terms if t.kind is Kind.WORD and len(t.text) > 2), key=lambda t: -len(t.text))
    affordable = spare // (MAX_EXPANSIONS * len(clauses.unstemmed_fields))
    fuzzy = words[: min(MAX_FUZZY_WORDS, affordable)]
    should = [_term_clause(term, clauses, fuzzy=term in fuzzy, among=len(terms)) for term in terms]
    # Wrapped, because the clients' Search objects merge an outer bool with their own and cannot read percentages.
    query = {"must": [any_of(should, minimum_should_match=1 if require == "any" else rule(len(terms)))]}
    spare -= len(fuzzy) * MAX_EXPANSIONS * len(clauses.unstemmed_fields)
    for term in vocabulary.extras(typed, terms):
        if (spare := spare - clauses.cost(term)) >= 0:
            query.setdefault("should", []).append(clauses.typed(term))
    return {"bool": query}


def rule(term_count: int) -> str:
    return "100%" if term_count <= 2 else "50%"


def within_budget(terms: list[Term], clauses: Clauses, budget: int, *, uses: int) -> tuple[list[Term], int]:
    """The terms that fit when each is used up to `uses` times, and the budget left. Synonyms go first."""

    def cost(term: Term) -> int:
        return clauses.cost(term) * uses

    while len(terms) > 1 and sum(map(cost, terms)) > budget:
        terms = most_telling(terms, len(terms) - 1)
    budget -= sum(map(cost, terms))
    kept = []
    for term in terms:
        synonyms = []
        for synonym in term.synonyms:
            if cost(synonym) <= budget:
                budget -= cost(synonym)
                synonyms.append(synonym)
        kept.append(replace(term, synonyms=tuple(synonyms)))
    return kept, max(budget, 0)


def _term_clause(term: Term, clauses: Clauses, *, fuzzy: bool, among: int) -> Query:
    typed = clauses.matching(term)
    if term.can_decide:
        return preferring(typed, [boosted(clauses.by_rarity(term), IDENTIFIER_WEIGHT * among)])
    if not fuzzy:
        return typed
    near = multi_match(
        term.text,
        clauses.unstemmed_fields,
        fuzziness="AUTO",
        prefix_length=1,
        max_expansions=MAX_EXPANSIONS,
        operator="and",
        boost=TYPO_WEIGHT,
    )
    if term.is_prefix and (pattern := near_prefix_pattern(term.text)):
        slipped = [{"regexp": {field: f"{pattern}.*"}} for field in clauses.unstemmed_fields]
        near = best_of([near, constant(any_of(slipped), _SLIPPED_PREFIX_SCORE)])
    return best_of([_with_ceiling(typed, "sum"), _with_ceiling(near, "min")])


def _with_ceiling(query: Query, mode: Literal["sum", "min"]) -> Query:
    return {"function_score": {"query": query, "functions": [{"weight": TYPO_CEILING}], "boost_mode": mode}}


def _boosts(fields: Fields) -> dict[str, float]:
    if isinstance(fields, Mapping):
        pairs = [(name, str(boost)) for name, boost in fields.items()]
    else:
        named = (field.partition("^") for field in ([fields] if isinstance(fields, str) else fields))
        pairs = [(name, boost or "1") for name, _, boost in named]
    if not 1 <= len(pairs) <= MAX_FIELDS:
        raise InputError(f"Got {len(pairs)} fields. Name 1 to {MAX_FIELDS}, or gather more with copy_to.")
    for name, boost in pairs:
        if not name or "*" in name or not boost.replace(".", "", 1).isdecimal() or not float(boost):
            raise InputError(f"Bad field {name!r} with boost {boost}. Give a full name and a boost above 0.")
    return {name: float(boost) for name, boost in pairs}
