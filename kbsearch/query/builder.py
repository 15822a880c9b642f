"""The query that needs no round trip: the rule, with typos forgiven word by word."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from kbsearch.errors import InputError
from kbsearch.models.settings import Settings
from kbsearch.query.app_clauses import AppClauses
from kbsearch.query.clauses import UNSTEMMED_WEIGHT, Clauses, TemplateClauses
from kbsearch.query.dsl import Query, any_of, best_of, boosted, constant, preferring
from kbsearch.query.terms import Kind, Term, as_query, split_terms
from kbsearch.query.variants import near_prefix_pattern
from kbsearch.query.vocabulary import Vocabulary, most_telling
from kbsearch.schema.values import as_list, as_text

Require: TypeAlias = Literal["rule", "any"]
Fields: TypeAlias = Mapping[str, float] | Sequence[str]

# Both engines allow at least 1,024 clauses. The rest is left for the app's own.
CLAUSE_BUDGET = 900
MAX_FIELDS = 16
MAX_FUZZY_WORDS = 12
MAX_EXPANSIONS = 10
# A fuzzy match earns at most this score and the typed word at least this, so a typo never outranks it.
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
    language: str | Sequence[str] = "english",
    stop_words: Iterable[str] | None = None,
    nested: Sequence[str] = (),
) -> Query:
    """Return the `query` of a search request, for our template or for an app's own index. It needs no cluster.

    One or two terms must all match, and half of more. On an app's index it also finds all that a plain
    `multi_match` with `operator: and` does, as long as identifiers and quotations match exactly.

    Args:
        text: What a person typed.
        fields: The fields of the app's index, as `{"title": 2, "body": 1}` or `["title^2", "body"]`.
        require: `rule`, or `any` to need only one term, which ranks long questions better.
        prefix: Whether the last word may be unfinished.
        language: The language of the fields, or a list of them. Their stop words are never required.
        stop_words: The words that the fields' analyzers drop, if those are not the languages'.
        nested: The paths that the index maps as `nested`, such as `comments` for the field `comments.body`.
    """
    given = None if stop_words is None else as_list(stop_words)
    each = [Settings.of({"language": name, "stop_words": given}) for name in as_list(language) or [None]]
    vocabulary = Vocabulary(each[0], other_languages=[settings.language for settings in each[1:]])
    if fields is None:
        return compose(text, vocabulary, template_clauses(each[0]), require, prefix=prefix)
    clauses = AppClauses(_boosts(fields), [as_text(path) for path in as_list(nested)])
    plain, cost = clauses.plain(as_query(text))
    ours = compose(text, vocabulary, clauses, require, prefix=prefix, budget=CLAUSE_BUDGET - cost)
    return {"bool": {"must": [best_of([ours, plain])]}} if cost else ours


def template_clauses(settings: Settings, unstemmed_weight: float = UNSTEMMED_WEIGHT) -> TemplateClauses:
    return TemplateClauses({str(name): boost for name, boost in settings.boosts.items()}, unstemmed_weight)


def compose(
    text: str, vocabulary: Vocabulary, clauses: Clauses, require: Require, *, prefix: bool, budget: int = CLAUSE_BUDGET
) -> Query:
    if require not in ("rule", "any"):
        raise InputError(f"Unknown require={require!r}. Use 'rule' or 'any'.")
    typed = split_terms(text, prefix=prefix)
    terms, spare = within_budget(vocabulary.terms(typed), clauses, budget, uses=2)
    if not terms:
        return {"match_none": {}}
    # Long words are the likeliest to be mistyped, and have the fewest neighbours.
    words = sorted((t for t in terms if t.kind is Kind.WORD and len(t.text) > 2), key=lambda t: -len(t.text))
    within_clause_limit = spare // (MAX_EXPANSIONS * len(clauses.unstemmed_fields))
    fuzzy = words[: min(MAX_FUZZY_WORDS, within_clause_limit)]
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
    near = clauses.match(
        term.text,
        clauses.unstemmed_fields,
        fuzziness="AUTO",
        prefix_length=1,
        max_expansions=MAX_EXPANSIONS,
        operator="and",
        boost=TYPO_WEIGHT,
    )
    if term.is_prefix and (pattern := near_prefix_pattern(term.text)):
        slipped = [clauses.at(field, {"regexp": {field: f"{pattern}.*"}}) for field in clauses.unstemmed_fields]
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
