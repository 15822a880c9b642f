"""Complete what is being typed to a title or a heading."""

from collections.abc import Iterator

from kbsearch.catalog import Index
from kbsearch.engine.steps import Flow, Json
from kbsearch.errors import InputError
from kbsearch.models.results import Suggestion
from kbsearch.query.dsl import Query, all_of, any_of, filtered, multi_match, multiplied
from kbsearch.query.scoring import Meaning
from kbsearch.query.terms import MAX_TOKEN, Term, as_query
from kbsearch.retrieval.scope import Ask, SearchScope
from kbsearch.retrieval.understanding import Understanding, ask_as_meant
from kbsearch.schema import labels
from kbsearch.schema.labels import Label
from kbsearch.schema.languages import fold

MAX_SUGGESTIONS = 50
# More are fetched than shown, and ordered here.
_CANDIDATES = 50
_FIELDS = {"title": Label.TITLE, "section_heading": Label.HEADING}
_COMPLETIONS_SCORED = 50
_STARTS_WITH_GAIN = 10


def suggest(index: Index, scope: SearchScope, text: str, size: int) -> Flow[list[Suggestion]]:
    if not isinstance(size, int) or not 1 <= size <= MAX_SUGGESTIONS:
        raise InputError(f"size must be from 1 to {MAX_SUGGESTIONS}.")
    text = as_query(text)[:MAX_TOKEN].encode(errors="ignore").decode().lstrip()
    if not text:
        return []
    understood, _, responses = yield from ask_as_meant(text, index, scope, _plan, prefix=True, correct=True)
    distinct: dict[str, Suggestion] = {}
    for field, response in zip(_FIELDS, responses, strict=True):
        for suggestion in _suggestions(response, field):
            distinct.setdefault(fold(suggestion.text), suggestion)
    meant = Label.TITLE.term_for(understood.meaning.text)

    def order(found: Suggestion) -> tuple[bool, bool, int, str]:
        starts_so = Label.TITLE.term_for(found.text).startswith(meant)
        return not starts_so, found.text != found.title, len(found.text), found.text

    return sorted(distinct.values(), key=order)[:size]


def _plan(understood: Understanding) -> Flow[tuple[None, list[Ask]]]:
    titles, headings = (_body(field, understood.meaning) for field in _FIELDS)
    titles["query"] = filtered(titles["query"], [{"term": {"position": 0}}])
    yield from ()
    return None, [titles, headings | {"collapse": {"field": "doc_key"}}]


def _body(field: str, meaning: Meaning) -> Json:
    """Every term must be in the field. Its shortest texts score best, and more so if they start as was typed."""
    each = [any_of([_in_field(form, field) for form in (term, *term.synonyms)]) for term in meaning.terms]
    starts_so = {"prefix": {labels.FIELD: _FIELDS[field].term_for(meaning.text)}}
    return {
        "query": multiplied({"bool": {"must": each}}, [(starts_so, _STARTS_WITH_GAIN)]) if each else any_of([]),
        "size": _CANDIDATES,
        "_source": ["doc_id", "source", "title", "section_heading", "url"],
        "track_total_hits": False,
    }


def _in_field(term: Term, field: str) -> Query:
    whole = multi_match(term.text, {field: 1}, type="phrase")
    if not term.is_prefix:
        return whole
    *before, last = term.parts
    start, words = fold(last), f"{field}.words"
    scored = {"prefix": {words: {"value": start, "rewrite": f"top_terms_blended_freqs_{_COMPLETIONS_SCORED}"}}}
    starting = [{"prefix": {words: start}}, *(multi_match(part, {words: 1}) for part in before)]
    return any_of([whole, {"bool": {"must": [all_of(starting)], "should": [scored]}}])


def _suggestions(response: Json, field: str) -> Iterator[Suggestion]:
    for hit in response["hits"]["hits"]:
        record = hit["_source"]
        yield Suggestion(text=record[field], **{key: record[key] for key in ("title", "doc_id", "source", "url")})
