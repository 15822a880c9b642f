"""Choose what was meant by a word that the view lacks, or barely has. The choice depends on the scope alone."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from kbsearch.engine.steps import Flow
from kbsearch.query.dsl import Query, all_of, any_of, multi_match
from kbsearch.query.terms import Kind, Term, humps
from kbsearch.retrieval.contest import Candidate, Contest
from kbsearch.retrieval.neighbours import LONG, MIN_LENGTH, MOST_COUNTED, Neighbour, near_prefixes, neighbours_of
from kbsearch.retrieval.scope import Count, SearchScope
from kbsearch.schema.languages import fold, stemmer_for

MAX_WORDS = 16
# A word in at most this many chunks may be a typo in the docs themselves, if a near word is far more common.
DOUBTFUL_CHUNKS = 10
_TIMES_AS_COMMON = 100
_TIMES_AS_COMMON_IF_FAR = 500
_SHORTEST_DOUBTED = 5
# Only a word in at least this many chunks may replace a short word that has another first letter.
_COMMON = 100
_LONGEST_PARTED = 24

# One edit more must be made up for by a word some 400 times as common.
_EDIT_COST = 6.0
_FIRST_LETTER_COST = 2.0
# Swapping two letters, or doubling the wrong one, is likelier than any other slip.
_SAME_LETTERS_GAIN = 2.5
_MISSING_SPACE_COST = 3.0
# The cost of a candidate that wins as soon as any chunk has it.
_CERTAIN = -100.0


class Fix(NamedTuple):
    """What to search for in a typed word's place."""

    terms: tuple[Term, ...]
    # What to tell the reader, if another word was searched for.
    shown: str | None = None


class Speller:
    def __init__(self, scope: SearchScope, language: str, *, may_complete: bool) -> None:
        self._scope, self._language, self._may_complete = scope, language, may_complete
        self._contests: dict[Term, Contest] = {}
        self._fixes: dict[tuple[Term, str], Fix] = {}
        self._asked: list[tuple[Contest, list[Candidate], Count]] = []

    def consider(self, chunks_with: Mapping[Term, int], *, among: int) -> Flow[None]:
        """Find candidates for the doubtful terms, given how many of the view's chunks have each."""
        doubted = [term for term, count in chunks_with.items() if _is_doubtful(term, count, among)]
        doubted = sorted(doubted, key=chunks_with.__getitem__)[:MAX_WORDS]
        self._contests = {term: Contest() for term in chunks_with if term in doubted}
        # The candidates that are known already are counted in the same round trip that asks the suggester for more.
        known = [
            (contest, group, self._count(group))
            for term, contest in self._contests.items()
            for group in filter(None, self._as_it_stands(term, chunks_with[term]))
        ]
        near, counts = yield from neighbours_of([term.text for term in doubted], self._scope, [row[2] for row in known])
        self._asked = known
        self.learn(counts)
        for term, contest in self._contests.items():
            contest.enter(self._respelt(term, near[term.text], chunks_with[term]))
            if term.is_prefix:
                contest.enter(self._restarted(term, (yield from near_prefixes(term.text, self._scope))))

    def checks(self) -> list[Count]:
        """What must be counted before the likeliest fixes are sure."""
        self._asked = [
            (contest, group, self._count(group)) for contest in self._contests.values() for group in contest.draw()
        ]
        return [count for *_, count in self._asked]

    def learn(self, counts: list[int]) -> None:
        for (contest, group, asked), count in zip(self._asked, counts, strict=True):
            contest.learn(group, count if count < asked.limit else max(candidate.frequency for candidate in group))

    def likeliest(self) -> dict[Term, Fix]:
        leaders = ((term, contest.likeliest) for term, contest in self._contests.items())
        return {term: self._fixes[term, leader.name] for term, leader in leaders if leader}

    def _count(self, group: list[Candidate]) -> Count:
        limit = max(candidate.frequency for candidate in group)
        # With no filter, only deleted chunks make a suggested word's frequency too high, so a common one stops early.
        if not self._scope.filters and limit != MOST_COUNTED:
            limit = min(limit, max(_COMMON, *(candidate.needs for candidate in group)))
        words = [candidate.query["term"]["words"] for candidate in group if "term" in candidate.query]
        others = [candidate.query for candidate in group if "term" not in candidate.query]
        return Count(any_of([{"terms": {"words": words}}, *others] if words else others), limit)

    def _offer(self, term: Term, fix: Fix, candidate: Candidate) -> Candidate:
        self._fixes[term, candidate.name] = fix
        return candidate

    def _as_it_stands(self, term: Term, count: int) -> Iterator[list[Candidate]]:
        """The typed letters may be right: as a title has them, as a word's start, or as two words."""
        word = fold(term.text)
        if count:
            in_a_heading = multi_match(word, {"title.words": 1, "section_heading.words": 1})
            yield [self._offer(term, Fix((term,)), Candidate("", in_a_heading, _CERTAIN, 1))]
        elif self._may_complete and not term.is_prefix:
            completed = Fix((replace(term, is_prefix=True),))
            yield [self._offer(term, completed, Candidate("", {"prefix": {"words": word}}, _CERTAIN, 1))]
        parted = []
        for at in range(2, len(word) - 1 if len(word) <= _LONGEST_PARTED else 0):
            first, second = word[:at], word[at:]
            apart = Term(f"{first} {second}", Kind.COMPOUND)
            fix = Fix((_also(term, apart),)) if count else Fix((replace(apart, text=f"{first}-{second}"),), apart.text)
            candidate = Candidate(
                apart.text, _side_by_side(first, second), _MISSING_SPACE_COST, MOST_COUNTED, count + 1
            )
            parted.append(self._offer(term, fix, candidate))
        yield parted

    def _respelt(self, term: Term, neighbours: list[Neighbour], count: int) -> Iterator[Candidate]:
        typed, stem = fold(term.text), stemmer_for(self._language)
        for word, edits, frequency in neighbours:
            same_letters, new_initial = set(word) == set(typed), word[0] != typed[0]
            if any(map(str.isdigit, word)) or (count and stem(word) == stem(typed)):
                continue
            cost = edits * _EDIT_COST + new_initial * _FIRST_LETTER_COST - same_letters * _SAME_LETTERS_GAIN
            needs = max(
                _COMMON if new_initial and len(typed) < LONG and not same_letters else 1,
                count * (_TIMES_AS_COMMON_IF_FAR if edits > 1 or new_initial else _TIMES_AS_COMMON),
            )
            meant = Term(_with_hump_of(term.text, word), Kind.WORD, is_prefix=term.is_prefix)
            fix = Fix((_also(meant, term) if count else meant,), word)
            yield self._offer(term, fix, Candidate(word, {"term": {"words": word}}, cost, frequency, needs))

    def _restarted(self, term: Term, starts: Mapping[str, str]) -> Iterator[Candidate]:
        for start, word in starts.items():
            cost = _EDIT_COST - (set(start) == set(fold(term.text))) * _SAME_LETTERS_GAIN
            candidate = Candidate(f"{start}…", {"prefix": {"words": start}}, cost, MOST_COUNTED)
            yield self._offer(term, Fix((Term(start, Kind.WORD, is_prefix=True),), word), candidate)


def _is_doubtful(term: Term, count: int, among: int) -> bool:
    word = term.text
    # Too many acronyms are one letter apart: SSO, SSL, SSH.
    if term.kind is not Kind.WORD or len(word) < MIN_LENGTH or (len(word) <= 4 and not word[1:].islower()):
        return False
    is_rare = count <= min(DOUBTFUL_CHUNKS, among / _TIMES_AS_COMMON)
    return not count or (is_rare and len(word) >= _SHORTEST_DOUBTED and not term.is_prefix)


def _with_hump_of(typed: str, word: str) -> str:
    """`GrzundTruth` means `groundTruth`, whose hump lets it find Ground Truth too."""
    if len(parts := humps(typed)) != 2:
        return word
    at = len(parts[0]) if word.startswith(fold(parts[0])) else len(word) - len(parts[1])
    return word[:at] + word[at:].capitalize()


def _also(term: Term, other: Term) -> Term:
    return replace(term, synonyms=(replace(other, synonyms=()),))


def _side_by_side(first: str, second: str) -> Query:
    """A phrase is of stems, so `informat on` would pass for "information on" if the words were not checked too."""
    phrase = multi_match(f"{first} {second}", {"text": 1, "search_terms": 1}, type="phrase")
    return all_of([{"term": {"words": first}}, {"term": {"words": second}}, phrase])
