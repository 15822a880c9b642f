import json
import math
import shutil
from pathlib import Path

import pytest

from kbsearch import AccessError, Chunk, ConflictError, Document, InputError, KnowledgeBase, OpenAIEmbedder
from kbsearch.catalog import tracker
from kbsearch.embedding.model_files import DEFAULT_MODEL, ModelFiles
from kbsearch.models.settings import Settings
from kbsearch.retrieval.fusion import Fused
from kbsearch.retrieval.ranking import Ranked
from tests.embedders import TopicEmbedder

PAGES = [
    Document(id="limits", text="# One\nRaise the rate limit\n# Two\nAsk us"),
    Document(id="bills", text="An invoice"),
]


@pytest.fixture
def embedder(kb):
    kb.create(embedder=(embedder := TopicEmbedder()))
    return embedder


def ids(results):
    return [hit.doc_id for hit in results.hits]


@pytest.mark.parametrize(("by_scores", "order"), [(False, "BAC"), (True, "ABC")])
def test_fusion(by_scores, order):
    keyword = [Ranked("A", "A", 9, keyword_rank=1), Ranked("B", "B", 1, keyword_rank=2)]
    vector = [Ranked("B", "B", 0.71, vector_rank=1), Ranked("C", "C", 0.7, vector_rank=2)]
    assert "".join(hit.unit for hit in Fused(by_scores, 3, 0.4).fuse(keyword, vector)) == order


def test_hybrid_is_the_default_and_shows_each_legs_rank(kb, embedder):
    kb.ingest(PAGES)
    results = kb.search("throttled")
    assert (results.mode, ids(results)) == ("hybrid", ["limits", "bills"])
    assert [(hit.keyword_rank, hit.vector_rank, hit.partial) for hit in kb.search("invoice").hits] == [
        (1, 1, False),
        (None, 2, True),
    ]
    assert ids(kb.search("throttled", mode="keyword")) == ids(kb.search("throttled", strict=True)) == []
    for hit in kb.search("invoice", explain=True).hits:
        assert sum(part.contribution for part in hit.explanation) == pytest.approx(hit.score)


def test_both_legs_go_in_one_round_trip(proxied_kb, proxy):
    proxied_kb.create(embedder=TopicEmbedder())
    proxied_kb.ingest(PAGES)
    proxied_kb.search("rate limit")
    (call,) = (call for call in proxy.calls if "_msearch" in call.path and b'"knn"' in call.body)
    assert b'"rescore"' in call.body


@pytest.mark.parametrize("mode", ["hybrid", "vector"])
def test_the_page_with_the_identifier_comes_first(kb, embedder, store, mode):
    store("invoice invoice invoice v2.11.162", *["release v2.11.163"] * 120)
    assert ids(kb.search("release v2.11.162 notes", mode=mode))[0] == ids(kb.search("v2.11.162", mode=mode))[0] == "0"


def test_filters_apply_inside_the_vector_search(kb, embedder):
    crowd = [Document(id=str(n), text="rate limit", metadata={"tenant": "b"}) for n in range(300)]
    kb.ingest([*crowd, Document(id="mine", text="invoice", metadata={"tenant": "a"})])
    results = kb.scoped({"tenant": "a"}).search("throttled", facets=["tenant"])
    assert (ids(results), results.total, results.facets) == (["mine"], 1, {"tenant": {"a": 1}})


def test_paging_is_stable(kb, embedder):
    kb.ingest(Chunk(doc_id=str(n), text=f"amber {'rate ' * (n % 5)}{'bill ' * (n % 11)}") for n in range(260))
    pages = [ids(kb.search("amber throttled again", size=20, offset=start)) for start in range(0, 260, 20)]
    assert [doc_id for page in pages for doc_id in page] == ids(kb.search("amber throttled again", size=300))


def test_unchanged_chunks_are_never_embedded_again(kb, embedder):
    kb.ingest(PAGES)
    embedder.texts.clear()
    kb.ingest(PAGES)
    kb.ingest([Document(id="moved", text=PAGES[0].text.replace("Ask us", "Edited"), metadata={"v": 2})])
    kb.rebuild(k1=2)
    kb.rebuild(embedder=embedder)
    assert embedder.texts == ["One\nTwo\nEdited"]
    assert ids(kb.search("bill", mode="vector"))[0] == "bills"


def test_vectors_can_be_added_and_rolled_back(kb):
    kb.ingest(PAGES)
    with pytest.raises(InputError, match=r"rebuild .* --embedder"):
        kb.search("throttled", mode="hybrid")
    with pytest.raises(ConflictError, match="no vectors"):
        kb.create(embedder=TopicEmbedder())
    assert kb.rebuild(embedder=TopicEmbedder()).settings.vectors.dimensions == 5
    kb.ingest([Document(id="later", text="release")])
    assert ids(kb.search("throttled"))[0] == "limits"
    assert kb.rollback().settings.vectors is None
    assert ids(kb.search("release")) == ["later"]


def test_other_clients_follow_a_swap_at_once(kb, open_kb, monkeypatch):
    monkeypatch.setattr(tracker, "_SETTINGS_SECONDS", 600)
    kb.ingest(PAGES)
    other = open_kb()
    other.rebuild(embedder=TopicEmbedder())
    assert other.search("invoice").mode == "hybrid"
    kb.rollback()
    assert ids(other.search("invoice")) == ["bills"]


@pytest.mark.parametrize("given_as", [iter, list])
def test_an_ingest_that_a_rebuild_comes_between_writes_the_new_vectors(kb, proxy, given_as):
    kb.ingest(PAGES)
    rebuilds = [lambda: kb.rebuild(embedder=TopicEmbedder())]
    proxy.intercept = lambda call: (call.is_bulk or "/locks" in call.path) and rebuilds and rebuilds.pop()() and None
    KnowledgeBase(kb.name, proxy.url, embedder=TopicEmbedder()).ingest(given_as([Document(id="later", text="release")]))
    assert ids(kb.search("v2", mode="vector"))[0] == "later"


def test_another_model_is_refused(kb, embedder, kbsearch_url):
    kb.ingest(PAGES)
    other = KnowledgeBase(kb.name, kbsearch_url, embedder=TopicEmbedder([("a",), ("e",), ("i",), ("o",)]))
    for act in (lambda: other.search("x"), lambda: other.ingest([Document(id="bills", text="new")])):
        with pytest.raises(ConflictError, match="made by 'TopicEmbedder'"):
            act()
    without = KnowledgeBase(kb.name, kbsearch_url)
    with pytest.raises(InputError, match="Give it as the embedder"):
        without.search("invoice")
    assert ids(without.search("invoice", mode="keyword")) == ["bills"]


def test_a_page_that_failed_to_embed_is_indexed_by_the_next_run(kb, embedder):
    embedder.fails_on = "Ask us"
    report = kb.ingest(PAGES)
    assert (report.added, [failure.doc_id for failure in report.failed], kb.info().chunks) == (1, ["limits"], 1)
    assert "out of memory" in report.failed[0].reason
    embedder.fails_on = None
    assert (kb.ingest(PAGES).added, kb.info().chunks) == (1, 3)


def test_a_long_chunk_reaches_the_embedder_whole(kb, embedder):
    kb.ingest([Chunk(doc_id="a", text=(text := "filler " * 1000 + "invoice"))])
    assert "".join(embedder.texts) == text
    assert max(map(len, embedder.texts)) <= 2000


def test_tune_fits_the_fusion(kb, embedder):
    """Keywords point to the right page and vectors to a wrong one, which they are set to favour."""
    kb.configure(fusion="ranks", vector_share=0.95)
    words = [f"topic{letter}" for letter in "abcdefghijkl"]
    kb.ingest([Chunk(doc_id="decoy", text="plain"), *(Chunk(doc_id=word, text=f"{word} invoice") for word in words)])
    result = kb.tune({word: [word] for word in words}, apply=True)
    assert result.applied
    assert kb.info().settings.fusion == result.fusion == "scores"


def test_an_openai_compatible_endpoint(kb, proxy, engine):
    def answer(call):
        if call.headers["authorization"] != "Bearer sk-right":
            return 401, {"error": {"message": f"Incorrect key {call.headers['authorization']}"}}
        vectors = TopicEmbedder()(json.loads(call.body)["input"])
        return 200, {"data": [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)][::-1]}

    proxy.intercept = answer
    with pytest.raises(AccessError) as refused:
        kb.create(embedder=OpenAIEmbedder("small", url=f"{proxy.url}/v1", api_key="sk-wrong"))
    assert "sk-wrong" not in str(refused.value)
    kb.create(embedder=OpenAIEmbedder("small", url=f"{proxy.url}/v1", api_key="sk-right"))
    kb.ingest(PAGES)
    assert ids(kb.search("bill"))[0] == "bills"
    assert {call.path for call in proxy.calls} == {"/v1/embeddings"}
    stored = json.dumps(engine("GET", f"/{kb.name}/_mapping"))
    assert ("small" in stored, "sk-right" in stored, proxy.url in stored) == (True, False, False)


def test_the_built_in_model_finds_by_meaning(kb, open_kb):
    kb.create(embedder="builtin")
    texts = {
        "limits": "Requests above the rate limit are rejected",
        "bills": "Download an invoice",
        "sso": "Log in with SAML",
    }
    kb.ingest(Document(id=doc_id, text=text) for doc_id, text in texts.items())
    assert ids(open_kb().search("throttled"))[0] == "limits"


def test_the_built_in_model_from_a_folder_reads_past_its_window(tmp_path):
    from kbsearch.embedding.onnx import OnnxEmbedder

    with pytest.raises(InputError, match="No model"):
        OnnxEmbedder(tmp_path)
    for name in ("onnx/model_quantized.onnx", "tokenizer.json"):
        shutil.copy(ModelFiles(DEFAULT_MODEL).find(name), tmp_path / Path(name).name)
    start = "a b c " * 100
    plain, extended, topic = OnnxEmbedder(tmp_path)([start, start + "volcanic eruptions " * 20, "volcano"])
    assert math.dist(extended, topic) < math.dist(plain, topic)


def test_prefixes_are_recorded_and_used_by_every_client(kb, kbsearch_url):
    embedder = TopicEmbedder()
    embedder.query_prefix, embedder.passage_prefix = "query: ", "passage: "
    kb.create(embedder=embedder)
    kb.save(Document(id="a", text="rate limit"))
    KnowledgeBase(kb.name, kbsearch_url, embedder=(other := TopicEmbedder())).search("throttled")
    assert (embedder.texts, other.texts) == (["passage: rate limit"], ["query: throttled"])


def test_an_index_without_a_models_prefixes_gains_them_only_by_a_rebuild(kb):
    kb.create(embedder=(embedder := TopicEmbedder()))
    embedder.passage_prefix = "passage: "
    kb.create(embedder=embedder)
    kb.save(Document(id="a", text="rate"))
    kb.rebuild(embedder=embedder)
    assert embedder.texts == ["rate", "passage: rate"]


def test_an_interrupted_rebuild_goes_on_without_embedding_anything_twice(kb, engine):
    kb.ingest([Chunk(doc_id=at // 50, text=f"rate {at}") for at in range(200)])
    embedder, seen = TopicEmbedder(), []

    def interrupt(stage, done, total):
        seen.append((stage, done, total))
        if done > 100:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        kb.rebuild(embedder=embedder, progress=interrupt)
    assert seen[-1] == ("Embedding chunks", 128, 200)
    assert kb.info().settings.vectors is None
    kb.save(Document(id="later", text="invoice"))
    assert kb.rebuild(embedder=embedder).chunks == 201
    assert len(embedder.texts) == len(set(embedder.texts)) == 201
    assert kb.search("bill", mode="vector").hits[0].doc_id == "later"
    assert len(engine("GET", f"/{kb.name}-kb-0*/_alias")) == 2


def test_scores_are_fused_unless_ranks_were_chosen(kb):
    assert kb.create().settings.fusion == "scores"
    assert kb.configure(fusion_k=3).settings.fusion == "ranks"
    assert kb.configure(fusion="scores").settings.fusion == "scores"
    assert [Settings.of({"fusion_k": k}).fusion for k in (3.0, 60)] == ["scores", "ranks"]  # As 0.1.0 stored them.


def test_meaning_outweighs_a_close_keyword_lead_in_a_question_but_not_in_a_few_words(kb):
    kb.create(embedder=TopicEmbedder([("zebra", "horse"), ("pad",)]))
    texts = {"words": "zebra okapi gnu eland pad pad pad", "meaning": "zebra okapi gnu eland" + " horse" * 24}
    kb.ingest([Document(id=name, text=text) for name, text in texts.items()])
    assert ids(kb.search("eland gnu okapi zebra", mode="keyword"))[0] == "words"
    assert ids(kb.search("eland gnu okapi zebra"))[0] == "meaning"
    assert ids(kb.search("zebra"))[0] == "words"


def test_a_views_fused_scores_tell_only_the_order(kb):
    kb.create(embedder=TopicEmbedder())
    kb.ingest([Document(id=at, text="rate limit" + " pad" * at, metadata={"tenant": "a"}) for at in range(3)])
    hits = kb.scoped({"tenant": "a"}).search("what is the rate limit", explain=True).hits
    assert [hit.score for hit in hits] == [1 / 4, 1 / 5, 1 / 6]
    assert {part.contribution for part in hits[0].explanation} == {0, 1 / 4}
