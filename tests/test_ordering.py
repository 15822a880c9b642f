"""Sorting, browsing, weights and pins."""

from datetime import datetime, timedelta, timezone

import pytest

from kbsearch import Document, InputError, KnowledgeBase
from tests.embedders import TopicEmbedder


def page(doc_id, text="refund", **metadata):
    return Document(id=doc_id, title=metadata.pop("title", "Page"), text=text, metadata=metadata)


def ids(results):
    return [hit.doc_id for hit in results.hits]


def days_ago(days):
    return datetime.now(timezone.utc) - timedelta(days)


def test_sorting_by_numbers_dates_and_text(kb, store):
    kb.create(sortable=["views", "updated", "$title", "owner.name"])
    store(
        page("a", views=10, updated="2024-05-01T01:00:00+05:00", title="beta", owner={"name": "x"}),
        page("b", "# 1\nrefund\n# 2\nrefund refund", views="9", updated="2024-04-30T22:00:00Z", title="Gamma"),
        page("c", views=-1.5, title="Álpha", owner={"name": "x"}),
        page("d", "other", views=99),
    )
    orders = {"views": "cba", "-views": "abc", "updated": "abc", "-updated": "bac", "$title": "cab"}
    assert {sort: "".join(ids(kb.search("refnud", sort=sort))) for sort in orders} == orders
    assert ids(kb.scoped({"$path": ""}).search("refund", sort=["owner.name", "views"], offset=1)) == ["a", "b"]
    assert kb.search("refund", sort="views", size=1).total == 3
    kb.update("c", metadata={"views": 50})
    assert ids(kb.browse(sort="-views")) == ["d", "c", "a", "b"]


def test_a_rebuild_makes_a_key_sortable(kb, store):
    store(page("a", views=1), page("b", views=2))
    with pytest.raises(InputError, match=r"rebuild\(sortable=\['views'\]\)"):
        kb.search("refund", sort="-views")
    with pytest.raises(InputError, match="not among the sortable"):
        kb.configure(weights=[{"number": "views"}])
    kb.rebuild(sortable=["views"])
    assert ids(kb.search("refund", sort="-views")) == ["b", "a"]


@pytest.mark.parametrize("sort", [None, "-n"])
def test_a_cursor_lists_every_id_once_while_documents_change(kb, store, sort):
    kb.create(sortable=["n"])
    store(*(page(f"{n:02}", "# 1\nx\n# 2\ny", **({"n": n % 3} if n % 5 else {})) for n in range(40)))
    listed, cursor = [], None
    while not listed or cursor:
        results = kb.browse(sort=sort, size=8, cursor=cursor)
        listed, cursor = listed + ids(results), results.cursor
        kb.remove(listed[-2:])
    assert sorted(listed) == [f"{n:02}" for n in range(40)]


def test_a_cursor_fits_only_its_own_sort(kb, store):
    kb.create(sortable=["n"])
    store("a", "b")
    for cursor in (kb.browse(size=1, sort="n").cursor, "", "é", "W10"):
        with pytest.raises(InputError, match="cursor"):
            kb.browse(sort="-n", cursor=cursor)


def test_sources_and_folders_are_facets(kb):
    kb.ingest([page("guides/a.md"), page("guides/api/b.md", "# 1\nrefund\n# 2\nrefund"), page("c.md")], source="docs")
    kb.ingest([page("guides/d.md")], source="wiki")
    expected = {"$source": {"docs": 3, "wiki": 1}, "$path": {"guides": 3, "guides/api": 1}}
    assert kb.browse(facets=[*expected]).facets == kb.search("refund", facets=[*expected]).facets == expected
    assert kb.scoped({"$source": "wiki"}).browse(facets=["$source"]).facets == {"$source": {"wiki": 1}}


@pytest.mark.parametrize(
    ("weight", "order", "factors"),
    [
        ({"filter": {"status": "archived"}, "factor": 0.25}, "bca", {"a": 0.25}),
        ({"recency": "updated", "factor": 3, "half_life_days": 100}, "cba", {"c": 3, "b": 2}),
        ({"number": "views", "factor": 3, "full_at": 99}, "bca", {"b": 3, "c": 2}),
    ],
)
def test_weights_multiply_scores_and_show_in_explanations(kb, store, weight, order, factors):
    kb.create(sortable=["updated", "views"])
    store(
        page("a", "refund policy refund", status="archived", views=-5),
        page("b", "refund policy one", updated=days_ago(100), views=5000),
        page("c", "refund policy and two", updated=days_ago(0), views=9),
    )
    before = {hit.doc_id: hit.score for hit in kb.search("policy refund").hits}
    assert max(before, key=before.get) == "a"
    kb.configure(weights=[weight])
    results = kb.search("policy refund", explain=True)
    assert "".join(ids(results)) == "".join(ids(kb.scoped({"$path": ""}).search("policy refund"))) == order
    for hit in results.hits:
        expected = factors.get(hit.doc_id, 1)
        assert hit.score == pytest.approx(before[hit.doc_id] * expected, rel=0.01)
        assert [part.factor for part in hit.explanation if part.factor] == pytest.approx(
            [expected] * (expected != 1), rel=0.01
        )
        assert sum(part.contribution for part in hit.explanation) == pytest.approx(hit.score, rel=0.001)


def test_a_weight_lifts_a_page_from_any_depth_but_not_over_an_identifier(kb, store):
    store(*["refund refund"] * 150, page("low", "refund and more words", official=True), page("exact", "see E-4012"))
    kb.configure(weights=[{"filter": {"official": True}, "factor": 100}])
    assert ids(kb.search("refund"))[0] == "low"
    assert ids(kb.search("refund words E-4012"))[:2] == ["exact", "low"]


def test_weights_count_in_the_vector_leg(kb, kbsearch_url):
    kb = KnowledgeBase(kb.name, kbsearch_url, embedder=TopicEmbedder())
    kb.ingest([page("a", "bill", old=True), page("b", "bill release")])
    assert ids(kb.search("invoice")) == ["a", "b"]
    kb.configure(weights=[{"filter": {"old": True}, "factor": 0.2}])
    assert ids(kb.search("invoice")) == ["b", "a"]


def test_front_matter_can_boost_a_page(kb, write):
    kb.ingest(
        write(
            {
                "a.md": "refund refund",
                "b.md": "---\nsearch:\n  boost: 2\n---\nrefund",
                "c.md": "---\nsearch: {boost: x}\n---\nrefund it",
            }
        )
    )
    results = kb.search("refund", explain=True)
    assert ids(results) == ["b.md", "a.md", "c.md"]
    assert (results.hits[0].explanation[-1].term, results.hits[0].explanation[-1].factor) == (
        "the page's search.boost",
        2,
    )


def test_pins_come_first_in_their_order_and_within_the_scope(kb, store):
    store(
        page("costs", "pricing pricing"),
        page("faq", "pricing and more"),
        page("plans", "tiers"),
        page("secret", staff=True),
    )
    kb.ingest([page("plans", "another tenant's")], source="zenith")
    kb.configure(pins={"Pricing": ["secret", {"id": "plans", "source": "default"}, "missing", "faq"]})
    view = kb.scoped({"$not": {"staff": True}})
    for typed in (" pricing? ", "pricnig"):
        results = view.search(typed, explain=True, facets=["$source"])
        assert ids(results) == ["plans", "faq", "costs"]
        assert (results.total, results.facets) == (3, {"$source": {"default": 3}})
    assert [hit.pinned for hit in results.hits] == [True, True, False]
    assert [hit.score for hit in results.hits] == sorted((hit.score for hit in results.hits), reverse=True)
    assert [part.term for part in results.hits[0].explanation] == ["pinned to this query"]
    assert ids(kb.search("pricing", size=2, offset=2)) == ["faq", "costs"]
    assert ids(kb.search("pricing more")) == ["faq"]


@pytest.mark.parametrize(
    "settings",
    [
        {"weights": [{"boost": 2}]},
        {"weights": [{"filter": {"a": 1}, "factor": 0}]},
        {"weights": [{"filter": {"$nope": 1}, "factor": 2}]},
        {"pins": {"a": "b"}},
        {"sortable": ["a"]},
    ],
)
def test_bad_settings_are_refused(kb, settings):
    kb.create()
    with pytest.raises(InputError):
        kb.configure(**settings)
