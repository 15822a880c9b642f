"""Find the likeliest of several candidates, counting as few of them in the index as can be."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from kbsearch.query.dsl import Query

_COUNTS_A_ROUND = 20


class Candidate(NamedTuple):
    name: str
    # The chunks that have it.
    query: Query
    # In natural logs of frequency: how much commoner it must be than a candidate that costs nothing.
    cost: float
    # The most chunks in scope that can have it, and how many must.
    frequency: int
    needs: int = 1

    @property
    def rank(self) -> tuple[float, str]:
        """The likeliest is the least."""
        return self.cost - math.log(self.frequency), self.name


class Contest:
    """A candidate is counted in scope only while it could still beat the best so far."""

    def __init__(self) -> None:
        self._best: Candidate | None = None
        self._open: list[Candidate] = []
        self._drawn: list[list[Candidate]] = []
        self._rounds = 0

    @property
    def likeliest(self) -> Candidate | None:
        """The winner once nothing is left to count, and until then a guess."""
        hopeful = [*self._open, *(candidate for group in self._drawn for candidate in group)]
        return min(hopeful, key=lambda candidate: candidate.rank, default=self._best)

    def enter(self, candidates: Iterable[Candidate]) -> None:
        self._open = sorted(filter(self._could_win, [*self._open, *candidates]), key=lambda candidate: candidate.rank)

    def draw(self) -> list[list[Candidate]]:
        """What to count next. At first the likeliest alone; then more, and the rest in groups to rule out."""
        singly = _COUNTS_A_ROUND if self._rounds else 1
        singles, rest = self._open[:singly], self._open[singly:]
        size = math.ceil(len(rest) / _COUNTS_A_ROUND) or 1
        groups = [rest[at : at + size] for at in range(0, len(rest), size)] if self._rounds else []
        self._drawn, self._open = [*([one] for one in singles), *groups], [] if self._rounds else rest
        self._rounds += 1
        return self._drawn

    def learn(self, group: list[Candidate], at_most: int) -> None:
        """No more than this many chunks have any of the group. For a single candidate that is its count."""
        counted = [candidate._replace(frequency=min(candidate.frequency, at_most)) for candidate in group]
        if len(group) == 1 and self._could_win(counted[0]):
            self._best = counted[0]
        self._drawn = [other for other in self._drawn if other is not group]
        self.enter(counted)

    def _could_win(self, candidate: Candidate) -> bool:
        return candidate.frequency >= candidate.needs and (self._best is None or candidate.rank < self._best.rank)
