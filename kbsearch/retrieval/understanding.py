"""Check typed text against the index: which terms are absent, mistyped or rare."""

from dataclasses import dataclass, replace

from kbsearch.engine.steps import Flow
from kbsearch.query.clauses import TemplateClauses
from kbsearch.query.scoring import affordable, can_decide
from kbsearch.query.terms import Kind, Term, split_terms
from kbsearch.query.vocabulary import Vocabulary
from kbsearch.retrieval.scope import Scope
from kbsearch.retrieval.spelling import corrections_for
from kbsearch.schema.languages import fold

# A name like EC2 may be an everyday word. It decides only if at most this many chunks, or this share, hold it.
RARE_CHUNKS = 20
RARE_SHARE = 0.01
_COUNT_LIMIT = 10_000


@dataclass(frozen=True)
class Understanding:
    terms: list[Term]
    decisive: list[Term]
    corrections: dict[str, str]
    missing: list[str]


def understand(text: str, scope: Scope, vocabulary: Vocabulary, clauses: TemplateClauses) -> Flow[Understanding]:
    typed = split_terms(text)
    terms = affordable(vocabulary.terms(typed), clauses)
    absent, decisive = yield from _look_up(terms, scope, clauses)
    corrections = yield from corrections_for([t.text for t in absent if t.kind is Kind.WORD], scope)
    if corrections:
        meant = {fold(word): correction for word, correction in corrections.items()}
        retyped = [replace(t, text=meant.get(fold(t.text), t.text)) if t.kind is Kind.WORD else t for t in typed]
        terms = affordable(vocabulary.terms(retyped), clauses)
    return Understanding(
        terms=terms,
        decisive=[term for term in terms if term.text in decisive],
        corrections=corrections,
        missing=[term.text for term in absent if term.text not in corrections],
    )


def _look_up(terms: list[Term], scope: Scope, clauses: TemplateClauses) -> Flow[tuple[list[Term], set[str]]]:
    """The terms that nothing in scope has, and the text of those that are decisive."""
    names = [term for term in terms if term.kind is Kind.NAME and can_decide(term)]
    queries = [(clauses.matching(term), _COUNT_LIMIT if term in names else 1) for term in terms]
    if names:
        queries.append(({"match_all": {}}, int(_COUNT_LIMIT / RARE_SHARE) - 1))
    counts = yield from scope.count(queries)
    count_of = dict(zip(terms, counts, strict=False))
    common = {term for term in names if count_of[term] > max(RARE_CHUNKS, counts[-1] * RARE_SHARE)}
    decisive = {term.text for term in terms if can_decide(term) and count_of[term] and term not in common}
    return [term for term in terms if not count_of[term]], decisive
