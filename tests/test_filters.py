"""Filters, facets and tenant scopes."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbsearch import Chunk, Document, InputError
from kbsearch.schema.metadata import range_term

METADATA = {
    "guides/a.md": {"team": "billing", "year": 2019, "day": "2024-01-31T18:00:00Z", "tags": ["x", "y"], "on": True},
    "guides/deep/b.md": {"team": "auth", "year": 2024.0, "day": date(2024, 2, 1), "owner": {"name": "ops"}},
    "guides-old/c.md": {"team": "billing", "year": -5, "day": "soon", 'a"(*': "="},
}


@pytest.fixture
def pages(kb):
    kb.ingest([Document(id=id_, text="# A\namber\n# B\namber", metadata=data) for id_, data in METADATA.items()])
    kb.ingest([Document(id="d.md", text="amber", metadata={"team=billing": "", "years": 3000})], source="wiki")


def test_filters(kb, pages):
    def found(filters):
        return "".join(sorted(hit.doc_id[-4] for hit in kb.search("amber", filters=filters).hits))

    assert found({"team": "billing"}) == "ac"
    assert found({"team": ["billing", "auth"], "year": {"gte": 0}}) == "ab"
    assert found({"team": []}) == found({"team": "Billing"}) == found({"$path": []}) == ""
    assert found({"year": 2024}) == found({"year": "2024"}) == found({"owner.name": "ops"}) == "b"
    assert found({"tags": "y"}) == found({"on": True}) == found({"on": "true"}) == "a"
    assert found({"year": {"gt": -10, "lt": 2024}}) == found({"year": {"lte": "2019"}}) == "ac"
    assert found({"day": {"lte": "2024-01-31"}}) == "a"
    assert found({"day": {"gt": date(2024, 1, 31)}}) == found({"day": date(2024, 2, 1)}) == "b"
    assert found({"$source": "wiki"}) == "d"
    assert found({"$path": "guides"}) == found({"$path": "guides/"}) == "ab"


@pytest.mark.parametrize(
    "condition", [None, ["a", None], {}, {"gte": "abc"}, {"gte": None}, {"above": 1}, {"gte": 1, "lt": "2024-01-01"}]
)
def test_bad_filters_are_refused(kb, condition):
    with pytest.raises(InputError, match="team"):
        kb.search("amber", filters={"team": condition})


def test_facets_count_documents(kb, pages):
    results = kb.search("amber", size=1, facets=["team", "tags", 'a"(*', "none"])
    assert results.facets == {"team": {"billing": 2, "auth": 1}, "tags": {"x": 1, "y": 1}, 'a"(*': {"=": 1}, "none": {}}
    assert (results.total, results.approximate) == (4, False)


def test_a_scope_reveals_nothing_from_outside(kb, engine):
    kb.ingest(
        [
            Document(id="mine", title="Payment", text="receive payment", metadata={"tenant": "a", "plan": "free"}),
            Document(
                id="theirs", title="Payroll", text="recieve takeover payment", metadata={"tenant": "b", "plan": "pro"}
            ),
        ]
    )
    view = kb.scoped({"tenant": "a"})
    results = view.search("payment", facets=["plan"])
    assert ([hit.doc_id for hit in results.hits], results.total, results.facets) == (["mine"], 1, {"plan": {"free": 1}})
    assert view.search("recieve").corrections == {"recieve": "receive"}
    assert view.search("takeovre").corrections == {}
    assert view.search("takeover").missing_terms == ["takeover"]
    assert [found.text for found in view.suggest("pay")] == ["Payment"]
    assert view.get("theirs") == []
    assert (
        view.search("payment", filters={"tenant": "b"}).hits
        == view.scoped({"tenant": "b"}).search("payment").hits
        == []
    )
    assert engine("POST", f"/{kb.name}/_count", {"query": view.query("payment")})["count"] == 1
    assert not hasattr(view, "ingest")
    assert kb.scoped({"tenant": []}).search("payment").hits == []
    for bad in ({}, None, {"tenant": None}):
        with pytest.raises(InputError):
            kb.scoped(bad)


def test_any_metadata_is_safe(kb, engine):
    before = engine("GET", f"/{kb.create().index}/_mapping")
    odd = [
        {"v": 1},
        {"v": "x"},
        {"v": {"": [None, {"a..b": 1e400}]}},
        {"v": 10**30},
        {"v": "é" * 40_000, "k" * 40_000: 1},
    ]
    report = kb.ingest(Chunk(doc_id=str(n), text="amber", metadata={f"k{n}": n, **odd[n % 5]}) for n in range(1200))
    assert (report.added, report.failed) == (1200, [])
    assert engine("GET", f"/{kb.info().index}/_mapping") == before
    assert kb.search("amber", filters={"v": "é" * 40_000}, size=0).total == 240
    assert kb.search("amber", filters={"v": 10**30}, size=0).total == 240
    assert kb.get("1")[0].metadata == {"k1": 1, "v": "x"}


@given(st.floats(allow_nan=False), st.floats(allow_nan=False))
def test_range_terms_sort_as_their_numbers(a, b):
    assert (range_term("k", a) < range_term("k", b)) == (a < b)


def test_a_correction_falls_to_the_likeliest_word_in_scope(kb):
    theirs = [Document(id=str(n), text="harbour", metadata={"tenant": "b"}) for n in range(5)]
    kb.ingest([*theirs, Document(id="mine", text="harbor", metadata={"tenant": "a"})])
    assert kb.search("harbowr").corrections == {"harbowr": "harbour"}
    results = kb.scoped({"tenant": "a"}).search("harbowr")
    assert (results.corrections, [hit.doc_id for hit in results.hits]) == ({"harbowr": "harbor"}, ["mine"])
