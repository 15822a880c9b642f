"""An index that any release wrote opens whole. A sample in formats/ never changes once its format is released."""

import json
from pathlib import Path

import pytest

from kbsearch import ConflictError, Document, InputError, KnowledgeBase, index_template
from kbsearch.schema import formats, vectors
from kbsearch.schema.languages import LANGUAGES
from tests.embedders import TopicEmbedder

FORMATS = range(1, formats.FORMAT + 1)


def frozen(name):
    return json.loads((Path(__file__).parent / f"formats/{name}.json").read_text("utf-8"))


@pytest.fixture
def restore(kb, engine):
    def write_sample(name):
        sample = frozen(name)
        engine("PUT", f"/{kb.name}-kb-000001", sample["index"] | {"aliases": {kb.name: {}}})
        for record_id, record in sample["records"].items():
            vector = {"vector": vectors.unpack(record["vector_bytes"])} if "vector_bytes" in record else {}
            engine("PUT", f"/{kb.name}/_doc/{record_id}?refresh=true", record | vector)
        if "state" in sample:
            engine("PUT", f"/{kb.name}-kb-state", sample["state_index"])
            for record_id, record in sample["state"].items():
                engine("PUT", f"/{kb.name}-kb-state/_doc/{record_id}", record)
        return sample

    return write_sample


def stored_meta(engine, kb):
    (found,) = engine("GET", f"/{kb.name}/_mapping").values()
    return found["mappings"]["_meta"]["kbsearch"]


@pytest.mark.parametrize("format", FORMATS)
def test_a_released_format_goes_through_search_ingest_rebuild_and_rollback(kb, restore, format):
    def check(*ids):
        assert [chunk.section_heading for chunk in kb.get("hooks")] == ["Webhooks", "Retries"]
        for query in ("recieve 2.11.162", "callbacks", "retry count"):
            assert kb.search(query, filters={"team": "billing", "year": {"gt": 2020}}).total == 1
        assert [found.text for found in kb.suggest("retr")] == ["Retries"]
        assert sorted(hit.doc_id for hit in kb.search("amber").hits) == [*ids]

    restore(format)
    check()
    kb.ingest([Document(id="before", text="amber")])
    assert kb.configure(chunk_size=900).format == format
    check("before")
    assert kb.rebuild().format == formats.FORMAT
    kb.ingest([Document(id="after", text="amber")])
    check("after", "before")
    assert kb.rollback().format == format
    check("after", "before")
    assert kb.ingest([Document(id="hooks", text="Replaced")], source="site").updated == 1
    assert kb.info().chunks == 3


@pytest.mark.parametrize("format", [1])
def test_a_released_folder_with_vectors_goes_on_syncing(kb, restore, write, kbsearch_url, on_elasticsearch, format):
    if on_elasticsearch:
        pytest.skip("the sample's vector field is OpenSearch's")
    files = restore(f"{format}-folder")["files"]
    kb = KnowledgeBase(kb.name, kbsearch_url, embedder=(embedder := TopicEmbedder()))
    assert kb.search("throttled", filters={"updated": {"gte": "2024-05-01"}}).hits[0].doc_id == "limits.md"
    with pytest.raises(ConflictError, match="--source"):
        kb.ingest(write(dict.fromkeys(files, "Unrelated"), "other/manual"))
    del files["gone.md"]
    embedder.texts.clear()
    report = kb.ingest(write(files, "clone/manual"), prune=True)
    assert (report.added, report.removed, embedder.texts) == (0, 1, [])
    for step in (kb.rebuild, kb.rollback):
        assert step().sources == {"manual": 2}
        assert kb.search("bill", mode="vector").hits[0].doc_id == "guides/bills.md"


def test_only_a_rebuild_moves_an_index_to_the_next_format(kb, restore, records, monkeypatch):
    restore(current := formats.FORMAT)
    monkeypatch.setattr(formats, "FORMAT", current + 1)
    monkeypatch.setitem(formats._UPGRADES, current, lambda record: record | {"added": True})
    assert kb.configure(synonyms=[]).format == current
    assert kb.rebuild().format == current + 1
    assert [record.get("added") for record in records(kb.name).values()] == [True, True]
    assert kb.rollback().format == current


def test_only_given_settings_are_stored_and_unknown_ones_are_kept(kb, engine):
    index = kb.create(k1=2).index
    assert stored_meta(engine, kb)["settings"] == {"k1": 2}
    from_a_newer_client = {"format": formats.FORMAT, "settings": {"k1": 2, "shiny": {"a": 1}}}
    engine("PUT", f"/{index}/_mapping", {"_meta": {"kbsearch": from_a_newer_client}})
    kb.ingest([Document(id="a", text="amber")])
    kb.configure(chunk_size=900)
    kb.rebuild(b=0.5)
    assert stored_meta(engine, kb)["settings"] == {"k1": 2, "shiny": {"a": 1}, "chunk_size": 900, "b": 0.5}
    assert kb.search("amber").total == 1


TO_ANALYSE = """The user's résumés weren't deliveries: maxRetryCount, HTTPServer ec2 s3 c++ C# .NET --force -s _source
v2.11.162 2.11.163-beta index.knn.algo_param max_result_window a/b/c user@host x::y ERR-4012 real-time 1,000 3.5%
ﬁle Ｆｕｌｌ İstanbul straße soft\u00adhyphen E\u20114012 动态路由 ページを作成 ｶﾀｶﾅ 검색합니다 हिन्दी ->> := $ref 😀 """


def analysis_by_language():
    def chain(language):
        analysis = index_template(language=language)["template"]["settings"]["analysis"]
        stems, filters = analysis["analyzer"]["kb_stems"], analysis["filter"]
        return " ".join(
            [stems["tokenizer"], *(filters.get(name, {}).get("language", name) for name in stems["filter"])]
        )

    return {language: chain(language) for language in LANGUAGES}


def test_tokens_do_not_change_without_the_format(kb, open_kb, restore, engine):
    sample = restore(formats.FORMAT)
    fresh = open_kb("-fresh").create().index
    fields = sample["index"]["mappings"]["properties"]
    assert index_template()["template"]["mappings"]["properties"] == fields
    manual = (Path(__file__).parent.parent / "docs/search.md").read_text("utf-8")
    for analyzer in sample["index"]["settings"]["analysis"]["analyzer"]:
        body = {"analyzer": analyzer, "text": TO_ANALYSE + "x" * 300 + manual[:8000]}
        assert engine("POST", f"/{fresh}/_analyze", body) == engine("POST", f"/{kb.name}-kb-000001/_analyze", body)
    assert frozen("languages").items() <= analysis_by_language().items()


def test_keys_and_metadata_terms_do_not_change_without_the_format(kb, records):
    record = next(iter(frozen(formats.FORMAT)["records"].values()))
    kb.ingest([Document(id=record["doc_id"], text="x", metadata=record["metadata"])], source=record["source"])
    (fresh,) = records(kb.name).values()
    assert fresh.keys() == record.keys()
    assert (fresh["doc_key"], fresh["metadata_terms"]) == (record["doc_key"], record["metadata_terms"])


def test_format_1_gains_prefixes_at_once_and_names_and_operators_by_a_rebuild(kb, restore, engine):
    restore(1)
    record = next(iter(frozen(1)["records"].values()))
    older = {"doc_id": "old", "doc_key": "k", "revision": "k-f-1", "text": "Use := on hy\u00adphens"}
    engine("PUT", f"/{kb.name}/_doc/k-f-1-0?refresh=true", record | older | {"title": "Walrus", "search_terms": []})
    kb.ingest([Document(id="api", text="## `shop.total()`\nSums.", url="u")])
    (hit,) = kb.search("maxRetryC", prefix=True, sections=2).hits
    assert (hit.doc_id, hit.headings, len(hit.sections)) == ("hooks", ["Retries"], 1)
    assert kb.search("shop.tot", prefix=True).hits[0].url == "u#shoptotal"
    assert kb.search(":=").missing_terms == [":="]
    kb.rebuild()
    assert [hit.text for query in (":=", "hyphens") for hit in kb.search(query).hits] == [older["text"]] * 2
    assert engine("POST", f"/{kb.name}/_count", {"query": {"terms": {"labels": ["t:walrus", "n:total"]}}})["count"] == 2


def test_format_1_takes_hurried_saves_and_asks_for_a_rebuild_only_to_count_folders(kb, restore, engine):
    restore(1)
    assert kb.update("hooks", metadata={"team": "auth"}, wait=False)
    assert kb.save(Document(id="hooks", text="Replaced", version=2), source="site", wait=False)
    assert not kb.save(Document(id="hooks", text="Late", version=1), source="site")
    assert "refresh_interval" not in str(engine("GET", f"/{kb.name}/_settings"))
    engine("POST", f"/{kb.name}/_refresh")
    assert [chunk.text for chunk in kb.get("hooks")] == ["Replaced"]
    assert kb.browse(facets=["$source"]).facets == {"$source": {"site": 1}}
    with pytest.raises(InputError, match="rebuild"):
        kb.browse(facets=["$path"])
