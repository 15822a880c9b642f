"""`build_query(fields=...)` on an app's own index, with stock analyzers."""

import pytest

from kbsearch import build_query

FIELDS = {"headline": 2, "body": 1}
ANALYZERS = [("standard", "standard"), ("english", "english"), ("standard", "english")]


@pytest.fixture
def index_pages(engine, kb):
    def index(analyzers, *pages):
        fields = {name: {"type": "text", "analyzer": chosen} for name, chosen in zip(FIELDS, analyzers, strict=True)}
        engine("PUT", f"/{kb.name}-own", {"mappings": {"properties": fields}})
        for at, (headline, body) in enumerate(pages):
            engine("PUT", f"/{kb.name}-own/_doc/{at}?refresh=true", {"headline": headline, "body": body, "at": at})

        def find(text=None, *, body=None, **options):
            body = body or {"query": build_query(text, fields=FIELDS, **options)}
            return [int(hit["_id"]) for hit in engine("POST", f"/{kb.name}-own/_search", body)["hits"]["hits"]]

        return find

    return index


@pytest.mark.parametrize("analyzers", ANALYZERS)
def test_identifiers_are_exact_and_words_are_fuzzy(index_pages, analyzers):
    find = index_pages(analyzers, ("Errors", "ERR-4012 timeout"), ("Errors", "ERR-4013 timeout"))
    assert find("ERR-4012") == find("ERR-4012 timeuot") == [0]
    assert sorted(find("timeuot")) == [0, 1]


@pytest.mark.parametrize("analyzers", ANALYZERS)
def test_rule_counts_across_fields_and_without_stop_words(index_pages, analyzers):
    find = index_pages(analyzers, ("Billing", "Refunds take days"), ("Billing", "Not the one"), ("O'Brien", "Staff"))
    assert find("billing refunds") == find("is the billing not for refunds") == [0]
    assert find("O'Brien") == [2]


@pytest.mark.parametrize("analyzers", [("french", "french"), ("standard", "french")])
def test_words_that_the_analyzer_drops(index_pages, analyzers):
    find = index_pages(analyzers, ("Guide", "Les factures de l'entreprise"), ("Autre", "Les clients"))
    assert find("les factures") == []
    assert find("les factures", language="french") == find("les factures", stop_words=["les"]) == [0]
    assert find("l'entreprise", language="french") == [0]


@pytest.mark.parametrize("analyzers", ANALYZERS)
@pytest.mark.parametrize("typed", ["c", "conf", "configurat", "billing Conf", "confgu", "ERR-40"])
def test_the_last_word_may_be_unfinished(index_pages, analyzers, typed):
    find = index_pages(analyzers, ("Billing", "Configuration of ERR-4012"), ("Billing", "Refunds of ERR-5012"))
    assert find(typed, prefix=True) == [0]


@pytest.mark.parametrize("module", ["opensearchpy", "elasticsearch.dsl"])
def test_composes_with_the_clients_search_objects(index_pages, module):
    dsl = pytest.importorskip(module)
    find = index_pages(ANALYZERS[0], ("a", "ERR-4012 timeout"), ("b", "ERR-4012 timeout"), ("c", "other"))
    ours = build_query("ERR-4012 timeuot", fields=FIELDS)
    assert find(body=dsl.Search().query(ours).filter("range", at={"gte": 1}).to_dict()) == [1]
    assert find(body=dsl.Search().query("match", headline="a").query(ours).to_dict()) == [0]
    assert find(body={"query": {"bool": {"must": ours, "must_not": {"term": {"at": 0}}}}}) == [1]
