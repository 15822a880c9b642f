"""Complete what is being typed to a title or a heading."""

from collections.abc import Iterator

from kbsearch.engine.steps import Flow, Json
from kbsearch.errors import InputError
from kbsearch.models.results import Suggestion
from kbsearch.query.dsl import filtered
from kbsearch.query.terms import MAX_TOKEN, as_query
from kbsearch.retrieval.scope import Scope
from kbsearch.schema.languages import fold

MAX_SUGGESTIONS = 50
# A prefix earns a flat score, so more are fetched than shown, and ordered here.
_CANDIDATES = 50


def suggest(scope: Scope, text: str, size: int) -> Flow[list[Suggestion]]:
    if not isinstance(size, int) or not 1 <= size <= MAX_SUGGESTIONS:
        raise InputError(f"size must be from 1 to {MAX_SUGGESTIONS}.")
    text = as_query(text)[:MAX_TOKEN].encode(errors="ignore").decode().strip()
    if not text:
        return []
    titles, headings = _body("title", text), _body("section_heading", text)
    titles["query"] = filtered(titles["query"], [{"term": {"position": 0}}])
    headings["collapse"] = {"field": "doc_key"}
    by_title, by_heading = yield from scope.search(titles, headings)
    distinct: dict[str, Suggestion] = {}
    for suggestion in (*_suggestions(by_title, "title"), *_suggestions(by_heading, "section_heading")):
        distinct.setdefault(fold(suggestion.text), suggestion)

    def order(found: Suggestion) -> tuple[bool, bool, int]:
        return not fold(found.text).startswith(fold(text)), found.text != found.title, len(found.text)

    return sorted(distinct.values(), key=order)[:size]


def _body(field: str, text: str) -> Json:
    return {
        "query": {"match_bool_prefix": {f"{field}.words": {"query": text, "operator": "and"}}},
        "size": _CANDIDATES,
        "_source": ["doc_id", "source", "title", "section_heading", "url"],
        "track_total_hits": False,
    }


def _suggestions(response: Json, field: str) -> Iterator[Suggestion]:
    for hit in response["hits"]["hits"]:
        record = hit["_source"]
        yield Suggestion(text=record[field], **{key: record[key] for key in ("title", "doc_id", "source", "url")})
