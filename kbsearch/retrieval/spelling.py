"""Find the word that was meant, for words that nothing in scope has."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from kbsearch.engine.steps import Flow, Json
from kbsearch.retrieval.scope import Scope
from kbsearch.schema.languages import fold

MIN_LENGTH = 3
MAX_WORDS = 16
# From this length a word may be two edits off, or wrong in its first letter. `table` is not `cable`.
_LONG = 6
_CANDIDATES = 20
# A word in this many chunks is common: it is counted no further, and may mend even a short word's first letter.
_COMMON = 100
# In natural logs of frequency: one edit more must be made up for by a word some 400 times as common.
_EDIT_COST = 6.0
_FIRST_LETTER_COST = 2.0
# Swapping two letters, or doubling the wrong one, is likelier than any other slip.
_SAME_LETTERS_GAIN = 2.5


class _Candidate(NamedTuple):
    typed: str
    word: str
    cost: float
    # In the whole index, deleted chunks included.
    frequency: int
    # How many chunks in scope must have it.
    needs: int

    def unlikelihood(self, count: int) -> float:
        return self.cost - math.log(count if count < _COMMON else max(count, self.frequency))


def corrections_for(
    words: Sequence[str], scope: Scope, on_guess: Callable[[dict[str, str]], object]
) -> Flow[dict[str, str]]:
    words = [word for word in words if len(word) >= MIN_LENGTH and not _is_acronym(word)][:MAX_WORDS]
    by_word = yield from _suggested(words, scope)
    if not (guess := {word: by_word[word][0].word for word in words if by_word[word]}):
        return {}
    on_guess(guess)
    # The suggester ignores filters and remembers deleted pages, so the likeliest are counted in scope.
    # The others can win only if one of those is rarer there than it seemed.
    for limit in (1, _CANDIDATES):
        candidates = [candidate for word in words for candidate in by_word[word][:limit]]
        counts = yield from scope.count([({"term": {"words": c.word}}, _COMMON) for c in candidates])
        if all(count >= min(c.frequency, _COMMON) for c, count in zip(candidates, counts, strict=True)):
            break
    found = [(c.unlikelihood(count), c) for c, count in zip(candidates, counts, strict=True) if count >= c.needs]
    corrections: dict[str, str] = {}
    for _, candidate in sorted(found, key=lambda pair: pair[0]):
        corrections.setdefault(candidate.typed, candidate.word)
    return {word: corrections[word] for word in words if word in corrections}


def _suggested(words: list[str], scope: Scope) -> Flow[dict[str, list[_Candidate]]]:
    """A search for each suggester, since those of one search run one after another."""
    asked = [(word, {"near": {"text": word, "term": term}}) for word in words for term in _suggesters(word)]
    responses = yield from scope.search(
        *({"query": {"match_none": {}}, "size": 0, "suggest": body} for _, body in asked)
    )
    options: dict[str, list[Json]] = {word: [] for word in words}
    for (word, _), response in zip(asked, responses, strict=True):
        entries = response.get("suggest", {}).get("near", ())
        options[word] += [option for entry in entries for option in entry["options"]]
    return {word: _candidates(word, options[word]) for word in words}


def _suggesters(word: str) -> Iterator[Json]:
    common = {
        "field": "words",
        "size": _CANDIDATES,
        "min_word_length": MIN_LENGTH,
        "suggest_mode": "always",
        "max_term_freq": 10**9,  # Or a word that is common out of scope would get no candidates.
    }
    yield {**common, "prefix_length": 0, "max_edits": 1}
    if len(word) >= _LONG:
        yield {**common, "prefix_length": 1, "max_edits": 2}


def _is_acronym(word: str) -> bool:
    """Too many are one letter apart: SSO, SSL, SSH."""
    return len(word) <= 4 and not word[1:].islower()


def _candidates(typed: str, options: list[Json]) -> list[_Candidate]:
    """The likeliest first."""
    folded = fold(typed)
    candidates = {}
    for option in options:
        word = option["text"]
        same_letters = set(word) == set(folded)
        new_initial = word[0] != folded[0]
        # The suggester's score is 1 - edits / the shorter length.
        edits = round((1 - option["score"]) * min(len(word), len(folded)))
        cost = edits * _EDIT_COST + new_initial * _FIRST_LETTER_COST - same_letters * _SAME_LETTERS_GAIN
        needs = _COMMON if new_initial and len(folded) < _LONG and not same_letters else 1
        if option["freq"] >= needs and not any(map(str.isdigit, word)):
            candidates[word] = _Candidate(typed, word, cost, option["freq"], needs)
    return sorted(candidates.values(), key=lambda candidate: candidate.unlikelihood(candidate.frequency))
