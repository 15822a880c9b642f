"""What `search` returns, beyond what matches."""

import json
import math
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kbsearch import Chunk, Document, EngineError, InputError, SearchResults, UnavailableError
from kbsearch.schema.languages import LANGUAGES

MANUAL = Path(__file__).parent.parent / "docs"


def ids(results):
    return [hit.doc_id for hit in results.hits]


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.highlights]


def test_hit_describes_its_best_chunk(kb):
    text = "# Guide\nIntro.\n## Signing\nWe sign webhooks.\n## Other\nWebhooks " + "and so on " * 50
    kb.ingest([Document(id="a", text=text, url="https://example.com/a", metadata={"team": "x"})], source="site")
    results = kb.search("sign webhooks")
    (hit,) = results.hits
    assert (hit.source, hit.title, hit.section_heading, hit.text) == ("site", "Guide", "Signing", "We sign webhooks.")
    assert (hit.url, hit.metadata, hit.partial) == ("https://example.com/a#signing", {"team": "x"}, False)
    assert SearchResults.model_validate_json(results.model_dump_json()) == results
    assert len(kb.search("webhooks", per="chunk").hits) == 2


def test_two_words_in_different_chunks_are_a_last_resort(kb, store):
    store("# A\namber\n# B\nbirch", "amber", "birch")
    assert [(hit.doc_id, hit.partial) for hit in kb.search("amber birch").hits] == [("0", True)]
    assert ids(kb.search("amber birch", strict=True)) == []
    kb.ingest([Document(id="both", text="amber birch")])
    assert ids(kb.search("amber birch")) == ["both"]


def test_from_four_terms_on_the_rule_is_a_weight(kb, store):
    store("# Zircon\nzircon zircon", *["common usual " + "filler " * 40] * 20)
    results = kb.search("common usual zircon quartzite", size=30)
    assert [hit.partial for hit in results.hits] == [True] + [False] * 20
    assert "0" not in ids(kb.search("common usual zircon quartzite", strict=True))


def test_a_pasted_question_is_ranked_by_score(kb, store):
    store("# Zircon\nzircon zircon", *["one two three four five " + "filler " * 40] * 20)
    first = kb.search("one two three four five zircon sixth seventh eighth").hits[0]
    assert (first.doc_id, first.partial) == ("0", True)


def test_an_identifier_decides_though_many_chunks_hold_it(kb, store):
    store("# Notes on v2.11.162\n" + "## Part\nwords\n" * 40, "# Upgrade fails\nThe upgrade to v2.11.163 fails")
    assert ids(kb.search("upgrade to v2.11.162 fails")) == ["0", "1"]


def test_a_rare_identifier_decides_a_long_question(kb, store):
    store(
        "| ml.eia1.xlarge | 4 |", "# Memory of an instance type\nHow much memory each instance type has: ml.eia1.large"
    )
    assert ids(kb.search("How much memory does the instance type ml.eia1.xlarge have?")) == ["0", "1"]


@pytest.mark.parametrize(
    ("typed", "corrections"),
    [
        ("recieve webhooks", {"recieve": "receive"}),
        ("vebhooks", {"vebhooks": "webhooks"}),
        ("ebhooks", {"ebhooks": "webhooks"}),
        ("receiving", {}),
        ("relieve", {}),
        ("table", {}),
        ("SSO", {}),
        ("ERR-4013 maxRetryCuont webhook5", {}),
    ],
)
def test_corrects_only_plain_words_that_the_index_lacks(kb, store, typed, corrections):
    store("receive webhooks by SSL cable", "relieve ERR-4012 maxRetryCount")
    assert kb.search(typed).corrections == corrections


def test_deleted_pages_neither_block_nor_offer_corrections(kb, store):
    store("recieve sunflower", "receive", *["filler"] * 20)
    kb.remove(["0"])
    assert kb.search("recieve").corrections == {"recieve": "receive"}
    assert kb.search("sunflowre").corrections == {}


def test_no_hits_names_the_missing_terms(kb, store):
    store("amber")
    results = kb.search("amber ERR-77")
    assert (results.hits, results.total, results.missing_terms) == ([], 0, ["ERR-77"])


def test_synonyms_work_both_ways_without_a_new_ingest(kb, store, open_kb):
    store("The request was throttled", "Raise the rate limit", "The rate of tax", "Read the terms of service")
    assert ids(kb.search("throttled")) == ["0"]
    kb.configure(synonyms=["throttled, rate limit", "tos, terms of service", "levy => tax"])
    assert ids(kb.search("throttled")) == ["0", "1"]
    assert ids(open_kb().search("rate limits", strict=True)) == ids(kb.search("rate-limit")) == ["1", "0"]
    assert marked(kb.search("tos").hits[0]) == ["terms of service"]
    assert ids(kb.search("levy")) == ["2"]


def test_synonym_counts_for_the_words_it_replaces(kb, store, engine):
    kb.create(synonyms=["throttled, rate limit"])
    store("throttled", "rate")
    assert ids(kb.search("rate limit error codes", strict=True)) == ["0"]
    assert engine("POST", f"/{kb.name}/_count", {"query": kb.query("rate limit error codes")})["count"] == 1


@pytest.mark.parametrize("rule", ["and, &", "it, helpdesk", "alone", "a1, , b1", "x => y => z"])
def test_a_bad_synonym_rule_is_named(kb, rule):
    with pytest.raises(InputError, match=rule):
        kb.create(synonyms=["car, auto", rule])


def test_french(kb, store):
    kb.create(language="french")
    store("Le déploiement de l'application", "Les chevaux", "Un point de terminaison")
    assert ids(kb.search("les deploiements")) == ids(kb.search("une application")) == ["0"]
    assert ids(kb.search("cheval")) == ["1"]
    assert ids(kb.search("les points")) == ["2"]
    assert marked(kb.search("deploiement").hits[0]) == ["déploiement"]


@pytest.mark.parametrize(
    ("language", "query", "text", "other"),
    [
        ("japanese", "ページを作成する方法", "新しいページの作成", "これをする"),
        ("chinese", "如何配置动态路由", "动态路由的配置", "如何安装"),
        ("korean", "검색", "문서를 검색합니다", "문서를 만듭니다"),
        ("german", "die Häuser", "das Haus", "die Katze"),
    ],
)
def test_other_languages(kb, store, language, query, text, other):
    kb.create(language=language)
    store(text, other)
    (hit,) = kb.search(query).hits
    assert hit.text == text
    assert hit.highlights


def test_every_language_can_be_created(open_kb, kb):
    for language in LANGUAGES:
        sibling = open_kb(f"-{language}")
        assert sibling.create(language=language).settings.language == language
        sibling.drop()


@pytest.mark.parametrize(
    ("query", "text", "expected"),
    [
        ("deliveries", "Delivery, delivered and deliveries", ["Delivery", "deliveries"]),
        ("retry count", "😀 maxRetryCount", ["RetryCount"]),
        ("2.11.162", "v2.11.162 but not v2.11.1620", ["v2.11.162"]),
        ("curl -s", "Run curl -s quietly", ["curl", "-s"]),
        ("delete file(s)", "Delete the file(s)", ["Delete", "file", "s"]),
        ("timeout 30 s", "A timeout of 30 s", ["timeout", "30", "s"]),
        ("--force", "git push --force", ["--force"]),
        ("c++", "007-ab12 C++/CLI", ["C++"]),
        ("needle", "İİ " + "filler " * 200 + "needle " + "filler " * 200, ["needle"]),
    ],
)
def test_snippet_marks_the_matches(kb, query, text, expected):
    kb.ingest([Chunk(doc_id="a", text=text)])
    (hit,) = kb.search(query).hits
    assert marked(hit) == expected
    assert len(hit.snippet) < 210


def test_html_snippet_is_escaped(kb):
    kb.ingest([Chunk(doc_id="a", title="Forms", text="Wrap the label in <b> & close it")])
    assert kb.search("label").hits[0].snippet_html == "Wrap the <mark>label</mark> in &lt;b&gt; &amp; close it"
    assert kb.search("forms").hits[0].snippet_html == "Wrap the label in &lt;b&gt; &amp; close it"


def test_a_huge_chunk_still_has_a_snippet(kb):
    kb.ingest([Chunk(doc_id="a", text="needle " + "filler " * 160_000)])
    assert marked(kb.search("needle").hits[0]) == ["needle"]


@pytest.mark.parametrize("per", ["document", "chunk"])
def test_paging_is_stable_and_complete(kb, per):
    long_page = [Chunk(doc_id="long", text=f"amber birch part{n}") for n in range(120)]
    kb.ingest(long_page + [Chunk(doc_id=str(n), text="birch " + "filler " * (n % 7) + "amber") for n in range(130)])
    whole = kb.search("amber birch", size=300, per=per)
    pages = [kb.search("amber birch", size=25, offset=start, per=per) for start in range(0, 275, 25)]
    assert [hit for page in pages for hit in page.hits] == whole.hits
    assert {page.total for page in pages} == {len(whole.hits)} == {131 if per == "document" else 250}
    assert [hit.score for hit in whole.hits] == sorted((hit.score for hit in whole.hits), reverse=True)
    assert (pages[0].approximate, whole.approximate) == (True, False)


@pytest.mark.parametrize(
    "options", [{"offset": 10_000}, {"size": -1}, {"per": "page"}, {"facets": "team"}, {"size": "5"}]
)
def test_bad_search_options_are_refused_early(kb, options):
    with pytest.raises(InputError):
        kb.search("amber", **options)


@pytest.mark.parametrize("fault", [{"timed_out": True}, {"_shards": {"total": 2, "successful": 1, "failed": 1}}])
def test_incomplete_searches_raise(store, proxy, proxied_kb, fault):
    store("amber")

    def spoil(call):
        if "_msearch" in call.path:
            return 200, {"responses": [found | fault for found in json.loads(proxy.forward(call)[1])["responses"]]}
        return None

    proxy.intercept = spoil
    with pytest.raises(UnavailableError, match="incomplete"):
        proxied_kb.search("amber")


def test_a_hit_replaced_while_loading_is_searched_again(kb, store, proxy, proxied_kb):
    store("amber old")
    edits = [Document(id="0", text="amber new")]
    proxy.intercept = lambda call: b'"ids"' in call.body and edits and kb.ingest([edits.pop()]) and None
    assert [hit.text for hit in proxied_kb.search("amber", sections=2).hits] == ["amber new"]


def test_a_server_that_is_no_engine(proxy, proxied_kb):
    proxy.intercept = lambda call: (200, b"<html>Welcome</html>")
    with pytest.raises(EngineError, match="Check the URL"):
        proxied_kb.search("amber")


def test_type_ahead(kb, store):
    store("# Configuration reference\n## Logging options\nx", "# Install\n## Configure the proxy\nx", "configuring")
    assert [found.text for found in kb.suggest("config")] == ["Configuration reference", "Configure the proxy"]
    assert [found.text for found in kb.suggest("configuratio")] == ["Configuration reference"]
    assert [(found.text, found.title) for found in kb.suggest("logging o")] == [
        ("Logging options", "Configuration reference")
    ]
    assert kb.suggest(" ") == kb.suggest("*") == []


def test_explanation_adds_up_to_the_score(kb, store):
    kb.create(synonyms=["token, api key"])
    store("# Rotate keys\nRotate the api key after ERR-4012 with --force", "# Other\nrotate a token", "force")
    for query in ("rotate api key ERR-4012 --force", "rotate ke", "rot", "ERR-40"):
        for hit in kb.search(query, prefix=True, explain=True).hits:
            assert sum(part.contribution for part in hit.explanation) == pytest.approx(hit.score, abs=0.01)
    (parts,) = (hit.explanation for hit in kb.search("rotate", explain=True).hits if hit.doc_id == "0")
    assert {part.field for part in parts} == {"text", "title", "section_heading", "search_terms", "words"}


def test_explanation_follows_bm25(kb):
    earned = {1: 1.00, 2: 1.38, 3: 1.57, 5: 1.77, 10: 1.96, 20: 2.08}
    engine = kb.create(b=0).engine
    kb.ingest([Chunk(doc_id=str(n), text="amber " * n or "birch") for n in (0, *earned)])
    # OpenSearch 3 leaves out BM25's constant factor, k1 + 1.
    scale = 2.2 if engine.startswith("OpenSearch 3") else 1
    hits = kb.search("amber", explain=True).hits
    assert len(hits) == len(earned)
    for hit in hits:
        (part,) = (part for part in hit.explanation if part.field == "text")
        assert (part.term, part.frequency) == ("amber", int(hit.doc_id))
        assert part.idf == pytest.approx(math.log(1 + (7 - 6 + 0.5) / (6 + 0.5)), rel=1e-4)
        assert part.contribution * scale / part.idf == pytest.approx(earned[part.frequency], abs=0.006)


def test_no_text_fails_a_search_of_real_pages(kb):
    kb.ingest(MANUAL)
    words = sorted({word for page in MANUAL.glob("*.md") for word in page.read_text().split()})
    pieces = st.one_of(st.sampled_from(words), st.sampled_from([*"s-(\"'.:/_", "es", "'s"]), st.text(max_size=4))

    @settings(max_examples=300, suppress_health_check=list(HealthCheck))
    @given(st.lists(pieces, min_size=1, max_size=6), st.sampled_from([" ", ""]))
    def check(typed, space):
        if (text := space.join(typed)).strip():
            for hit in kb.search(text).hits:
                assert all(0 <= start < end <= len(hit.snippet) for start, end in hit.highlights)
            assert len(kb.suggest(text)) <= 8

    check()


def test_a_correction_can_be_declined(kb, store):
    store("receive")
    assert kb.search("recieve").total == 1
    declined = kb.search("recieve", correct=False)
    assert (declined.total, declined.corrections, declined.missing_terms) == (0, {}, ["recieve"])


def test_a_facets_choices_filter_the_hits_and_the_other_facets_but_not_its_own_counts(kb, store):
    rows = [("api", "en", "a"), ("api", "fr", "a"), ("web", "en", "a"), ("ops", "fr", "a"), ("secret", "en", "b")]
    keys = ("team", "lang", "tenant")
    store(*(Document(id=at, text="word", metadata=dict(zip(keys, row, strict=True))) for at, row in enumerate(rows)))
    results = kb.scoped({"tenant": "a"}).search("word", facets={"team": ["api", "ops"], "lang": ["en"], "tenant": []})
    assert [hit.doc_id for hit in results.hits] == ["0"]
    assert results.facets == {"team": {"api": 1, "web": 1}, "lang": {"en": 1, "fr": 2}, "tenant": {"a": 1}}


def test_an_explanation_names_the_typed_word_of_each_stem_synonym_and_completion(kb, store):
    kb.create(synonyms=["callbacks, webhooks"])
    store("Deliveries of webhooks are configurable")
    (hit,) = kb.search("deliveries callbacks config", prefix=True, explain=True).hits
    assert {word for part in hit.explanation if part.field for word in part.typed.split()} == {
        "deliveries",
        "callbacks",
        "config",
    }
