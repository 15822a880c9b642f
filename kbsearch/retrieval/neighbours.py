"""Find the indexed words that are an edit or two from a typed one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

from kbsearch.engine.steps import Flow, Json
from kbsearch.errors import EngineError
from kbsearch.query.dsl import Query
from kbsearch.query.terms import PART, humps
from kbsearch.query.variants import near_prefix_pattern
from kbsearch.retrieval.scope import Count, SearchScope
from kbsearch.schema.languages import fold

MIN_LENGTH = 3
# From this length a word may be two edits off, or wrong in its first letter. `table` is not `cable`.
LONG = 6

_NEAREST = 20
# The suggester ignores filters, so under one it must list every near word, or others' would crowd out ours.
_ALL = 10_000
_CHUNKS_SAMPLED = 30
MOST_COUNTED = 10_000
_TEXT_FIELDS = ["text", "search_terms"]

# A word, how many of its first letters a neighbour must share, and how many edits away that may be.
_Reach: TypeAlias = tuple[str, int, int]


class Neighbour(NamedTuple):
    word: str
    edits: int
    # No fewer than the chunks in scope that have it. It may count chunks that are deleted or out of scope.
    frequency: int


def neighbours_of(
    words: Sequence[str], scope: SearchScope, counts: Sequence[Count]
) -> Flow[tuple[dict[str, list[Neighbour]], list[int]]]:
    """The counts are taken in the same round trip."""
    asked = [reach for word in words for reach in _reaches(word)]
    try:
        # A search for each suggester, since those of one search run one after another.
        responses = yield from scope.search(*counts, *(_suggesting(*reach, scope) for reach in asked))
        near = _suggested(asked, responses[len(counts) :])
    except EngineError as error:
        if "document level security" not in str(error):
            raise
        responses = yield from scope.search(*counts, *(_fuzzy_body(*reach) for reach in asked))
        near = yield from _sampled(asked, responses[len(counts) :], scope)
    return near, [*map(Count.read, counts, responses)]


def near_prefixes(typed: str, scope: SearchScope) -> Flow[dict[str, str]]:
    """The starts of words that are one slip from what was typed, each with a word that starts so.

    No suggester completes a mistyped word, so they are read out of some chunks that have one.
    """
    if not (pattern := near_prefix_pattern(typed)):
        return {}
    queries = ({"regexp": {field: f"{pattern}.*"}} for field in ("title.words", "words"))
    responses = yield from scope.search(*(_sampling(query) for query in queries))
    starts: dict[str, str] = {}
    words = _words_in(*responses)
    for other, _ in sorted(words.items(), key=lambda pair: (-pair[1], pair[0])):
        for length in range(len(typed) + 1, len(typed) - 2, -1):
            if re.fullmatch(pattern, start := other[:length]):
                starts.setdefault(start, start if start in words else other)
                break
    return dict(islice(starts.items(), _NEAREST))


def _reaches(word: str) -> Iterator[_Reach]:
    yield word, 0, 1
    if len(word) >= LONG:
        yield word, 1, 2


def _suggesting(word: str, alike: int, edits: int, scope: SearchScope) -> Json:
    options = {
        "field": "words",
        "size": _ALL if scope.filters else _NEAREST,
        "prefix_length": alike,
        "max_edits": edits,
        "min_word_length": MIN_LENGTH,
        "suggest_mode": "always",
        "max_term_freq": 10**9,  # Even a word that is common out of scope needs candidates.
    }
    return {"query": {"match_none": {}}, "size": 0, "suggest": {"near": {"text": word, "term": options}}}


def _suggested(asked: Sequence[_Reach], responses: Sequence[Json]) -> dict[str, list[Neighbour]]:
    found: dict[str, dict[str, Neighbour]] = {word: {} for word, *_ in asked}
    for (word, *_), response in zip(asked, responses, strict=True):
        for option in (option for entry in response.get("suggest", {}).get("near", ()) for option in entry["options"]):
            # The suggester's score is 1 - edits / the shorter length.
            edits = round((1 - option["score"]) * min(len(option["text"]), len(word)))
            found[word][option["text"]] = Neighbour(option["text"], edits, option["freq"])
    return {word: list(near.values()) for word, near in found.items()}


def _sampled(
    asked: Sequence[_Reach], responses: Sequence[Json], scope: SearchScope
) -> Flow[dict[str, list[Neighbour]]]:
    """For a user whom Elasticsearch allows no suggester: read the near words out of some chunks that have one."""
    from rapidfuzz.distance import OSA

    distances = {}
    for (word, alike, edits), response in zip(asked, responses, strict=True):
        typed = fold(word)
        for other in _words_in(response):
            if other[:alike] == typed[:alike] and 0 < (distance := OSA.distance(typed, other)) <= edits:
                distances[word, other] = distance
    counts = yield from scope.count([Count({"term": {"words": other}}, MOST_COUNTED) for _, other in distances])
    found: dict[str, list[Neighbour]] = {word: [] for word, *_ in asked}
    for ((word, other), distance), count in zip(distances.items(), counts, strict=True):
        found[word].append(Neighbour(other, distance, count))
    return found


def _fuzzy_body(word: str, alike: int, edits: int) -> Json:
    near = {"value": fold(word), "prefix_length": alike, "fuzziness": edits, "rewrite": "constant_score"}
    return _sampling({"fuzzy": {"words": near}})


def _sampling(query: Query) -> Json:
    return {"query": query, "size": _CHUNKS_SAMPLED, "_source": _TEXT_FIELDS, "track_total_hits": False}


def _words_in(*responses: Json) -> Counter[str]:
    """As the field `words` has them, each with the number of these chunks that it is in."""
    words: Counter[str] = Counter()
    for record in (hit["_source"] for response in responses for hit in response["hits"]["hits"]):
        whole = set(PART.findall(" ".join([record["text"], *record["search_terms"]])))
        words.update({fold(part) for word in whole for part in (word, *(() if word.islower() else humps(word)))})
    return words
