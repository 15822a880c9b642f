"""What `search` asks for, once it knows which terms the index has."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from kbsearch.query.builder import rule, within_budget
from kbsearch.query.clauses import TIE_BREAKER, TemplateClauses
from kbsearch.query.dsl import Query, any_of, constant, multi_match, preferring
from kbsearch.query.terms import Kind, Term

# Each is far above anything that the terms themselves can earn, so it sorts hits into tiers.
RULE_BONUS = 1000
EXACT_BONUS = 10_000

PAIR_WEIGHT = 0.15
_PAIR_FIELDS = {"text": 1, "search_terms": 1}
_MAX_PAIRS = 24
# Past this, a query is a pasted question, and many of its words are not the page's.
_MOST_TERMS_FOR_RULE_FIRST = 8
# The rest of the engines' 1,024 is for filters and pairs.
_CLAUSE_BUDGET = 720


@dataclass(frozen=True)
class Plan:
    matches: Query
    scored: Query
    # Tells full hits from partial ones. It is `matches` itself where that finds no partial ones.
    rule: Query
    # Adjacent terms that stand close together. Costly, so only the best hits are scored on it.
    pairs: Query | None


def affordable(terms: list[Term], clauses: TemplateClauses) -> list[Term]:
    return within_budget(terms, clauses, _CLAUSE_BUDGET, uses=3)[0]


def plan(terms: list[Term], decisive: Collection[Term], clauses: TemplateClauses, *, strict: bool) -> Plan:
    """`decisive` are the terms whose holders rank above all other hits."""
    if not terms:
        return Plan(nothing := any_of([]), nothing, nothing, None)
    each = [clauses.matching(term) for term in terms]
    by_rule = any_of(each, minimum_should_match=rule(len(terms)))
    bonuses = [constant(clauses.holding(term), EXACT_BONUS) for term in terms if term in decisive]
    if strict or len(terms) <= 3:  # Half of three rounds down to one, so no hit is partial.
        return Plan(by_rule, preferring(by_rule, bonuses), by_rule, _pairs(terms))
    if len(terms) <= _MOST_TERMS_FOR_RULE_FIRST:
        bonuses.append(constant(by_rule, RULE_BONUS))
    return Plan(any_of(each), any_of(each + bonuses), by_rule, _pairs(terms))


def can_decide(term: Term) -> bool:
    """Whether the term names one particular thing. Short ones, like 5 or S3, seldom do."""
    if term.kind is Kind.NAME:
        return len(term.text) > 2
    return term.kind in (Kind.IDENTIFIER, Kind.FLAG, Kind.QUOTATION) and len(term.text) > 1


def _pairs(terms: list[Term]) -> Query | None:
    phrases = [
        multi_match(
            f"{first.text} {second.text}",
            _PAIR_FIELDS,
            type="phrase",
            slop=2,
            tie_breaker=TIE_BREAKER,
            boost=PAIR_WEIGHT,
        )
        for first, second in pairwise(terms)
        if len(first.parts) + len(second.parts) <= 4
    ]
    return any_of(phrases[:_MAX_PAIRS]) if phrases else None
