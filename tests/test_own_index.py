"""`build_query(fields=...)` on an app's own index, with stock analyzers."""

import random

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
    assert find("les factuers") == []
    assert (
        find("les factures")
        == find("les factuer", language="french")
        == find("les factures", stop_words=["les"])
        == [0]
    )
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


SYNONYMS = {
    "analyzer": {"with_synonyms": {"tokenizer": "standard", "filter": ["lowercase", "rules"]}},
    "filter": {"rules": {"type": "synonym_graph", "synonyms": ["sso, single sign on"]}},
}
TEXT = {"type": "text"}
NO_POSITIONS = {"type": "text", "index_options": "freqs"}


@pytest.fixture
def own_index(engine, kb, on_elasticsearch):
    def index(mapping, *documents):
        settings = {"analysis": SYNONYMS} if "with_synonyms" in str(mapping) else {}
        if on_elasticsearch and "analyzer" in str(mapping):
            pytest.skip("Elastic's test build lacks these analyzers")
        engine("PUT", f"/{kb.name}-own", {"settings": settings, "mappings": {"properties": mapping}})
        for at, document in enumerate(documents):
            engine("PUT", f"/{kb.name}-own/_doc/{at}?refresh={str(document is documents[-1]).lower()}", document)

        def find(query):
            found = engine("POST", f"/{kb.name}-own/_search", {"query": query, "size": 100})
            return {int(hit["_id"]) for hit in found["hits"]["hits"]}

        return find

    return index


@pytest.mark.parametrize(
    ("field", "stored", "typed"),
    [
        (TEXT | {"analyzer": "standard", "search_analyzer": "with_synonyms"}, "SSO setup", "single sign on"),
        ({"type": "keyword"}, "Single Sign-On", "Single Sign-On"),
        ({"type": "keyword"}, "Error E-4012", "Error E-4012"),
        (NO_POSITIONS, "real-time alerts", "real-time"),
        (NO_POSITIONS, "ERR-4012 alerts", "ERR-4012"),
        (TEXT, "I don't", "don't"),
    ],
)
def test_what_a_plain_match_finds_is_found(own_index, field, stored, typed):
    find = own_index({"a": field, "n": {"type": "integer"}}, {"a": stored}, {"a": "other"})
    assert find(build_query(typed, fields=["a", "n"])) == {0}


def test_nothing_that_a_plain_match_finds_is_lost_on_random_text(own_index):
    rng = random.Random(0)
    words = "sso|single|sign|on|Sign-On|real-time|time|real|die|the|Rechnung|l'eau|ec2|--force|路由|é".split("|")
    mapping = {
        "synonyms": TEXT | {"analyzer": "standard", "search_analyzer": "with_synonyms"},
        "german": TEXT | {"analyzer": "german"},
        "french": NO_POSITIONS | {"analyzer": "french"},
        "tag": {"type": "keyword"},
    }

    def text(most):
        return " ".join(rng.choices(words, k=rng.randint(1, most)))

    find = own_index(mapping, *({name: text(2 if name == "tag" else 6) for name in mapping} for _ in range(30)))
    found = 0
    for typed in (text(3) for _ in range(60)):
        plain = find({"multi_match": {"query": typed, "fields": [*mapping], "operator": "and", "lenient": True}})
        assert plain <= find(build_query(typed, fields=[*mapping])), typed
        found += len(plain)
    assert found > 100


def test_a_look_alike_identifier_is_not_found_though_a_plain_match_finds_it(own_index):
    find = own_index({"a": TEXT}, {"a": "error E-4012"}, {"a": "Plan E has 4012 seats"})
    assert find(build_query("E-4012", fields=["a"])) == {0}


def test_several_languages(own_index):
    mapping = {name: TEXT | {"analyzer": name} for name in ("english", "french", "german")}
    find = own_index(mapping, {"german": "die Rechnung"}, {"french": "les clients"})
    assert find(build_query("die Rechnnug", fields=[*mapping], language=[*mapping])) == {0}


@pytest.mark.parametrize(
    ("typed", "prefix"), [("billing refunds", False), ("refunsd", False), ("ERR-4012", False), ("refu", True)]
)
def test_nested_fields(own_index, typed, prefix):
    find = own_index(
        {"title": TEXT, "comments": {"type": "nested", "properties": {"body": TEXT}}},
        {"title": "Billing", "comments": [{"body": "thanks"}, {"body": "refunds fail with ERR-4012"}]},
        {"title": "Billing", "comments": [{"body": "ERR-4013"}]},
    )
    assert find(build_query(typed, fields=["title", "comments.body"], nested=["comments"], prefix=prefix)) == {0}
