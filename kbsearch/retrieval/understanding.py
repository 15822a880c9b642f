"""Check typed text against the index: which terms are absent, mistyped or rare."""

from collections.abc import Callable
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


def understand(
    text: str,
    scope: Scope,
    vocabulary: Vocabulary,
    clauses: TemplateClauses,
    on_guess: Callable[[Understanding], object],
) -> Flow[Understanding]:
    """`on_guess` hears the likely result before the round trip that settles it."""
    typed = split_terms(text)
    terms = affordable(vocabulary.terms(typed), clauses)
    # Two terms must both match, so if one is mistyped, searching for them as typed costs next to nothing.
    if len(terms) <= 2 and not any(map(_decides_if_rare, terms)):
        on_guess(Understanding(terms, [term for term in terms if can_decide(term)], {}, []))
    absent, decisive = yield from _look_up(terms, scope, clauses)

    def corrected(corrections: dict[str, str]) -> Understanding:
        meant = affordable(vocabulary.terms(_retyped(typed, corrections)), clauses) if corrections else terms
        missing = [term.text for term in absent if term.text not in corrections]
        return Understanding(meant, [term for term in meant if term.text in decisive], corrections, missing)

    unknown = [term.text for term in absent if term.kind is Kind.WORD]
    return corrected((yield from corrections_for(unknown, scope, lambda guess: on_guess(corrected(guess)))))


def _retyped(typed: list[Term], corrections: dict[str, str]) -> list[Term]:
    meant = {fold(word): correction for word, correction in corrections.items()}
    return [replace(t, text=meant.get(fold(t.text), t.text)) if t.kind is Kind.WORD else t for t in typed]


def _decides_if_rare(term: Term) -> bool:
    return term.kind is Kind.NAME and can_decide(term)


def _look_up(terms: list[Term], scope: Scope, clauses: TemplateClauses) -> Flow[tuple[list[Term], set[str]]]:
    """The terms that nothing in scope has, and the text of those that are decisive."""
    names = [term for term in terms if _decides_if_rare(term)]
    queries = [(clauses.matching(term), _COUNT_LIMIT if term in names else 1) for term in terms]
    if names:
        queries.append(({"match_all": {}}, int(_COUNT_LIMIT / RARE_SHARE) - 1))
    counts = yield from scope.count(queries)
    count_of = dict(zip(terms, counts, strict=False))
    common = {term for term in names if count_of[term] > max(RARE_CHUNKS, counts[-1] * RARE_SHARE)}
    decisive = {term.text for term in terms if can_decide(term) and count_of[term] and term not in common}
    return [term for term in terms if not count_of[term]], decisive
