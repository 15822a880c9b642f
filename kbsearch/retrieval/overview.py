"""What a search page should offer for a knowledge base."""

import json
from collections import defaultdict

from kbsearch.catalog import Index
from kbsearch.engine.steps import Flow
from kbsearch.models.reports import Overview
from kbsearch.query.filters import PATH, SOURCE
from kbsearch.retrieval.scope import SearchScope

_FACETS_OFFERED = 4
_COMMONEST_TERMS = 500
_LONGEST_LABEL = 40


def overview(index: Index, scope: SearchScope) -> Flow[Overview]:
    sizes = {"metadata_terms": _COMMONEST_TERMS, "source": 2, "folders": 2}
    aggs = {field: {"terms": {"field": field, "size": size}} for field, size in sizes.items()}
    (response,) = yield from scope.search({"query": {"term": {"position": 0}}, "size": 0, "aggs": aggs})
    terms, sources, folders = (response["aggregations"][field]["buckets"] for field in sizes)
    counts: dict[str, list[int]] = defaultdict(list)
    unsuited = set()
    for bucket in (bucket for bucket in terms if bucket["key"].startswith('"')):
        key, end = json.JSONDecoder().raw_decode(term := bucket["key"])
        counts[key].append(bucket["doc_count"])
        # Numbers and dates, which have range terms too, are seldom labels. Nor is a switch, or a long text.
        is_a_label = term[end] == "=" and term[end:] not in ("=true", "=false") and len(term) - end <= _LONGEST_LABEL
        if not is_a_label or "=" in key or key.startswith("$"):
            unsuited.add(key)
    # A key suits if it divides the documents into groups, where an id or a description has a value for each.
    suited = [key for key, own in counts.items() if sum(own) > len(own) > 1 and key not in unsuited]
    suited.sort(key=lambda key: -sum(counts[key]))
    places = [SOURCE] * (len(sources) > 1) + [PATH] * (len(folders) > 1)
    return Overview(has_vectors=bool(index.settings.vectors), facets=[*places, *suited][:_FACETS_OFFERED])
