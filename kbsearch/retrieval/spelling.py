"""Choose the word that was meant, for words that nothing in scope has. The choice depends on the scope alone."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kbsearch.engine.steps import Flow
from kbsearch.retrieval.neighbours import LONG, MIN_LENGTH, Neighbour, neighbours_of
from kbsearch.retrieval.scope import Scope
from kbsearch.schema.languages import fold

MAX_WORDS = 16
# A word in this many chunks is common: it may mend even a short word's first letter.
_COMMON = 100
# In natural logs of frequency: one edit more must be made up for by a word some 400 times as common.
_EDIT_COST = 6.0
_FIRST_LETTER_COST = 2.0
# Swapping two letters, or doubling the wrong one, is likelier than any other slip.
_SAME_LETTERS_GAIN = 2.5
_COUNTS_A_ROUND = 20


class _Candidate(NamedTuple):
    word: str
    cost: float
    # The most chunks in scope that can have it, and how many must.
    frequency: int
    needs: int

    @property
    def rank(self) -> tuple[float, str]:
        """The likeliest is the least."""
        return self.cost - math.log(self.frequency), self.word


class _Contest:
    """One word's candidates. Each is counted in scope only while it could still beat the best so far."""

    def __init__(self, candidates: list[_Candidate]) -> None:
        self.best: _Candidate | None = None
        self.open: list[_Candidate] = []
        self._reopen(candidates)

    def draw(self, *, first: bool) -> list[list[_Candidate]]:
        """The likeliest one by one. After the first round the rest too, in groups that one count can rule out."""
        if first:
            drawn, self.open = self.open[:1], self.open[1:]
            return [drawn] if drawn else []
        singles, rest, self.open = self.open[:_COUNTS_A_ROUND], self.open[_COUNTS_A_ROUND:], []
        size = math.ceil(len(rest) / _COUNTS_A_ROUND) or 1
        return [*([one] for one in singles), *(rest[at : at + size] for at in range(0, len(rest), size))]

    def learn(self, group: list[_Candidate], at_most: int) -> None:
        counted = [candidate._replace(frequency=min(candidate.frequency, at_most)) for candidate in group]
        if len(group) == 1 and self._could_win(counted[0]):
            self.best = counted[0]
        self._reopen(counted)

    def _reopen(self, candidates: list[_Candidate]) -> None:
        self.open = sorted(filter(self._could_win, [*self.open, *candidates]), key=lambda candidate: candidate.rank)

    def _could_win(self, candidate: _Candidate) -> bool:
        return candidate.frequency >= candidate.needs and (self.best is None or candidate.rank < self.best.rank)


def corrections_for(
    words: Sequence[str], scope: Scope, on_guess: Callable[[dict[str, str]], object]
) -> Flow[dict[str, str]]:
    words = [word for word in words if len(word) >= MIN_LENGTH and not _is_acronym(word)][:MAX_WORDS]
    near = yield from neighbours_of(words, scope)
    contests = {word: _Contest(_candidates(word, near[word])) for word in words}
    if guess := {word: contest.open[0].word for word, contest in contests.items() if contest.open}:
        on_guess(guess)
    first = True
    while groups := [(contest, group) for contest in contests.values() for group in contest.draw(first=first)]:
        most = [max(candidate.frequency for candidate in group) for _, group in groups]
        # With no filter, only deleted chunks make a frequency too high, and a common word is counted no further.
        limits = most if scope.filters else [min(frequency, _COMMON) for frequency in most]
        queries = [{"terms": {"words": [candidate.word for candidate in group]}} for _, group in groups]
        counts = yield from scope.count([*zip(queries, limits, strict=True)])
        for (contest, group), count, limit, frequency in zip(groups, counts, limits, most, strict=True):
            contest.learn(group, count if count < limit else frequency)
        first = False
    return {word: contest.best.word for word, contest in contests.items() if contest.best}


def _is_acronym(word: str) -> bool:
    """Too many are one letter apart: SSO, SSL, SSH."""
    return len(word) <= 4 and not word[1:].islower()


def _candidates(typed: str, neighbours: list[Neighbour]) -> list[_Candidate]:
    folded = fold(typed)
    candidates = []
    for word, edits, frequency in neighbours:
        same_letters = set(word) == set(folded)
        new_initial = word[0] != folded[0]
        cost = edits * _EDIT_COST + new_initial * _FIRST_LETTER_COST - same_letters * _SAME_LETTERS_GAIN
        needs = _COMMON if new_initial and len(folded) < LONG and not same_letters else 1
        if not any(map(str.isdigit, word)):
            candidates.append(_Candidate(word, cost, frequency, needs))
    return candidates
