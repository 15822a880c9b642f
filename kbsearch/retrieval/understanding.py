"""Find out what typed text means in this index: which terms are absent, mistyped, unfinished or rare.

Most text means what it says. So a search is sent as typed, along with the counts that check it, and is sent
again only if those change its meaning.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from kbsearch.catalog import Index
from kbsearch.engine.refusals import EXPENSIVE_QUERIES
from kbsearch.engine.steps import Flow, Json, T
from kbsearch.errors import EngineError
from kbsearch.query.builder import template_clauses
from kbsearch.query.scoring import Meaning, within_clause_limit
from kbsearch.query.terms import MAX_TEXT, Kind, Term, split_terms
from kbsearch.retrieval.scope import Ask, Count, SearchScope
from kbsearch.retrieval.spelling import DOUBTFUL_CHUNKS, Fix, Speller
from kbsearch.schema.forms import plain_form
from kbsearch.schema.languages import fold

# A name like EC2 may be an everyday word. It decides only if at most this many chunks, or this share, hold it.
RARE_CHUNKS = 20
RARE_SHARE = 0.01
_COUNT_LIMIT = 10_000


@dataclass(frozen=True)
class Understanding:
    """The meaning of a text, and what to tell the reader about how it was read."""

    meaning: Meaning
    corrections: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)


# Given an understanding, it returns the searches to send, after an object that can read their responses.
Planner: TypeAlias = Callable[[Understanding], Flow[tuple[T, list[Ask]]]]


def ask_as_meant(
    text: str, index: Index, scope: SearchScope, planner: Planner[T], *, prefix: bool, correct: bool
) -> Flow[tuple[Understanding, T, list[Json]]]:
    """The text's meaning, the plan for that, and the responses to what the plan asks."""
    try:
        return (yield from _settle(_Reading(text, index, scope, prefix, correct, may_complete=True), scope, planner))
    except EngineError as error:
        if prefix or EXPENSIVE_QUERIES not in str(error):
            raise
    # This cluster allows no prefix query, and the caller asked for none.
    return (yield from _settle(_Reading(text, index, scope, prefix, correct, may_complete=False), scope, planner))


def _settle(reading: "_Reading", scope: SearchScope, planner: Planner[T]) -> Flow[tuple[Understanding, T, list[Json]]]:
    understood = reading.so_far()
    while True:
        checks, (planned, asks) = reading.checks, (yield from planner(understood))
        received = yield from scope.search(*checks, *asks)
        searched, responses = understood.meaning, received[len(checks) :]
        while checks:
            yield from reading.learn([*map(Count.read, checks, received)])
            if (understood := reading.so_far()).meaning != searched:
                break
            received = yield from scope.search(*(checks := reading.checks))
        else:
            return understood, planned, responses


class _Reading:
    """The likeliest meaning so far, and the counts that could still change it."""

    def __init__(
        self, text: str, index: Index, scope: SearchScope, prefix: bool, correct: bool, *, may_complete: bool
    ) -> None:
        self._text, self._index = plain_form(text[:MAX_TEXT].encode(errors="ignore").decode()), index
        self._correct = correct
        self._typed = split_terms(text, prefix=prefix)
        self._terms = self._terms_in(self._typed)
        self._speller = Speller(scope, index.settings.language, may_complete=may_complete)
        self._chunks_with: dict[Term, int] | None = None
        self._undeciding: set[str] = set()
        # A filter that the caller can lift must not make a right word look wrong, so these count in the whole view.
        clauses = template_clauses(index.settings)
        self.checks = [Count(clauses.matching(term), _limit_for(term), in_view=True) for term in self._terms]
        self.checks.append(Count({"match_all": {}}, int(_COUNT_LIMIT / RARE_SHARE) - 1, in_view=True))

    def so_far(self) -> Understanding:
        fixes = self._speller.likeliest()
        by_word = {fold(term.text): fix for term, fix in fixes.items()}
        typed = [meant for term in self._typed for meant in _fixed(term, by_word)]
        terms = self._terms_in(typed) if fixes else self._terms
        corrections = {term.text: fix.shown for term, fix in fixes.items() if fix.shown}
        absent = [term for term, count in (self._chunks_with or {}).items() if not count]
        text = self._text
        for term, fix in fixes.items():
            text = re.sub(rf"\b{re.escape(term.text)}\b", " ".join(meant.text for meant in fix.terms), text)
        decisive = [term for term in terms if term.can_decide and term.text not in self._undeciding]
        meaning = Meaning(text, typed, terms, self._index.vocabulary.extras(typed, terms), decisive)
        return Understanding(meaning, corrections, [term.text for term in absent if term not in fixes])

    def learn(self, counts: list[int]) -> Flow[None]:
        """Take the answers to `checks`, and set the next ones."""
        if self._chunks_with is None:
            self._chunks_with = dict(zip(self._terms, counts, strict=False))
            most = max(RARE_CHUNKS, counts[-1] * RARE_SHARE)
            self._undeciding = {
                t.text for t, count in self._chunks_with.items() if _decides_if_rare(t) and count > most
            }
            if self._correct:
                yield from self._speller.consider(self._chunks_with, among=counts[-1])
        else:
            self._speller.learn(counts)
        self.checks = self._speller.checks()

    def _terms_in(self, typed: list[Term]) -> list[Term]:
        return within_clause_limit(self._index.vocabulary.terms(typed), self._index.settings)


def _fixed(term: Term, fixes: dict[str, Fix]) -> tuple[Term, ...]:
    fix = fixes.get(fold(term.text)) if term.kind is Kind.WORD else None
    return fix.terms if fix else (term,)


def _decides_if_rare(term: Term) -> bool:
    return term.kind is Kind.NAME and term.can_decide


def _limit_for(term: Term) -> int:
    return _COUNT_LIMIT if _decides_if_rare(term) else DOUBTFUL_CHUNKS + 1
