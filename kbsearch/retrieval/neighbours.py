"""Find the indexed words that are an edit or two from a typed one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbsearch.engine.steps import Flow, Json
from kbsearch.errors import EngineError
from kbsearch.query.terms import PART, humps
from kbsearch.retrieval.scope import Scope
from kbsearch.schema.languages import fold

MIN_LENGTH = 3
# From this length a word may be two edits off, or wrong in its first letter. `table` is not `cable`.
LONG = 6

_NEAREST = 20
# The suggester ignores filters, so under one it must list every near word, or others' would crowd out ours.
_ALL = 10_000
_CHUNKS_SAMPLED = 30
_MOST_COUNTED = 10_000
_TEXT_FIELDS = ["text", "search_terms"]


class Neighbour(NamedTuple):
    word: str
    edits: int
    # No fewer than the chunks in scope that have it. It may count chunks that are deleted or out of scope.
    frequency: int


def neighbours_of(words: Sequence[str], scope: Scope) -> Flow[dict[str, list[Neighbour]]]:
    try:
        return (yield from _suggested(words, scope))
    except EngineError as error:
        if "document level security" not in str(error):
            raise
    return (yield from _sampled(words, scope))


def _reaches(word: str) -> Iterator[tuple[int, int]]:
    """Each way to look: how many letters must start alike, and how many edits are allowed."""
    yield 0, 1
    if len(word) >= LONG:
        yield 1, 2


def _suggested(words: Sequence[str], scope: Scope) -> Flow[dict[str, list[Neighbour]]]:
    """A search for each suggester, since those of one search run one after another."""
    common = {
        "field": "words",
        "size": _ALL if scope.filters else _NEAREST,
        "min_word_length": MIN_LENGTH,
        "suggest_mode": "always",
        "max_term_freq": 10**9,  # Or a word that is common out of scope would get no candidates.
    }
    asked = [
        (word, {"near": {"text": word, "term": {**common, "prefix_length": alike, "max_edits": edits}}})
        for word in words
        for alike, edits in _reaches(word)
    ]
    responses = yield from scope.search(
        *({"query": {"match_none": {}}, "size": 0, "suggest": body} for _, body in asked)
    )
    found: dict[str, dict[str, Neighbour]] = {word: {} for word in words}
    for (word, _), response in zip(asked, responses, strict=True):
        for option in (option for entry in response.get("suggest", {}).get("near", ()) for option in entry["options"]):
            # The suggester's score is 1 - edits / the shorter length.
            edits = round((1 - option["score"]) * min(len(option["text"]), len(word)))
            found[word][option["text"]] = Neighbour(option["text"], edits, option["freq"])
    return {word: list(near.values()) for word, near in found.items()}


def _sampled(words: Sequence[str], scope: Scope) -> Flow[dict[str, list[Neighbour]]]:
    """For a user whom Elasticsearch allows no suggester: read the near words out of some chunks that have one."""
    from rapidfuzz.distance import OSA

    asked = [(word, alike, edits) for word in words for alike, edits in _reaches(word)]
    responses = yield from scope.search(*(_fuzzy_body(fold(word), alike, edits) for word, alike, edits in asked))
    distances = {}
    for (word, alike, edits), response in zip(asked, responses, strict=True):
        typed = fold(word)
        for other in _words_in(response):
            if other[:alike] == typed[:alike] and 0 < (distance := OSA.distance(typed, other)) <= edits:
                distances[word, other] = distance
    counts = yield from scope.count([({"term": {"words": other}}, _MOST_COUNTED) for _, other in distances])
    found: dict[str, list[Neighbour]] = {word: [] for word in words}
    for ((word, other), distance), count in zip(distances.items(), counts, strict=True):
        found[word].append(Neighbour(other, distance, count))
    return found


def _fuzzy_body(word: str, alike: int, edits: int) -> Json:
    near = {"value": word, "prefix_length": alike, "fuzziness": edits, "rewrite": "constant_score"}
    return {"query": {"fuzzy": {"words": near}}, "size": _CHUNKS_SAMPLED, "_source": _TEXT_FIELDS}


def _words_in(response: Json) -> set[str]:
    records = (hit["_source"] for hit in response["hits"]["hits"])
    whole = {word for record in records for word in PART.findall(" ".join([record["text"], *record["search_terms"]]))}
    return {fold(part) for word in whole for part in (word, *humps(word)) if len(part) >= MIN_LENGTH}
