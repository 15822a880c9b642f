"""Put the pages that an operator chose for a query before all others."""

from collections.abc import Sequence

from kbsearch.catalog import Index
from kbsearch.engine.steps import Flow
from kbsearch.models.settings import Pin
from kbsearch.query.dsl import Query, all_of, filtered, preferring
from kbsearch.retrieval.ranked import IDS_ONLY, Ranked, identified
from kbsearch.retrieval.scope import SearchScope
from kbsearch.schema.labels import Label

# The most sources in which an id that is pinned with no source is shown.
_DOCUMENTS_A_PIN = 10


def pins_for(index: Index, *texts: str) -> list[Pin]:
    """Those of the first text that has any. Queries are compared as titles are: by their letters alone."""
    found = (index.pins.get(Label.TITLE.term_for(text)) for text in texts if index.pins)
    return next(filter(None, found), [])


def pinned_hits(pins: Sequence[Pin], scored: Query, scope: SearchScope, *, per_document: bool) -> Flow[list[Ranked]]:
    """Each page that is in scope, by its best chunk, or by its first if none matches."""
    options = {"collapse": {"field": "doc_key"}, "size": _DOCUMENTS_A_PIN, "sort": ["_score", "position"], **IDS_ONLY}
    searches = ({"query": filtered(preferring(all_of([]), [scored]), _page(pin)), **options} for pin in pins)
    responses = yield from scope.search(*searches)
    found = (hit for response in responses for hit in identified(response, per_document=per_document))
    return [*{unit: Ranked(chunk, unit, hit["_score"]) for chunk, unit, hit in found}.values()]


def with_pins_first(pinned: list[Ranked], order: list[Ranked], best_score: float) -> list[Ranked]:
    units = {hit.unit for hit in pinned}
    first = [hit._replace(pinned_score=best_score + len(pinned) - at) for at, hit in enumerate(pinned)]
    return [*first, *(hit for hit in order if hit.unit not in units)]


def _page(pin: Pin) -> list[Query]:
    return [{"term": {"doc_id": pin.id}}, *([{"term": {"source": pin.source}}] if pin.source else [])]
