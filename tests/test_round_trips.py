"""What a reader waits for when the cluster is across a network."""

import threading

import pytest

from kbsearch import Chunk, Document, NotFoundError
from kbsearch.catalog import tracker


def searches_in(proxy):
    return sum("_msearch" in call.path for call in proxy.calls)


def pages(count, text, **metadata):
    return [Document(id=f"{text} {at}", text=f"{text} {'filler ' * at}", metadata=metadata) for at in range(count)]


@pytest.mark.parametrize(
    ("query", "options", "requests"),
    [
        ("amber", {}, 1),
        ("amber birch cedar", {}, 1),
        ("amber bir", {"prefix": True}, 1),
        ("why do amber and birch stand by the cedar in delta", {}, 1),
        ("amber", {"facets": {"team": ["a"], "year": [2020], "$source": []}}, 1),
        ("amber", {"offset": 10}, 1),
        ("amber", {"sections": 3}, 2),
        ("ambre birch", {}, 3),
    ],
)
def test_requests_for_a_search(store, proxy, proxied_kb, query, options, requests):
    store(*pages(120, "amber birch stand cedar delta", team="a", year=2020))
    results = proxied_kb.search(query, **options)
    assert (len(results.hits), results.total) == (10, 120)
    assert searches_in(proxy) == requests


def test_a_long_page_that_has_all_the_best_chunks_costs_one_more_request(kb, proxy, proxied_kb):
    kb.ingest([*(Chunk(doc_id="long", text=f"amber amber {at}") for at in range(60)), *pages(20, "amber")])
    assert len({hit.doc_id for hit in proxied_kb.search("amber").hits}) == 10
    assert searches_in(proxy) == 2


@pytest.mark.parametrize("query", ["amber", "amber birch cedar delta"])
def test_hits_that_come_with_the_ranking_are_those_that_a_second_request_loads(kb, query):
    titled = [Chunk(doc_id=f"titled {at % 7}", section_heading="Amber", text="filler " * at) for at in range(90)]
    kb.ingest([*titled, *pages(5, "amber birch"), *pages(70, "amber")])
    deep = kb.search(query, size=60).hits
    assert len(deep) == 60
    for offset, size in [(0, 3), (0, 10), (5, 5), (10, 10)]:
        assert kb.search(query, offset=offset, size=size).hits == deep[offset : offset + size]


def test_a_total_of_few_chunks_is_exact_though_not_all_were_fetched(kb, store):
    store(*pages(70, "amber"))
    results = kb.search("amber")
    assert results.total == 70
    assert not results.approximate


@pytest.fixture
def settings_are_always_old(monkeypatch):
    monkeypatch.setattr(tracker, "_SETTINGS_SECONDS", -1)


def test_a_search_does_not_wait_for_the_check_of_its_settings(store, proxy, proxied_kb, settings_are_always_old):
    store("amber")
    proxied_kb.search("amber")
    searched, was_searched_first = threading.Event(), []

    def hold_the_settings(call):
        if "_mapping" in call.path:
            was_searched_first.append(searched.wait(10))
        else:
            searched.set()

    proxy.intercept = hold_the_settings
    assert proxied_kb.search("amber").total == 1
    assert was_searched_first == [True]


def test_a_search_is_done_again_if_the_settings_had_changed(kb, open_kb, store, settings_are_always_old):
    store("amber")
    reader = open_kb()
    assert reader.search("resin").total == 0
    kb.configure(synonyms=["resin, amber"])
    assert reader.search("resin").total == 1
    kb.drop()
    with pytest.raises(NotFoundError):
        reader.search("resin")
